#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>

#include <weftfft/tomo.hpp>

#include "python/bindings/module.hpp"
#include "python/bindings/names.hpp"
#include "tomo/algebra.hpp"

namespace weft::python {
namespace {

using namespace nb::literals;
using namespace tomo;
using Budget = std::optional<Bytes>;

void bind_descriptions(nb::module_& module) {
  nb::class_<Geometry>(module, "Geometry")
      .def(nb::init<std::vector<double>, Index, Index, std::optional<double>, std::optional<Index>,
                    std::vector<Index>>(),
           "angles"_a, "rows"_a, "columns"_a, "center"_a.none(), "slice_width"_a.none(), "left_out"_a);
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
    std::vector<std::string_view> kinds;
    for (const Kind kind : filtering.kinds) kinds.push_back(kKinds.of(kind));
    return nb::make_tuple(kinds, formula.text, formula.parameters, filtering.padded_shape,
                          kPaddings.of(filtering.padding));
  });
}

template <class T>
nb::class_<Held<T>> bind_filter(nb::module_& module, const char* name) {
  return nb::class_<Held<T>>(module, name)
      .def_static("device_bytes", &T::device_bytes, WithoutGil())
      .def(
          "apply", [](Held<T>& filter, View data, Stream stream) { filter->apply(data, stream); },
          WithoutGil());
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
      .def(
          "normalize",
          [](Held<Correction>& correction, View counts, View flat, View dark, Index columns, View result,
             Stream stream) { correction->normalize(counts, flat, dark, columns, result, stream); },
          WithoutGil())
      .def(
          "minus_log",
          [](Held<Correction>& correction, View data, Stream stream) { correction->minus_log(data, stream); },
          WithoutGil());
}

void bind_filters(nb::module_& module) {
  bind_filter<ImageFilter>(module, "ImageFilter")
      .def(nb::init<const Device&, const Shape&, const Retrieval&, Budget>(), "device"_a, "shape"_a,
           "retrieval"_a, "budget"_a.none());
  bind_filter<StripeFilter>(module, "StripeFilter")
      .def(
          "apply_to_transmission",
          [](Held<StripeFilter>& filter, View data, Stream stream) {
            filter->apply_to_transmission(data, stream);
          },
          WithoutGil())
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
      .def(nb::init<const Device&, const Geometry&, Budget>(), "device"_a, "geometry"_a, "budget"_a.none())
      .def_static("device_bytes", &Projector::device_bytes, "device"_a, "geometry"_a, "budget"_a.none(),
                  WithoutGil())
      .def(
          "project", [](Self& self, View from, View to, Stream stream) { self->project(from, to, stream); },
          WithoutGil())
      .def(
          "back_project",
          [](Self& self, View from, View to, Stream stream) { self->back_project(from, to, stream); },
          WithoutGil());
}

void bind_algebra(nb::module_& module) {
  using Self = Held<Algebra>;
  nb::class_<Self>(module, "Algebra")
      .def("__init__", [](Self* self, const Device& device,
                          MPI_Fint comm) { new (self) Self(device, MPI_Comm_f2c(comm)); })
      .def_static("device_bytes", &Algebra::device_bytes)
      .def(
          "agreement", [](Self& self) -> CallAgreement& { return AlgebraAccess::agreement_of(*self); },
          nb::rv_policy::reference_internal)
      .def(
          "combine",
          [](Self& self, double a, View x, double b, View y, View result, Stream stream) {
            self->combine(a, x, b, y, result, stream);
          },
          WithoutGil())
      .def(
          "multiply",
          [](Self& self, View x, View y, View result, Stream stream) {
            self->multiply(x, y, result, stream);
          },
          WithoutGil())
      .def(
          "set_modulus",
          [](Self& self, View x, View y, View result, Stream stream) {
            self->set_modulus(x, y, result, stream);
          },
          WithoutGil())
      .def(
          "dot", [](Self& self, View x, View y, Stream stream) { return self->dot(x, y, stream); },
          WithoutGil());
}

}  // namespace

void bind_tomo(nb::module_& module) {
  bind_descriptions(module);
  bind_correction(module);
  bind_filters(module);
  bind_projector(module);
  bind_algebra(module);
}

}  // namespace weft::python
