#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <cstdint>
#include <weftfft/array.hpp>
#include <weftfft/workspace.hpp>

#include "python/bindings/module.hpp"
#include "python/bindings/names.hpp"

namespace weft::python {
namespace {

using Memory = Held<AnyArray>;
using HostArray = nb::ndarray<nb::c_contig, nb::device::cpu>;
using ConstHostArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using Tensor = nb::dlpack::dltensor;

constexpr auto kFloat = static_cast<std::uint8_t>(nb::dlpack::dtype_code::Float);
constexpr auto kComplex = static_cast<std::uint8_t>(nb::dlpack::dtype_code::Complex);
// In the order of Element.
constexpr std::array<nb::dlpack::dtype, 4> kTypes{
    {{kFloat, 32, 1}, {kFloat, 64, 1}, {kComplex, 64, 1}, {kComplex, 128, 1}}};

Element element_for(nb::dlpack::dtype type) {
  const auto* const found = std::ranges::find(kTypes, type);
  if (found == kTypes.end())
    throw nb::type_error("The array holds none of float32, float64, complex64 and complex128.");
  return static_cast<Element>(found - kTypes.begin());
}

// Every element is a whole number of floats, so a view of floats can become any other.
Index floats_in(Element element) { return kTypes.at(static_cast<std::size_t>(element)).bits / 32; }

// The capsule is read and not consumed, so it still owns the tensor.
const Tensor& tensor_in(const nb::capsule& capsule) {
  const void* const tensor = PyCapsule_GetPointer(capsule.ptr(), "dltensor");
  if (tensor == nullptr) throw nb::python_error();
  return *static_cast<const Tensor*>(tensor);
}

// `size` elements from `first` on, which is negative where strides are. Nothing if they are not aligned.
std::optional<View> view_tensor(const nb::capsule& capsule, Index first, Index size, Bytes alignment) {
  const Tensor& tensor = tensor_in(capsule);
  const Element element = element_for(tensor.dtype);
  const Index floats = size * floats_in(element);
  const bool is_opencl = tensor.device.device_type == nb::device::opencl::value;
  // Under OpenCL `data` is a cl_mem, and no address.
  const Bytes start = (is_opencl ? 0 : std::bit_cast<std::intptr_t>(tensor.data)) +
                      static_cast<Bytes>(tensor.byte_offset) + first * (tensor.dtype.bits / 8);
  if (start % alignment != 0) return {};
  const View view = is_opencl ? View::opencl<float>(tensor.data, floats, start / Bytes{sizeof(float)})
                              : View::cuda(std::bit_cast<float*>(start), floats);
  return view.as(element);
}

nb::tuple describe_tensor(const nb::capsule& capsule) {
  const Tensor& tensor = tensor_in(capsule);
  std::optional<Shape> strides;
  if (tensor.strides != nullptr) strides.emplace(tensor.strides, tensor.strides + tensor.ndim);
  return nb::make_tuple(Shape(tensor.shape, tensor.shape + tensor.ndim), strides,
                        kElements.of(element_for(tensor.dtype)));
}

// The view starts where its allocation does.
nb::ndarray<> export_tensor(const View& view, const std::vector<std::size_t>& shape, int device_type,
                            int device_index, nb::handle owner) {
  const nb::dlpack::dtype type = kTypes.at(static_cast<std::size_t>(view.element()));
  return {view.handle(), shape.size(), shape.data(), owner, nullptr, type, device_type, device_index};
}

View view_host(const ConstHostArray& array, bool writable) {
  const Element element = element_for(array.dtype());
  auto* const data = static_cast<float*>(const_cast<void*>(array.data()));
  const View view = View::host(data, static_cast<Index>(array.size()) * floats_in(element)).as(element);
  return writable ? view : view.read_only();
}

}  // namespace

void bind_memory(nb::module_& module) {
  nb::class_<View>(module, "View").def("recast", [](const View& view, std::string_view element, Index size) {
    return view.as(kElements.parse(element)).part(0, size);
  });
  module.def("view_host", view_host, nb::arg("array").noconvert(), nb::arg("writable"));
  module.def("view_tensor", view_tensor);
  module.def("describe_tensor", describe_tensor);
  module.def("export_tensor", export_tensor);

  nb::class_<Workspace>(module, "Workspace").def(nb::init<Device, Bytes>()).def("bytes", &Workspace::bytes);

  nb::class_<Memory>(module, "Memory")
      .def("__init__", [](Memory* self, const Device& device,
                          Bytes bytes) { new (self) Memory(device, f32, bytes / Bytes{sizeof(float)}); })
      .def("view", [](Memory& memory) { return memory->view(); })
      .def(
          "upload",
          [](Memory& memory, const ConstHostArray& values) {
            memory->upload_bytes({static_cast<const std::byte*>(values.data()), values.nbytes()});
          },
          nb::arg("values").noconvert(), WithoutGil())
      .def(
          "download",
          [](Memory& memory, const HostArray& values) {
            memory->download_bytes({static_cast<std::byte*>(values.data()), values.nbytes()});
          },
          nb::arg("values").noconvert(), WithoutGil());
}

}  // namespace weft::python
