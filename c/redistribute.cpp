#include <tuple>

#include "c/collective.hpp"
#include "c/options.hpp"
#include "c/values.hpp"

using namespace weft;
using namespace weft::c;

struct weftfft_redistribute {
  std::string report;
  Redistribute move;
  Backend backend;
  Element element;
};

namespace {

Redistribution redistribution_from(const weftfft_redistribution* pointer) {
  const weftfft_redistribution& plain = given(pointer, "redistribution");
  check_reserved(plain.reserved, "weftfft_redistribution");
  const auto order_from = [&](const int* axes) {
    return axes != nullptr ? std::vector(axes, axes + plain.axes) : std::vector<int>();
  };
  return {shape_from(plain.shape, plain.axes),    element_from(plain.element),
          box_from(plain.source_box, plain.axes), box_from(plain.target_box, plain.axes),
          order_from(plain.source_order),         order_from(plain.target_order)};
}

}  // namespace

weftfft_status weftfft_redistribute_create(const weftfft_device* device, MPI_Comm comm,
                                           const weftfft_redistribution* redistribution,
                                           const weftfft_options* options,
                                           weftfft_redistribute** redistribute) {
  const auto read = [&] {
    return std::tuple{device_from(device), redistribution_from(redistribution),
                      redistribute_options(options, redistribution->axes)};
  };
  const auto make = [&](const Device& open, const Redistribution& what, const RedistributeOptions& how) {
    Redistribute move(open, comm, what, how);
    return weftfft_redistribute{move.report(), std::move(move), open.info().backend, what.element};
  };
  return create_together(comm, redistribute, read, make);
}

weftfft_status weftfft_redistribute_create_f(const weftfft_device* device, MPI_Fint comm,
                                             const weftfft_redistribution* redistribution,
                                             const weftfft_options* options,
                                             weftfft_redistribute** redistribute) {
  return from_fortran(comm, redistribute, [&](MPI_Comm plain) {
    return weftfft_redistribute_create(device, plain, redistribution, options, redistribute);
  });
}

weftfft_status weftfft_redistribute_describe(const weftfft_redistribute* redistribute,
                                             weftfft_redistribute_info* info) {
  return guarded([&] {
    const Redistribute& move = given(redistribute, "redistribute").move;
    given(info, "info") = {choice_of(move.mode()), choice_of(move.transport()),
                           summary_of(move.memory(), redistribute->report)};
  });
}

weftfft_status weftfft_redistribute_run(weftfft_redistribute* redistribute, weftfft_view source,
                                        weftfft_view target, weftfft_stream stream) {
  return guarded([&] {
    weftfft_redistribute& self = given(redistribute, "redistribute");
    self.move.run(view_from(source, self.element, self.backend),
                  view_from(target, self.element, self.backend), stream_from(stream, self.backend));
  });
}

weftfft_status weftfft_redistribute_adjoint(weftfft_redistribute* redistribute, weftfft_view target,
                                            weftfft_view source, weftfft_stream stream) {
  return guarded([&] {
    weftfft_redistribute& self = given(redistribute, "redistribute");
    self.move.adjoint(view_from(target, self.element, self.backend),
                      view_from(source, self.element, self.backend), stream_from(stream, self.backend));
  });
}

weftfft_status weftfft_redistribute_synchronize(weftfft_redistribute* redistribute, double timeout_seconds) {
  return guarded(
      [&] { given(redistribute, "redistribute").move.synchronize(timeout_from(timeout_seconds)); });
}

weftfft_status weftfft_redistribute_close(weftfft_redistribute* redistribute) {
  return guarded([&] { given(redistribute, "redistribute").move.close(); });
}

void weftfft_redistribute_destroy(weftfft_redistribute* redistribute) { delete redistribute; }

weftfft_status weftfft_pencil_box(const int64_t* shape, int axes, const int grid[2], int rank, int axis,
                                  weftfft_box* box) {
  return guarded([&] {
    const Grid sides{given(grid, "grid"), grid[1]};
    given(box, "box") = box_of(pencil_box(shape_from(&given(shape, "shape"), axes), sides, rank, axis));
  });
}
