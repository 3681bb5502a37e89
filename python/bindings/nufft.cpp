#include "dist/options.hpp"
#include "nufft/job.hpp"
#include "python/bindings/module.hpp"
#include "python/bindings/names.hpp"

namespace weft::python {

void bind_nufft(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<NonuniformTransform>(module, "NonuniformTransform")
      .def("__init__", [](NonuniformTransform* self, const Shape& modes, std::string_view element,
                          double tolerance, int sign, std::string_view order, Index batch) {
        new (self) NonuniformTransform{modes, kElements.parse(element), tolerance,
                                       sign,  kModeOrders.parse(order), batch};
      });

  using Self = Held<Nufft>;
  bind_planned<Nufft>(module, "Nufft")
      .def(
          "__init__",
          [](Self* self, const Device& device, std::optional<MPI_Fint> comm,
             const NonuniformTransform& transform, const Options& options, std::optional<Index> points) {
            const NufftOptions own = nufft_options_of(options, points);
            comm ? new (self) Self(device, MPI_Comm_f2c(*comm), transform, own)
                 : new (self) Self(device, transform, own);
          },
          "device"_a, "comm"_a.none(), "transform"_a, "options"_a, "points"_a.none())
      .def("set_points", held(&Nufft::set_points), WithoutGil())
      .def("type1", held(&Nufft::type1), WithoutGil())
      .def("type2", held(&Nufft::type2), WithoutGil())
      .def("mode_box", [](Self& nufft) { return corners_of(nufft->mode_box()); })
      .def(
          "agreement", [](Self& nufft) { return detail::NufftJob::of(*nufft).agreement(); },
          nb::rv_policy::reference_internal);
}

}  // namespace weft::python
