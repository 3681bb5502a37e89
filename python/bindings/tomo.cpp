#include <nanobind/stl/array.h>

#include <weftfft/tomo.hpp>

#include "python/bindings/module.hpp"
#include "python/bindings/names.hpp"
#include "tomo/algebra.hpp"
#include "tomo/projector.hpp"

namespace weft::python {
namespace {

using namespace nb::literals;
using namespace tomo;
using Budget = std::optional<Bytes>;

void bind_scan_descriptions(nb::module_& module) {
  nb::class_<Geometry>(module, "Geometry")
      .def(nb::init<std::vector<double>, Index, Index, std::optional<double>, std::optional<Index>,
                    std::vector<Index>, double, std::optional<Index>>(),
           "angles"_a, "rows"_a, "columns"_a, "center"_a.none(), "slice_width"_a.none(), "left_out"_a,
           "tilt"_a, "height"_a.none());
  module.def("field_width", field_width);

  nb::class_<Retrieval>(module, "Retrieval")
      .def(
          "__init__",
          [](Retrieval* self, const std::optional<std::array<double, 4>>& paganin,
             const std::optional<std::array<double, 2>>& unsharp) {
            new (self) Retrieval;
            if (paganin) self->paganin = Paganin{(*paganin)[0], (*paganin)[1], (*paganin)[2], (*paganin)[3]};
            if (unsharp) self->unsharp = Unsharp{(*unsharp)[0], (*unsharp)[1]};
          },
          "paganin"_a.none(), "unsharp"_a.none())
      .def("margin", &Retrieval::margin);

  module.def("volume_filtering", [](const Shape& shape, const Retrieval& retrieval) {
    const Filtering filtering = volume_filtering(shape, retrieval);
    const auto& formula = std::get<Formula>(filtering.multiplier);
    return nb::make_tuple(kKinds.of_each(filtering.kinds), formula.text, formula.parameters,
                          filtering.padded_shape, kPaddings.of(filtering.padding));
  });
}

template <class T>
nb::class_<Held<T>> bind_filter(nb::module_& module, const char* name) {
  return nb::class_<Held<T>>(module, name)
      .def_static("device_bytes", &T::device_bytes, WithoutGil())
      .def("apply", held(&T::apply), WithoutGil());
}

void bind_correction(nb::module_& module) {
  module.def(
      "find_bad_frames",
      [](const Device& device, const Shape& image, View projections, View flats, View darks, Stream stream) {
        const BadFrames bad = find_bad_frames(device, image, projections, flats, darks, stream);
        return std::array{bad.projections, bad.flats, bad.darks};
      },
      WithoutGil());
  module.def("average_frames", average_frames, WithoutGil());

  nb::class_<Held<Correction>>(module, "Correction")
      .def("__init__",
           [](Held<Correction>* self, const Device& device, bool bad_pixels, bool zingers) {
             new (self) Held<Correction>(device, Repairs{bad_pixels, zingers});
           })
      .def_static("device_bytes", &Correction::device_bytes)
      .def(
          "take_repair_counts",
          [](Held<Correction>& correction) {
            std::vector<std::array<Index, 4>> rows;
            for (const RepairCounts& row : correction->take_repair_counts())
              rows.push_back({row.bad_pixels, row.zingers, row.unlit, row.lost});
            return rows;
          },
          WithoutGil())
      .def("normalize", held(&Correction::normalize), WithoutGil())
      .def("minus_log", held(&Correction::minus_log), WithoutGil());
}

void bind_filters(nb::module_& module) {
  bind_filter<ImageFilter>(module, "ImageFilter")
      .def(nb::init<const Device&, const Shape&, const Retrieval&, Budget>(), "device"_a, "shape"_a,
           "retrieval"_a, "budget"_a.none());
  bind_filter<StripeFilter>(module, "StripeFilter")
      .def("apply_to_transmission", held(&StripeFilter::apply_to_transmission), WithoutGil())
      .def(nb::init<const Device&, const Geometry&, Index, Budget>(), "device"_a, "geometry"_a, "widest"_a,
           "budget"_a.none());
  bind_filter<RampFilter>(module, "RampFilter")
      .def(
          "__init__",
          [](Held<RampFilter>* self, const Device& device, const Geometry& geometry, std::string_view window,
             Budget budget, std::string_view extension) {
            new (self) Held<RampFilter>(device, geometry, kWindows.parse(window), budget,
                                        kExtensions.parse(extension));
          },
          "device"_a, "geometry"_a, "window"_a, "budget"_a.none(), "extension"_a);
  module.def("find_center", find_center, WithoutGil());
}

void bind_projector(nb::module_& module) {
  using Self = Held<Projector>;
  nb::class_<Self>(module, "Projector")
      .def(
          "__init__",
          [](Self* self, const Device& device, std::optional<MPI_Fint> comm, const Geometry& geometry,
             const Options& options) {
            const ProjectorOptions own{options.residence, options.memory_budget, options.host_budget,
                                       options.transport};
            comm ? new (self) Self(device, MPI_Comm_f2c(*comm), geometry, own)
                 : new (self) Self(device, geometry, own.budget, own.residence);
          },
          "device"_a, "comm"_a.none(), "geometry"_a, "options"_a)
      .def("boxes",
           [](Self& self) {
             return std::pair(corners_of(self->slice_box()), corners_of(self->sinogram_box()));
           })
      .def("memory", [](Self& self) { return figures_of(self->memory()); })
      .def(
          "agreement", [](Self& self) -> CallAgreement& { return ProjectorAccess::agreement_of(*self); },
          nb::rv_policy::reference_internal)
      .def_static("device_bytes", &Projector::device_bytes, "device"_a, "geometry"_a, "budget"_a.none(),
                  WithoutGil())
      .def("project", held(&Projector::project), WithoutGil())
      .def("back_project", held(&Projector::back_project), WithoutGil());
}

void bind_algebra(nb::module_& module) {
  using Self = Held<Algebra>;
  nb::class_<Self>(module, "Algebra")
      .def(
          "__init__",
          [](Self* self, const Device& device, std::optional<MPI_Fint> comm) {
            comm ? new (self) Self(device, MPI_Comm_f2c(*comm)) : new (self) Self(device);
          },
          "device"_a, "comm"_a.none())
      .def_static("device_bytes", &Algebra::device_bytes)
      .def(
          "agreement", [](Self& self) -> CallAgreement& { return AlgebraAccess::agreement_of(*self); },
          nb::rv_policy::reference_internal)
      .def("combine", held(&Algebra::combine), WithoutGil())
      .def("multiply", held(&Algebra::multiply), WithoutGil())
      .def("set_modulus", held(&Algebra::set_modulus), WithoutGil())
      .def("dot", held(&Algebra::dot), WithoutGil());
}

}  // namespace

void bind_tomo(nb::module_& module) {
  bind_scan_descriptions(module);
  bind_correction(module);
  bind_filters(module);
  bind_projector(module);
  bind_algebra(module);
}

}  // namespace weft::python
