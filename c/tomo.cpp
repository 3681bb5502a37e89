#include <weftfft/tomo.h>

#include <algorithm>
#include <variant>
#include <weftfft/tomo.hpp>

#include "c/collective.hpp"
#include "c/options.hpp"
#include "tomo/checks.hpp"

using namespace weft;
using namespace weft::c;
using namespace weft::tomo;

namespace {

// Reads a caller's views and streams as those of one back end.
struct Arguments {
  explicit Arguments(const weftfft_device* device, Residence of_arrays = Residence::device)
      : backend(device_from(device).info().backend), residence(of_arrays) {}

  [[nodiscard]] View floats(weftfft_view view) const {
    return view_from(view, f32, residence == Residence::host ? std::nullopt : std::optional(backend));
  }
  [[nodiscard]] Stream queue(weftfft_stream stream) const { return stream_from(stream, backend); }

  Backend backend;
  Residence residence;
};

std::vector<Index> positions_from(const unsigned char* flags, Index count) {
  std::vector<Index> positions;
  for (Index i = 0; flags != nullptr && i < count; ++i) {
    if (flags[i] != 0) positions.push_back(i);
  }
  return positions;
}

Geometry geometry_from(const weftfft_geometry* pointer) {
  const weftfft_geometry& plain = given(pointer, "geometry");
  check_reserved(plain.reserved, "weftfft_geometry");
  if (plain.angle_count < 1 || plain.angle_count > kMostLines)
    fail<UsageError>("There are {} angles; there must be 1 to {}.", plain.angle_count, kMostLines);
  const double* angles = &given(plain.angles, "angles");
  return {.angles = {angles, angles + plain.angle_count},
          .rows = plain.rows,
          .columns = plain.columns,
          .center = plain.center != nullptr ? std::optional(*plain.center) : std::nullopt,
          .slice_width = plain.slice_width != 0 ? std::optional(plain.slice_width) : std::nullopt,
          .left_out = positions_from(plain.left_out, plain.angle_count),
          .tilt = plain.tilt,
          .height = plain.height != 0 ? std::optional(plain.height) : std::nullopt};
}

Retrieval retrieval_from(const weftfft_retrieval* pointer) {
  const weftfft_retrieval& plain = given(pointer, "retrieval");
  check_reserved(plain.reserved, "weftfft_retrieval");
  Retrieval retrieval;
  if (plain.delta_over_beta != 0)
    retrieval.paganin = {plain.delta_over_beta, plain.energy_kev, plain.distance, plain.pixel_size};
  if (plain.unsharp_sigma != 0) retrieval.unsharp = {plain.unsharp_sigma, plain.unsharp_coefficient};
  return retrieval;
}

// Of a stack whose sides have not been checked yet.
Index image_count(const View& images, Index rows, Index columns) {
  return rows > 0 && columns > 0 ? images.size() / rows / columns : 0;
}

}  // namespace

struct weftfft_correction {
  Arguments in;
  Correction correction;
};

struct weftfft_stack_filter {
  Arguments in;
  std::variant<ImageFilter, StripeFilter, RampFilter> filter;
};

struct weftfft_projector {
  Arguments in;
  Projector projector;
};

weftfft_status weftfft_field_width(const weftfft_geometry* geometry, int64_t* width) {
  return guarded([&] { given(width, "width") = field_width(geometry_from(geometry)); });
}

weftfft_status weftfft_find_center(const weftfft_device* device, const weftfft_geometry* geometry,
                                   weftfft_view sinograms, weftfft_stream stream, double* center) {
  return guarded([&] {
    const Arguments in(device);
    given(center, "centre") =
        find_center(device->device, geometry_from(geometry), in.floats(sinograms), in.queue(stream));
  });
}

weftfft_status weftfft_find_bad_frames(const weftfft_device* device, int64_t rows, int64_t columns,
                                       weftfft_frames projections, weftfft_frames flats, weftfft_frames darks,
                                       weftfft_stream stream) {
  return guarded([&] {
    const Arguments in(device);
    const BadFrames bad = find_bad_frames(device->device, {rows, columns}, in.floats(projections.images),
                                          in.floats(flats.images), in.floats(darks.images), in.queue(stream));
    const auto set_flags = [&](const weftfft_frames& frames, const std::vector<Index>& positions) {
      const Index count = image_count(in.floats(frames.images), rows, columns);
      if (count > 0) std::fill_n(&given(frames.bad, "flags"), count, 0);
      for (const Index position : positions) frames.bad[position] = 1;
    };
    set_flags(projections, bad.projections);
    set_flags(flats, bad.flats);
    set_flags(darks, bad.darks);
  });
}

weftfft_status weftfft_average_frames(const weftfft_device* device, int64_t rows, int64_t columns,
                                      weftfft_frames frames, weftfft_view mean, weftfft_stream stream) {
  return guarded([&] {
    const Arguments in(device);
    const View images = in.floats(frames.images);
    average_frames(device->device, {rows, columns}, images,
                   positions_from(frames.bad, image_count(images, rows, columns)), in.floats(mean),
                   in.queue(stream));
  });
}

weftfft_status weftfft_correction_create(const weftfft_device* device, int kept,
                                         weftfft_correction** correction) {
  return create(correction, [&] {
    const Arguments in(device);
    check_constant(kept, WEFTFFT_KEEP_BAD_PIXELS | WEFTFFT_KEEP_ZINGERS, "set of kept faults");
    const Repairs repairs{(kept & WEFTFFT_KEEP_BAD_PIXELS) == 0, (kept & WEFTFFT_KEEP_ZINGERS) == 0};
    return weftfft_correction{in, Correction(device->device, repairs)};
  });
}

weftfft_status weftfft_correction_normalize(weftfft_correction* correction, weftfft_view counts,
                                            weftfft_view flat, weftfft_view dark, int64_t columns,
                                            weftfft_view transmission, weftfft_stream stream) {
  return guarded([&] {
    const Arguments& in = given(correction, "correction").in;
    correction->correction.normalize(in.floats(counts), in.floats(flat), in.floats(dark), columns,
                                     in.floats(transmission), in.queue(stream));
  });
}

weftfft_status weftfft_correction_take_repair_counts(weftfft_correction* correction, weftfft_stream stream,
                                                     weftfft_repair_counts* counts) {
  return guarded([&] {
    const Arguments& in = given(correction, "correction").in;
    weftfft_repair_counts& sum = given(counts, "counts");
    sum = {};
    for (const RepairCounts& row : correction->correction.take_repair_counts(in.queue(stream)))
      sum = {sum.bad_pixels + row.bad_pixels, sum.zingers + row.zingers, sum.unlit + row.unlit,
             sum.lost + row.lost};
  });
}

weftfft_status weftfft_correction_minus_log(weftfft_correction* correction, weftfft_view transmission,
                                            weftfft_stream stream) {
  return guarded([&] {
    const Arguments& in = given(correction, "correction").in;
    correction->correction.minus_log(in.floats(transmission), in.queue(stream));
  });
}

void weftfft_correction_destroy(weftfft_correction* correction) { delete correction; }

weftfft_status weftfft_image_filter_create(const weftfft_device* device, int64_t images, int64_t rows,
                                           int64_t columns, const weftfft_retrieval* retrieval,
                                           int64_t budget, weftfft_stack_filter** filter) {
  return create(filter, [&] {
    return weftfft_stack_filter{
        Arguments(device),
        ImageFilter(device->device, {images, rows, columns}, retrieval_from(retrieval), budget_from(budget))};
  });
}

weftfft_status weftfft_stripe_filter_create(const weftfft_device* device, const weftfft_geometry* geometry,
                                            int64_t widest, int64_t budget, weftfft_stack_filter** filter) {
  return create(filter, [&] {
    return weftfft_stack_filter{Arguments(device),
                                StripeFilter(device->device, geometry_from(geometry),
                                             widest != 0 ? widest : kUsualStripe, budget_from(budget))};
  });
}

weftfft_status weftfft_ramp_filter_create(const weftfft_device* device, const weftfft_geometry* geometry,
                                          weftfft_window window, weftfft_extension extension, int64_t budget,
                                          weftfft_stack_filter** filter) {
  return create(filter, [&] {
    return weftfft_stack_filter{
        Arguments(device),
        RampFilter(device->device, geometry_from(geometry),
                   enum_from(window, tomo::Window::hann, "weftfft_window"), budget_from(budget),
                   enum_from(extension, Extension::zero, "weftfft_extension"))};
  });
}

weftfft_status weftfft_stack_filter_apply(weftfft_stack_filter* filter, weftfft_view stack,
                                          weftfft_stream stream) {
  return guarded([&] {
    const Arguments& in = given(filter, "filter").in;
    std::visit([&](auto& made) { made.apply(in.floats(stack), in.queue(stream)); }, filter->filter);
  });
}

weftfft_status weftfft_stack_filter_apply_to_transmission(weftfft_stack_filter* filter,
                                                          weftfft_view transmission, weftfft_stream stream) {
  return guarded([&] {
    auto* stripes = std::get_if<StripeFilter>(&given(filter, "filter").filter);
    if (stripes == nullptr)
      fail<UsageError>("Only a stripe filter has a call of its own for the transmission.");
    stripes->apply_to_transmission(filter->in.floats(transmission), filter->in.queue(stream));
  });
}

void weftfft_stack_filter_destroy(weftfft_stack_filter* filter) { delete filter; }

weftfft_status weftfft_projector_create(const weftfft_device* device, const weftfft_geometry* geometry,
                                        int64_t budget, weftfft_projector** projector) {
  return create(projector, [&] {
    return weftfft_projector{Arguments(device),
                             Projector(device->device, geometry_from(geometry), budget_from(budget))};
  });
}

weftfft_status weftfft_projector_create_over(const weftfft_device* device, MPI_Comm comm,
                                             const weftfft_geometry* geometry, const weftfft_options* options,
                                             weftfft_projector** projector) {
  return create_together(
      comm, projector,
      [&] { return std::tuple(device_from(device), geometry_from(geometry), projector_options(options)); },
      [&](const Device& open, const Geometry& scan, const ProjectorOptions& how) {
        return weftfft_projector{Arguments(device, how.residence), Projector(open, comm, scan, how)};
      });
}

weftfft_status weftfft_projector_create_over_f(const weftfft_device* device, MPI_Fint comm,
                                               const weftfft_geometry* geometry,
                                               const weftfft_options* options,
                                               weftfft_projector** projector) {
  return from_fortran(comm, projector, [&](MPI_Comm plain) {
    return weftfft_projector_create_over(device, plain, geometry, options, projector);
  });
}

weftfft_status weftfft_projector_boxes(const weftfft_projector* projector, weftfft_box* slices,
                                       weftfft_box* sinograms) {
  return guarded([&] {
    given(slices, "box of slices") = box_of(given(projector, "projector").projector.slice_box());
    given(sinograms, "box of sinograms") = box_of(projector->projector.sinogram_box());
  });
}

weftfft_status weftfft_projector_project(weftfft_projector* projector, weftfft_view slices,
                                         weftfft_view sinograms, weftfft_stream stream) {
  return guarded([&] {
    const Arguments& in = given(projector, "projector").in;
    projector->projector.project(in.floats(slices), in.floats(sinograms), in.queue(stream));
  });
}

weftfft_status weftfft_projector_back_project(weftfft_projector* projector, weftfft_view sinograms,
                                              weftfft_view slices, weftfft_stream stream) {
  return guarded([&] {
    const Arguments& in = given(projector, "projector").in;
    projector->projector.back_project(in.floats(sinograms), in.floats(slices), in.queue(stream));
  });
}

void weftfft_projector_destroy(weftfft_projector* projector) { delete projector; }
