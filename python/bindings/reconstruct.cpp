#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/variant.h>

#include <weftfft/reconstruct.hpp>

#include "python/bindings/module.hpp"
#include "python/bindings/names.hpp"
#include "tomo/pipeline/settings.hpp"

namespace weft::python {
namespace {

using namespace nb::literals;
using namespace tomo;

template <class T>
using HostValues = nb::ndarray<T, nb::c_contig, nb::device::cpu>;
using Run = std::pair<Index, Index>;

const Names<FrameKind> kFrameKinds{"kind of frames", {"projections", "flats", "darks"}};

// The package has made the array float32 or uint16, and keeps it alive.
HostFrames frames_in(const HostValues<nb::ro>& array) {
  if (array.dtype() == nb::dtype<float>())
    return std::span(static_cast<const float*>(array.data()), array.size());
  if (array.dtype() != nb::dtype<std::uint16_t>()) throw UsageError("Frames are float32 or uint16.");
  return std::span(static_cast<const std::uint16_t*>(array.data()), array.size());
}

void bind_scans(nb::module_& module) {
  using std::string;
  nb::class_<ScanFile>(module, "ScanFile")
      .def(nb::init<string, string, string, string, string, string, string>());
  nb::class_<ScanArrays>(module, "ScanArrays")
      .def("__init__",
           [](ScanArrays* self, Index rows, Index columns, const HostValues<nb::ro>& projections,
              const HostValues<nb::ro>& flats, const HostValues<nb::ro>& darks,
              const std::vector<double>& angles, const std::vector<std::array<double, 2>>& shifts) {
             new (self) ScanArrays{
                 rows, columns, frames_in(projections), frames_in(flats), frames_in(darks), angles, shifts};
           });

  using Self = Held<ScanReader>;
  nb::class_<Self>(module, "ScanReader")
      .def(nb::init<const ScanFile&>())
      .def("shape", [](Self& self, std::string_view kind) { return self->shape(kFrameKinds.parse(kind)); })
      .def("angles", [](Self& self) { return self->angles(); })
      .def("read",
           [](Self& self, std::string_view kind, Run frames, Run rows, const HostValues<float>& values) {
             const nb::gil_scoped_release unlocked;
             self->read(kFrameKinds.parse(kind), {frames.first, frames.second}, {rows.first, rows.second},
                        {values.data(), values.size()});
           })
      .def(
          "energy", [](Self& self) { return self->energy(); }, WithoutGil())
      .def(
          "distance", [](Self& self) { return self->distance(); }, WithoutGil())
      .def("pixel_size", [](Self& self) { return self->pixel_size(); }, WithoutGil());
}

void bind_options(nb::module_& module) {
  using Self = ReconstructOptions;
  nb::class_<Self>(module, "ReconstructOptions")
      .def(nb::init())
      .def_rw("output", &Self::output)
      .def_rw("preview", &Self::preview)
      .def_rw("force", &Self::force)
      .def_rw("resume", &Self::resume)
      .def_rw("lean", &Self::lean)
      .def_rw("translations", &Self::translations)
      .def_rw("ignore_translations", &Self::ignore_translations)
      .def_rw("flats_before", &Self::flats_before)
      .def_rw("mean_flat", &Self::mean_flat)
      .def_rw("iterations", &Self::iterations)
      .def_rw("positive", &Self::positive)
      .def_rw("tv_weight", &Self::tv_weight)
      .def_rw("per_cm", &Self::per_cm)
      .def_rw("uint16", &Self::uint16)
      .def_rw("bin", &Self::bin)
      .def_rw("center", &Self::center)
      .def_rw("tilt", &Self::tilt)
      .def_rw("height", &Self::height)
      .def_rw("sweep", &Self::sweep)
      .def_rw("end_point", &Self::end_point)
      .def_rw("limited_angles", &Self::limited_angles)
      .def_rw("attenuation", &Self::attenuation)
      .def_rw("flat_scale", &Self::flat_scale)
      .def_rw("leave_out", &Self::leave_out)
      .def_rw("keep_bad_pixels", &Self::keep_bad_pixels)
      .def_rw("keep_zingers", &Self::keep_zingers)
      .def_rw("keep_bad_frames", &Self::keep_bad_frames)
      .def_rw("paganin", &Self::paganin)
      .def_rw("energy", &Self::energy)
      .def_rw("distance", &Self::distance)
      .def_rw("pixel_size", &Self::pixel_size)
      .def_rw("rings", &Self::rings)
      .def_rw("ring_width", &Self::ring_width)
      .def_rw("memory_budget", &Self::memory_budget)
      .def_rw("host_budget", &Self::host_budget)
      .def("set_projections", [](Self& self, Index first, Index count) { self.projections = {first, count}; })
      .def("set_slices",
           [](Self& self, Index first, Index count, Index step) {
             self.slices = {first, count};
             self.slice_step = step;
           })
      .def("set_region",
           [](Self& self, Run rows, Run columns) {
             self.region = {{rows.first, rows.second}, {columns.first, columns.second}};
           })
      .def("set_centers",
           [](Self& self, double first, double last, double step) { self.centers = {first, last, step}; })
      .def("set_method",
           [](Self& self, std::string_view name) { self.method = parse_name<tomo::Method>(name); })
      .def("set_range", [](Self& self, double low, double high) { self.range = {low, high}; })
      .def("set_format", [](Self& self, std::string_view name) { self.format = parse_name<Format>(name); })
      .def("set_unsharp",
           [](Self& self, double sigma, double coefficient) { self.unsharp = {sigma, coefficient}; })
      .def(
          "set_names",
          [](Self& self, std::string_view window, std::string_view extension,
             std::optional<std::string_view> transport) {
            self.window = kWindows.parse(window);
            self.extension = kExtensions.parse(extension);
            self.transport = kTransports.parse_optional(transport);
          },
          "window"_a, "extension"_a, "transport"_a.none());
}

}  // namespace

void bind_reconstruct(nb::module_& module) {
  bind_scans(module);
  bind_options(module);
  nb::class_<Reconstruction>(module, "Reconstruction")
      .def_ro("shape", &Reconstruction::shape)
      .def_ro("parameters", &Reconstruction::parameters)
      .def(
          "volume",
          [](Reconstruction& self) {
            return nb::ndarray<nb::numpy, float>(self.volume.data(), {self.volume.size()});
          },
          nb::rv_policy::reference_internal);
  module.def(
      "reconstruct",
      [](const Device& device, std::optional<MPI_Fint> comm, const ScanSource& scan,
         ReconstructOptions options, const std::function<bool(std::string_view, Index, Index)>& goes_on) {
        options.progress = [&](std::string_view stage, Index done, Index total) {
          if (!goes_on(stage, done, total))
            throw Error("The report of progress has ended the reconstruction.");
        };
        const nb::gil_scoped_release unlocked;
        return comm ? reconstruct(device, MPI_Comm_f2c(*comm), scan, options)
                    : reconstruct(device, scan, options);
      },
      "device"_a, "comm"_a.none(), "scan"_a, "options"_a, "goes_on"_a);
}

}  // namespace weft::python
