#include <weftfft/weftfft.hpp>

#include "dist/call_agreement.hpp"
#include "graph/halo.hpp"
#include "graph/pointwise_job.hpp"
#include "graph/space.hpp"
#include "python/bindings/module.hpp"
#include "python/bindings/names.hpp"

namespace weft::python {
namespace {

using namespace nb::literals;
using Name = std::optional<std::string_view>;

// Lets the package's own checks take part in the one agreement of a call, where there are several ranks.
void bind_agreement(nb::module_& module) {
  constexpr const char* kRefusal = "The package refused the call's arguments.";
  module.attr("REFUSAL") = kRefusal;
  nb::class_<CallAgreement>(module, "Agreement")
      .def(
          "agree",
          [](CallAgreement& agreement, std::string_view call, bool refuses) {
            const auto check = [&] {
              if (refuses) throw UsageError(kRefusal);
            };
            agreement.run({call}, check, [] {});
          },
          WithoutGil())
      .def("note_overlap", &CallAgreement::note_overlap);
}

void bind_space(nb::module_& module) {
  nb::class_<Space>(module, "Space")
      .def_static("flat", [](std::string_view element) { return Space(kElements.parse(element)); })
      .def_static("whole", [](const Shape& shape,
                              std::string_view element) { return Space(shape, kElements.parse(element)); })
      .def_static(
          "over",
          [](MPI_Fint comm, const Shape& shape, std::string_view element, const Corners& box) {
            return space_over(MPI_Comm_f2c(comm), shape, kElements.parse(element), {box.first, box.second});
          },
          WithoutGil())
      .def(
          "begin_making",
          [](const Space& space) { static_cast<void>(detail::SpaceState::of(space).ranks->join()); },
          WithoutGil())
      .def("shape", &Space::shape)
      .def("box", [](const Space& space) { return corners_of(space.box()); })
      .def("element", [](const Space& space) { return kElements.of(space.element()); });
}

// The package's Map and Reduce differ by what they call, so one class stands behind both.
void bind_pointwise(nb::module_& module) {
  nb::class_<NamedArray>(module, "NamedArray")
      .def(
          "__init__",
          [](NamedArray* self, const std::string& name, Name element, const Shape& ghosts) {
            new (self) NamedArray(name, kElements.parse_optional(element), ghosts);
          },
          "name"_a, "element"_a.none(), "ghosts"_a);
  nb::class_<ReduceOptions>(module, "PointwiseOptions")
      .def(nb::init<std::vector<NamedArray>, Parameters, Index>());

  using detail::PointwiseJob;
  using Self = Held<PointwiseJob>;
  bind_queued<PointwiseJob>(module, "Pointwise")
      .def(nb::init<const Device&, const Space&, std::string_view, const ReduceOptions&, bool>())
      .def("apply", held(&PointwiseJob::apply), WithoutGil())
      .def(
          "run",
          [](Self& job, const std::vector<View>& arrays, Stream stream) {
            return job->reduce(arrays, stream);
          },
          WithoutGil())
      .def("set", held(&PointwiseJob::set))
      .def("is_read", [](Self& job, std::size_t array) { return job->statements().is_read(array); })
      .def("is_written", [](Self& job, std::size_t array) { return job->statements().is_written(array); })
      .def("agreement", [](Self& job) { return job->agreement(); }, nb::rv_policy::reference_internal);
}

void bind_halo(nb::module_& module) {
  using Budget = std::optional<Bytes>;
  nb::class_<HaloOptions>(module, "HaloOptions")
      .def(
          "__init__",
          [](HaloOptions* self, const std::vector<bool>& periodic, Budget memory_budget, Budget host_budget,
             bool arrays_allocated, const std::optional<Workspace>& workspace, Name transport) {
            new (self) HaloOptions{periodic,         memory_budget, host_budget,
                                   arrays_allocated, workspace,     kTransports.parse_optional(transport)};
          },
          "periodic"_a, "memory_budget"_a.none(), "host_budget"_a.none(), "arrays_allocated"_a,
          "workspace"_a.none(), "transport"_a.none());

  using Self = Held<Halo>;
  bind_planned<Halo>(module, "Halo")
      .def(nb::init<const Device&, const Space&, const Shape&, const HaloOptions&>())
      .def("update", held(&Halo::update), WithoutGil())
      .def("accumulate", held(&Halo::accumulate), WithoutGil())
      .def(
          "agreement", [](Self& halo) { return detail::HaloState::of(*halo).job->agreement(); },
          nb::rv_policy::reference_internal);
}

}  // namespace

void bind_spaces(nb::module_& module) {
  bind_agreement(module);
  bind_space(module);
  bind_pointwise(module);
  bind_halo(module);
}

}  // namespace weft::python
