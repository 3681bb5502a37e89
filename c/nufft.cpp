#include "c/collective.hpp"
#include "c/options.hpp"
#include "core/element.hpp"

using namespace weft;
using namespace weft::c;

struct weftfft_nufft {
  Nufft nufft;
  Backend backend;
  Index batch;
  std::string report{};
};

namespace {

std::tuple<Device, NonuniformTransform, NufftOptions> read(const weftfft_device* device,
                                                           const weftfft_nonuniform_transform* pointer,
                                                           const weftfft_options* options) {
  const weftfft_nonuniform_transform& plain = given(pointer, "transform");
  check_reserved(plain.reserved, "weftfft_nonuniform_transform");
  if (plain.axes < 1 || plain.axes > std::ssize(plain.modes))
    fail<UsageError>("A non-uniform transform has 1 to 3 axes, not {}.", plain.axes);
  NonuniformTransform transform{shape_from(plain.modes, plain.axes), element_from(plain.element)};
  if (plain.tolerance != 0) transform.tolerance = plain.tolerance;
  if (plain.sign != 0) transform.sign = plain.sign;
  if (plain.fft_order != 0) transform.order = ModeOrder::fft;
  if (plain.batch != 0) transform.batch = plain.batch;
  return {device_from(device), transform,
          nufft_options(options, plain.axes,
                        plain.points != 0 ? std::optional<Index>(plain.points) : std::nullopt)};
}

weftfft_status run(weftfft_nufft* handle, void (Nufft::*call)(View, View, Stream), weftfft_view source,
                   weftfft_view target, weftfft_stream stream) {
  return guarded([&] {
    weftfft_nufft& self = given(handle, "non-uniform transform");
    const Element element = self.nufft.element();
    (self.nufft.*call)(view_from(source, element, self.backend), view_from(target, element, self.backend),
                       stream_from(stream, self.backend));
  });
}

}  // namespace

weftfft_status weftfft_nufft_create(const weftfft_device* device, MPI_Comm comm,
                                    const weftfft_nonuniform_transform* transform,
                                    const weftfft_options* options, weftfft_nufft** nufft) {
  return create_together(
      comm, nufft, [&] { return read(device, transform, options); },
      [&](const Device& open, const NonuniformTransform& what, const NufftOptions& how) {
        return weftfft_nufft{{open, comm, what, how}, open.info().backend, what.batch};
      });
}

weftfft_status weftfft_nufft_create_f(const weftfft_device* device, MPI_Fint comm,
                                      const weftfft_nonuniform_transform* transform,
                                      const weftfft_options* options, weftfft_nufft** nufft) {
  return from_fortran(comm, nufft, [&](MPI_Comm plain) {
    return weftfft_nufft_create(device, plain, transform, options, nufft);
  });
}

weftfft_status weftfft_nufft_create_local(const weftfft_device* device,
                                          const weftfft_nonuniform_transform* transform,
                                          const weftfft_options* options, weftfft_nufft** nufft) {
  return create(nufft, [&] {
    const auto [open, what, how] = read(device, transform, options);
    return weftfft_nufft{{open, what, how}, open.info().backend, what.batch};
  });
}

weftfft_status weftfft_nufft_describe(weftfft_nufft* nufft, weftfft_nufft_info* info) {
  return guarded([&] {
    weftfft_nufft& self = given(nufft, "non-uniform transform");
    const Box& box = self.nufft.mode_box();
    self.report = self.nufft.report();
    given(info, "info") = {box_of(box), self.batch * box.size() * bytes_of(self.nufft.element()),
                           summary_of(self.nufft.memory(), self.report)};
  });
}

weftfft_status weftfft_nufft_set_points(weftfft_nufft* nufft, const weftfft_view* coordinates,
                                        weftfft_stream stream) {
  return guarded([&] {
    weftfft_nufft& self = given(nufft, "non-uniform transform");
    std::vector<View> views;
    for (const weftfft_view& view :
         views_at(coordinates, static_cast<int>(self.nufft.mode_box().shape.size())))
      views.push_back(view_from(view, real_of(self.nufft.element()), self.backend));
    self.nufft.set_points(views, stream_from(stream, self.backend));
  });
}

weftfft_status weftfft_nufft_type1(weftfft_nufft* nufft, weftfft_view values, weftfft_view modes,
                                   weftfft_stream stream) {
  return run(nufft, &Nufft::type1, values, modes, stream);
}

weftfft_status weftfft_nufft_type2(weftfft_nufft* nufft, weftfft_view modes, weftfft_view values,
                                   weftfft_stream stream) {
  return run(nufft, &Nufft::type2, modes, values, stream);
}

weftfft_status weftfft_nufft_synchronize(weftfft_nufft* nufft, double timeout_seconds) {
  return guarded(
      [&] { given(nufft, "non-uniform transform").nufft.synchronize(timeout_from(timeout_seconds)); });
}

weftfft_status weftfft_nufft_close(weftfft_nufft* nufft) {
  return guarded([&] { given(nufft, "non-uniform transform").nufft.close(); });
}

void weftfft_nufft_destroy(weftfft_nufft* nufft) { delete nufft; }
