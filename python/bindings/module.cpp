#include "python/bindings/module.hpp"

#include <bit>
#include <cstdint>
#include <weftfft/weftfft.hpp>

#include "core/fork_guard.hpp"
#include "core/transform.hpp"
#include "dist/call_order.hpp"
#include "python/bindings/names.hpp"
#include "transpose/communicator.hpp"
#include "transpose/monitors.hpp"

namespace weft::python {
namespace {

// nanobind turns the other errors into RuntimeError.
void translate(const std::exception_ptr& failure, void* /*payload*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const UsageError& error) {
    PyErr_Format(PyExc_ValueError, "%s", error.what());
  } catch (const MemoryError& error) {
    PyErr_Format(PyExc_MemoryError, "%s", error.what());
  }
}

// MPI allows this before MPI_Init.
bool mpi_has_started() {
  int started = 0;
  return MPI_Initialized(&started) == MPI_SUCCESS && started != 0;
}

// What the package needs of the kinds' rules before it has a plan.
void bind_kinds(nb::module_& module) {
  using Words = std::vector<std::string>;
  module.def("kind_for_each_axis", [](const Words& kinds, std::size_t axes) {
    // Every kind allows a length of 2, so only the kinds are judged here.
    return kKinds.of_each(checked({Shape(axes, 2), kKinds.parse_each(kinds)}).kinds);
  });
  module.def("output_shape", [](const Shape& shape, const Words& kinds) {
    return output_shape({shape, kKinds.parse_each(kinds)});
  });
  module.def("logical_length",
             [](std::string_view kind, Index length) { return logical_length(kKinds.parse(kind), length); });
}

void bind_device(nb::module_& module) {
  nb::class_<Stream>(module, "Stream").def(nb::init<>()).def_prop_ro("handle", [](const Stream& stream) {
    return std::bit_cast<std::uintptr_t>(stream.handle());
  });

  nb::class_<Device>(module, "Device")
      .def_static(
          "open",
          [](std::optional<std::string_view> backend, int index) {
            return Device(kBackends.parse_optional(backend), index);
          },
          nb::arg("backend").none(), nb::arg("index"), WithoutGil())
      .def_static(
          "for_rank",
          [](MPI_Fint comm, std::optional<std::string_view> backend) {
            return device_for_rank(MPI_Comm_f2c(comm), kBackends.parse_optional(backend));
          },
          nb::arg("comm"), nb::arg("backend").none(), WithoutGil())
      .def_prop_ro("backend", [](const Device& device) { return kBackends.of(device.info().backend); })
      .def_prop_ro("index", [](const Device& device) { return device.info().index; })
      .def_prop_ro("name", [](const Device& device) { return device.info().name; })
      .def_prop_ro("is_gpu", [](const Device& device) { return device.info().is_gpu; })
      .def_prop_ro("memory", [](const Device& device) { return device.info().memory; })
      .def("free_memory", &Device::free_memory, WithoutGil())
      .def("own_stream", &Device::stream)
      .def("stream",
           [](const Device& device, std::uintptr_t handle) {
             auto* const pointer = std::bit_cast<void*>(handle);
             return device.info().backend == Backend::cuda ? Stream::cuda(pointer) : Stream::opencl(pointer);
           })
      .def(
          "synchronize",
          [](const Device& device, std::optional<double> seconds) {
            device.synchronize(timeout_of(seconds));
          },
          nb::arg("timeout").none(), WithoutGil());
}

}  // namespace
}  // namespace weft::python

NB_MODULE(_native, module) {
  using namespace weft::python;
  // Open devices and cached plans live until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);

  module.def("version", [] { return std::string(weft::version()); });
  module.def("mpi_library", weft::mpi_library);
  module.def("mpi_has_started", mpi_has_started);
  module.def("begin_making", [](MPI_Fint comm) { weft::begin_making(MPI_Comm_f2c(comm)); }, WithoutGil());
  module.def("report_fatal_error", weft::report_fatal_error, WithoutGil());
  module.def("is_forked_child", weft::is_forked_child);
  module.def("refuse_forked_child", weft::refuse_forked_child);
  module.attr("MPI_HANDLE_BYTES") = sizeof(MPI_Comm);
  module.def("check_backend", [](std::string_view name) { static_cast<void>(kBackends.parse(name)); });

  bind_kinds(module);
  bind_device(module);
  bind_memory(module);
  bind_spaces(module);
  bind_plans(module);
  bind_nufft(module);
  bind_tomo(module);
  module.attr("HAS_FILES") = WEFTFFT_WITH_FILES != 0;
  if constexpr (WEFTFFT_WITH_FILES != 0) bind_reconstruct(module);
  if constexpr (WEFTFFT_WITH_XLA != 0) bind_xla(module);
}
