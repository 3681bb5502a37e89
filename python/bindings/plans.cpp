#include <weftfft/weftfft.hpp>

#include "dist/job.hpp"
#include "dist/options.hpp"
#include "python/bindings/module.hpp"
#include "python/bindings/names.hpp"

namespace weft::python {
namespace {

using namespace nb::literals;
using Name = std::optional<std::string_view>;

std::optional<Box> box_of(const std::optional<Corners>& corners) {
  return corners ? std::optional(Box{corners->first, corners->second}) : std::nullopt;
}

// These are objects of their own so that a bad argument fails before any collective call is entered.
void bind_descriptions(nb::module_& module) {
  nb::class_<Transform>(module, "Transform")
      .def(
          "__init__",
          [](Transform* self, const Shape& shape, const std::vector<std::string>& kinds,
             std::string_view element, std::string_view norm, const Shape& modes) {
            new (self) Transform{shape, kKinds.parse_each(kinds), kElements.parse(element),
                                 kNorms.parse(norm), modes};
          },
          "shape"_a, "kinds"_a, "element"_a, "norm"_a, "modes"_a = Shape())
      .def("output_shape", [](const Transform& transform) { return output_shape(checked(transform)); });

  nb::class_<Layout>(module, "Layout").def(nb::init<Shape, Index>());

  nb::class_<Filtering>(module, "Filtering")
      .def(
          "__init__",
          [](Filtering* self, const Shape& shape, const std::vector<std::string>& kinds,
             std::string_view element, const std::string& multiplier,
             const std::optional<std::map<std::string, double>>& parameters, const Shape& padded_shape,
             std::string_view padding, const Shape& data_start) {
            Filtering filtering{shape,
                                kKinds.parse_each(kinds),
                                kElements.parse(element),
                                {},
                                padded_shape,
                                kPaddings.parse(padding),
                                data_start};
            if (parameters) {
              filtering.multiplier = Formula{multiplier, *parameters};
            } else {
              filtering.multiplier = kMultipliers.parse(multiplier);
            }
            new (self) Filtering(std::move(filtering));
          },
          "shape"_a, "kinds"_a, "element"_a, "multiplier"_a, "parameters"_a.none(), "padded_shape"_a,
          "padding"_a, "data_start"_a);

  using Text = std::string;
  using Arrays = std::vector<NamedArray>;
  nb::class_<TransformFormulas>(module, "TransformFormulas")
      .def(nb::init<Text, Text, Text, Text, Arrays, Arrays, Parameters>());

  // Each class takes those of the options that it has.
  nb::class_<Options>(module, "Options")
      .def(
          "__init__",
          [](Options* self, std::string_view placement, std::string_view residence,
             std::optional<Bytes> memory_budget, std::optional<Bytes> host_budget, bool arrays_allocated,
             Name mode, std::optional<std::pair<int, int>> grid, Name transport,
             const std::optional<Corners>& input_box, const std::optional<Corners>& output_box,
             bool output_like_input, bool tune, const std::optional<Workspace>& workspace,
             const std::vector<int>& whole_axes, std::optional<double> tolerance, const Shape& ghosts,
             const std::optional<TransformFormulas>& formulas) {
            new (self) Options{.placement = kPlacements.parse(placement),
                               .residence = kResidences.parse(residence),
                               .memory_budget = memory_budget,
                               .host_budget = host_budget,
                               .arrays_allocated = arrays_allocated,
                               .mode = kModes.parse_optional(mode),
                               .workspace = workspace,
                               .grid = grid ? std::optional(Grid{grid->first, grid->second}) : std::nullopt,
                               .transport = kTransports.parse_optional(transport),
                               .input_box = box_of(input_box),
                               .output_box = box_of(output_box),
                               .output_like_input = output_like_input,
                               .tune = tune,
                               .whole_axes = whole_axes,
                               .tolerance = tolerance,
                               .ghosts = ghosts,
                               .formulas = formulas.value_or(TransformFormulas())};
          },
          nb::kw_only(), "placement"_a = "out_of_place", "residence"_a = "device",
          "memory_budget"_a = nb::none(), "host_budget"_a = nb::none(), "arrays_allocated"_a = false,
          "mode"_a = nb::none(), "grid"_a = nb::none(), "transport"_a = nb::none(),
          "input_box"_a = nb::none(), "output_box"_a = nb::none(), "output_like_input"_a = false,
          "tune"_a = false, "workspace"_a = nb::none(), "whole_axes"_a = std::vector<int>(),
          "tolerance"_a = nb::none(), "ghosts"_a = Shape(), "formulas"_a = nb::none());
}

template <class T>
CallAgreement& agreement_of(Held<T>& job) {
  return detail::Job::of(*job).agreement();
}

template <class T>
nb::class_<Held<T>> bind_job(nb::module_& module, const char* name) {
  return bind_planned<T>(module, name).def("mode", [](Held<T>& job) { return kModes.of(job->mode()); });
}

template <class T>
nb::class_<Held<T>> bind_plan(nb::module_& module, const char* name) {
  return bind_job<T>(module, name)
      .def("forward", held(nb::overload_cast<View, View, Stream>(&T::forward)), WithoutGil())
      .def("inverse", held(nb::overload_cast<View, View, Stream>(&T::inverse)), WithoutGil())
      .def("forward_fields", held(&T::forward_fields), WithoutGil())
      .def("inverse_fields", held(&T::inverse_fields), WithoutGil())
      .def("forward_adjoint", held(&T::forward_adjoint), WithoutGil())
      .def("inverse_adjoint", held(&T::inverse_adjoint), WithoutGil())
      .def("set", held(&T::set))
      .def("set_array", held(&T::set_array))
      .def("space", [](Held<T>& plan) { return plan->space(); })
      .def("spectrum", [](Held<T>& plan) { return plan->spectrum(); })
      .def("frequencies", [](Held<T>& plan, int axis) { return plan->frequencies(axis); })
      .def("input_box", [](Held<T>& plan) { return corners_of(plan->input_box()); })
      .def("output_box", [](Held<T>& plan) { return corners_of(plan->output_box()); })
      .def("input_element", [](Held<T>& plan) { return kElements.of(plan->input_element()); })
      .def("output_element", [](Held<T>& plan) { return kElements.of(plan->output_element()); })
      .def("capacity_bytes", [](Held<T>& plan) { return plan->capacity_bytes(); });
}

void bind_transforms(nb::module_& module) {
  bind_plan<LocalPlan>(module, "LocalPlan")
      .def("__init__", [](Held<LocalPlan>* self, const Device& device, const Transform& transform,
                          const Options& options, const Layout& input, const Layout& output) {
        new (self) Held<LocalPlan>(device, transform, local_options_of(options, input, output));
      });

  bind_plan<Plan>(module, "Plan")
      .def("__init__",
           [](Held<Plan>* self, const Device& device, MPI_Fint comm, const Transform& transform,
              const Options& options) {
             new (self) Held<Plan>(device, MPI_Comm_f2c(comm), transform, options);
           })
      .def("agreement", agreement_of<Plan>, nb::rv_policy::reference_internal)
      .def("grid", [](Held<Plan>& plan) { return std::pair(plan->grid().p, plan->grid().q); })
      .def("transport", [](Held<Plan>& plan) { return kTransports.of(plan->transport()); });
}

void bind_filter(nb::module_& module) {
  using Self = Held<Filter>;
  bind_job<Filter>(module, "Filter")
      .def(
          "__init__",
          [](Self* self, const Device& device, std::optional<MPI_Fint> comm, const Filtering& filtering,
             const Options& options) {
            const FilterOptions own = filter_options_of(options);
            comm ? new (self) Self(device, MPI_Comm_f2c(*comm), filtering, own)
                 : new (self) Self(device, filtering, own);
          },
          "device"_a, "comm"_a.none(), "filtering"_a, "options"_a)
      .def("apply", held(nb::overload_cast<View, View, Stream>(&Filter::apply)), WithoutGil())
      .def("adjoint", held(nb::overload_cast<View, View, Stream>(&Filter::adjoint)), WithoutGil())
      .def("set", held(&Filter::set))
      .def("set_multiplier", held(&Filter::set_multiplier))
      .def("agreement", agreement_of<Filter>, nb::rv_policy::reference_internal)
      .def("space", [](Self& filter) { return filter->space(); })
      .def("frequencies", [](Self& filter, int axis) { return filter->frequencies(axis); })
      .def("box", [](Self& filter) { return corners_of(filter->box()); })
      .def("spectrum_box", [](Self& filter) { return corners_of(filter->spectrum_box()); })
      .def("element", [](Self& filter) { return kElements.of(filter->element()); });

  module.def("next_fast_length",
             [](Index least, std::string_view kind) { return next_fast_length(least, kKinds.parse(kind)); });
}

void bind_redistribute(nb::module_& module) {
  nb::class_<Redistribution>(module, "Redistribution")
      .def("__init__", [](Redistribution* self, const Shape& shape, std::string_view element,
                          const Corners& source, const Corners& target, const std::vector<int>& source_order,
                          const std::vector<int>& target_order) {
        new (self) Redistribution{shape,
                                  kElements.parse(element),
                                  {source.first, source.second},
                                  {target.first, target.second},
                                  source_order,
                                  target_order};
      });
  module.def("pencil_box", [](const Shape& shape, std::pair<int, int> grid, int rank, int axis) {
    return corners_of(pencil_box(shape, {grid.first, grid.second}, rank, axis));
  });

  using Self = Held<Redistribute>;
  bind_job<Redistribute>(module, "Redistribute")
      .def("__init__",
           [](Self* self, const Device& device, MPI_Fint comm, const Redistribution& redistribution,
              const Options& options) {
             new (self) Self(device, MPI_Comm_f2c(comm), redistribution, redistribute_options_of(options));
           })
      .def("run", held(&Redistribute::run), WithoutGil())
      .def("adjoint", held(&Redistribute::adjoint), WithoutGil())
      .def("agreement", agreement_of<Redistribute>, nb::rv_policy::reference_internal)
      .def("transport", [](Self& move) { return kTransports.of(move->transport()); });
}

}  // namespace

void bind_plans(nb::module_& module) {
  bind_descriptions(module);
  bind_transforms(module);
  bind_filter(module);
  bind_redistribute(module);
}

}  // namespace weft::python
