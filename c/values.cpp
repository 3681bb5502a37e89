#include "c/values.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "c/status.hpp"
#include "local/formula/formula_text.hpp"
#include "transpose/communicator.hpp"

namespace weft::c {
namespace {

template <class T>
View typed_view(weftfft_view view, std::optional<Backend> backend) {
  const Index size = view.bytes / static_cast<Bytes>(sizeof(T));
  if (backend == Backend::opencl) return View::opencl<T>(view.data, size, view.first);
  T* const start = view.data == nullptr ? nullptr : static_cast<T*>(view.data) + view.first;
  return backend ? View::cuda(start, size) : View::host(start, size);
}

}  // namespace

void check_constant(int value, int last, std::string_view name) {
  if (value < 0 || value > last) fail<UsageError>("{} is no {}.", value, name);
}

void check_reserved(std::span<const int> reserved, std::string_view owner) {
  if (std::ranges::count(reserved, 0) != std::ssize(reserved))
    fail<UsageError>("The reserved members of a {} must be 0. Start the struct as zeros.", owner);
}

const Device& device_from(const weftfft_device* device) { return given(device, "device").device; }

std::optional<Bytes> budget_from(std::int64_t bytes) {
  return bytes != 0 ? std::optional(bytes) : std::nullopt;
}

Shape shape_from(const std::int64_t* extents, int axes) {
  if (axes < 1 || axes > WEFTFFT_MAX_AXES)
    fail<UsageError>("The member 'axes' is {}; it must be 1 to {}.", axes, int{WEFTFFT_MAX_AXES});
  return {extents, extents + axes};
}

Box box_from(const weftfft_box& box, int axes) {
  return {shape_from(box.start, axes), shape_from(box.shape, axes)};
}

std::vector<Kind> kinds_from(std::span<const weftfft_kind, WEFTFFT_MAX_AXES> kinds) {
  std::vector<Kind> given;
  for (std::size_t axis = 0; axis < kinds.size(); ++axis) {
    const std::optional<Kind> kind = choice_from(kinds[axis], Kind::dst4, "weftfft_kind");
    if (!kind) continue;
    if (given.size() < axis)
      fail<UsageError>("Axis {} has a kind, and axis {} has none.", axis, given.size());
    given.push_back(*kind);
  }
  return given.empty() ? std::vector{Kind::c2c} : given;
}

Element element_from(weftfft_element element) { return enum_from(element, cf64, "weftfft_element"); }

Timeout timeout_from(double seconds) {
  if (std::isnan(seconds)) fail<UsageError>("The timeout is not a number.");
  return seconds < 0 || std::isinf(seconds) ? Timeout() : Timeout(seconds);
}

MPI_Comm comm_from(MPI_Fint fortran) {
  require_mpi();
  // Open MPI gives null for a handle that it does not know, and would abort the job at the first use.
  const MPI_Comm comm = MPI_Comm_f2c(fortran);
  if (comm == MPI_Comm{}) fail<UsageError>("{} is the Fortran handle of no communicator.", fortran);
  return comm;
}

std::vector<int> axes_in(int mask) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::numeric_limits<unsigned>::digits; ++axis) {
    if ((static_cast<unsigned>(mask) >> axis & 1) != 0) axes.push_back(axis);
  }
  return axes;
}

Parameters parameters_from(const weftfft_parameter* parameters, int count) {
  if (count < 0) fail<UsageError>("There are {} parameters.", count);
  Parameters all;
  for (int i = 0; i < count; ++i) {
    const weftfft_parameter& parameter = (&given(parameters, "parameters"))[i];
    if (!all.emplace(&given(parameter.name, "name"), parameter.value).second)
      fail<UsageError>("The parameter '{}' is given twice.", printable(parameter.name));
  }
  return all;
}

std::vector<NamedArray> arrays_from(const weftfft_named_array* arrays, int count, int axes) {
  if (count < 0) fail<UsageError>("There are {} arrays.", count);
  std::vector<NamedArray> all;
  for (int i = 0; i < count; ++i) {
    const weftfft_named_array& array = (&given(arrays, "arrays"))[i];
    if (array.element != 0 && array.has_element == 0)
      fail<UsageError>("An array's element counts only with `has_element`.");
    all.emplace_back(&given(array.name, "name"),
                     array.has_element != 0 ? std::optional(element_from(array.element)) : std::nullopt,
                     ghosts_from(array.ghosts, axes));
  }
  return all;
}

Shape ghosts_from(const std::int64_t* widths, int axes) {
  return widths != nullptr ? shape_from(widths, axes) : Shape();
}

void put(const std::vector<double>& values, double* place, std::string_view name) {
  if (!values.empty()) std::ranges::copy(values, &given(place, name));
}

View view_from(weftfft_view view, Element element, std::optional<Backend> backend) {
  switch (element) {
    case f32: return typed_view<float>(view, backend);
    case f64: return typed_view<double>(view, backend);
    case cf32: return typed_view<std::complex<float>>(view, backend);
    default: return typed_view<std::complex<double>>(view, backend);
  }
}

Stream stream_from(weftfft_stream stream, Backend backend) {
  if (backend == Backend::cuda) return Stream::cuda(stream);
  return stream != nullptr ? Stream::opencl(stream) : Stream();
}

weftfft_box box_of(const Box& box) {
  weftfft_box plain{};
  std::ranges::copy(box.start, plain.start);
  std::ranges::copy(box.shape, plain.shape);
  return plain;
}

weftfft_summary summary_of(const MemoryUse& use, const std::string& report) {
  return {use.device_total(), use.host_total(), report.c_str(), {}};
}

}  // namespace weft::c
