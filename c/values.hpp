#pragma once

#include <weftfft/weftfft.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <weftfft/array.hpp>
#include <weftfft/formulas.hpp>
#include <weftfft/space.hpp>
#include <weftfft/workspace.hpp>

#include "core/fail.hpp"

struct weftfft_device {
  weft::Device device;
};

struct weftfft_workspace {
  weft::Workspace workspace;
};

struct weftfft_space {
  weft::Space space;
};

// The C API's values as C++'s, and back. Its constants are in the order of the C++ enumerators.
namespace weft::c {

void check_constant(int value, int last, std::string_view name);

/// For constants that count from 0.
template <class Enum>
Enum enum_from(int value, Enum last, std::string_view name) {
  check_constant(value, static_cast<int>(last), name);
  return static_cast<Enum>(value);
}

/// For constants that count from 1, since 0 is WEFTFFT_DEFAULT.
template <class Enum>
std::optional<Enum> choice_from(int value, Enum last, std::string_view name) {
  check_constant(value, static_cast<int>(last) + 1, name);
  return value == WEFTFFT_DEFAULT ? std::nullopt : std::optional(static_cast<Enum>(value - 1));
}

template <class Enum>
constexpr int choice_of(Enum value) {
  return static_cast<int>(value) + 1;
}

/// A later release may give them a meaning.
void check_reserved(std::span<const int> reserved, std::string_view owner);

const Device& device_from(const weftfft_device* device);
/// 0 leaves it to the library.
std::optional<Bytes> budget_from(std::int64_t bytes);
Shape shape_from(const std::int64_t* extents, int axes);
Box box_from(const weftfft_box& box, int axes);
std::vector<Kind> kinds_from(std::span<const weftfft_kind, WEFTFFT_MAX_AXES> kinds);
Element element_from(weftfft_element element);
Timeout timeout_from(double seconds);
MPI_Comm comm_from(MPI_Fint fortran);
/// The axes whose bits are set.
std::vector<int> axes_in(int mask);
Parameters parameters_from(const weftfft_parameter* parameters, int count);
std::vector<NamedArray> arrays_from(const weftfft_named_array* arrays, int count, int axes);
/// Null gives none.
Shape ghosts_from(const std::int64_t* widths, int axes);
/// Copies results to the caller's memory, which may be null if there are none.
void put(const std::vector<double>& values, double* place, std::string_view name);

/// These two never throw, so that a bad argument on one rank reaches the checks that all ranks agree on.
/// No back end means host memory.
View view_from(weftfft_view view, Element element, std::optional<Backend> backend);
Stream stream_from(weftfft_stream stream, Backend backend);

/// Null gives none, which every call refuses.
inline std::span<const weftfft_view> views_at(const weftfft_view* views, int count) {
  return {views, views != nullptr && count > 0 ? static_cast<std::size_t>(count) : 0};
}

weftfft_box box_of(const Box& box);
weftfft_summary summary_of(const MemoryUse& use, const std::string& report);

}  // namespace weft::c
