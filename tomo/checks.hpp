#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>
#include <weftfft/tomo.hpp>

#include "core/fail.hpp"
#include "device/driver.hpp"

namespace weft::tomo {

inline constexpr Index kMostColumns = 32768;
/// Of angles, and of rows.
inline constexpr Index kMostLines = Index{1} << 20;
inline constexpr Index kUsualStripe = 5;
inline constexpr Index kWidestStripe = 100;
/// A limit that never binds, for finding what an operator needs whether or not it fits.
inline constexpr Bytes kAnyBytes = Bytes{1} << 62;

/// Throws UsageError for sizes out of range, angles that are not finite, a centre off the detector, and a
/// tilt of a quarter turn or more.
void check(const Geometry& geometry);

/// The positions below `count` that are not left out, in order. Throws UsageError for one that is out of
/// range.
std::vector<Index> kept_positions(Index count, std::span<const Index> left_out);

inline Index slice_width_of(const Geometry& geometry) {
  return geometry.slice_width.value_or(geometry.columns);
}

inline Index height_of(const Geometry& geometry) { return geometry.height.value_or(geometry.rows); }

inline double axis_column(const Geometry& geometry) {
  const Index middle = geometry.columns / 2;
  return geometry.center.value_or(static_cast<double>(middle));
}

/// The stated budget, or what is free beside the driver's reserve, whichever is less.
Bytes usable_bytes(const Device& device, std::optional<Bytes> budget);

/// Throws MemoryError unless `needed` is usable. `what` names the operator.
void check_budget(const Device& device, std::string_view what, Bytes needed, std::optional<Bytes> budget);

enum class Access { read, write };

/// The part of a caller's array that a call uses.
struct CheckedArray {
  std::string_view name;
  Address address;
  Region region;
  Bytes bytes;
};

/// Throws UsageError unless the view has at least `size` such elements, on this device or where `residence`
/// says.
CheckedArray checked_array(const Device& device, const View& view, std::string_view name, Access access,
                           Index size, Element element = f32, std::optional<Residence> residence = {});

void check_apart(const CheckedArray& a, const CheckedArray& b);

template <class State>
State& state_of(const std::shared_ptr<State>& state) {
  if (!state) fail<UsageError>("The operator has been moved from.");
  return *state;
}

}  // namespace weft::tomo
