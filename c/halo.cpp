#include "c/collective.hpp"
#include "c/options.hpp"

using namespace weft;
using namespace weft::c;

struct weftfft_halo {
  std::string report;
  Halo halo;
  Backend backend;
  Element element;
};

namespace {

weftfft_status run(weftfft_halo* handle, void (Halo::*call)(View, Stream), weftfft_view padded,
                   weftfft_stream stream) {
  return guarded([&] {
    weftfft_halo& self = given(handle, "halo");
    (self.halo.*call)(view_from(padded, self.element, self.backend), stream_from(stream, self.backend));
  });
}

}  // namespace

weftfft_status weftfft_halo_create(const weftfft_device* device, const weftfft_space* space,
                                   const int64_t* widths, int periodic, const weftfft_options* options,
                                   weftfft_halo** halo) {
  const auto read = [&](const Space& on) {
    const int axes = static_cast<int>(on.shape().size());
    return std::tuple{device_from(device), Shape(&given(widths, "widths"), widths + axes),
                      halo_options(options, axes, periodic)};
  };
  return create_on(space, halo, read,
                   [](const Space& on, const Device& open, const Shape& ghosts, const HaloOptions& how) {
                     Halo made(open, on, ghosts, how);
                     return weftfft_halo{made.report(), std::move(made), open.info().backend, on.element()};
                   });
}

weftfft_status weftfft_halo_describe(const weftfft_halo* halo, weftfft_halo_info* info) {
  return guarded([&] {
    const weftfft_halo& self = given(halo, "halo");
    const Box& box = self.halo.padded_box();
    given(info, "info") = {box_of(box), box.size() * bytes_of(self.element),
                           summary_of(self.halo.memory(), self.report)};
  });
}

weftfft_status weftfft_halo_update(weftfft_halo* halo, weftfft_view padded, weftfft_stream stream) {
  return run(halo, &Halo::update, padded, stream);
}

weftfft_status weftfft_halo_accumulate(weftfft_halo* halo, weftfft_view padded, weftfft_stream stream) {
  return run(halo, &Halo::accumulate, padded, stream);
}

weftfft_status weftfft_halo_synchronize(weftfft_halo* halo, double timeout_seconds) {
  return guarded([&] { given(halo, "halo").halo.synchronize(timeout_from(timeout_seconds)); });
}

weftfft_status weftfft_halo_close(weftfft_halo* halo) {
  return guarded([&] { given(halo, "halo").halo.close(); });
}

void weftfft_halo_destroy(weftfft_halo* halo) { delete halo; }
