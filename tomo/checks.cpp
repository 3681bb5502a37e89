#include "tomo/checks.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/element.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "local/call.hpp"
#include "local/planner/resources.hpp"

namespace weft::tomo {
namespace {

void check_count(Index count, Index most, std::string_view what) {
  if (count < 1 || count > most)
    fail<UsageError>("There are {} {}; there must be 1 to {}.", count, what, most);
}

}  // namespace

void check(const Geometry& geometry) {
  check_count(std::ssize(geometry.angles), kMostLines, "angles");
  check_count(geometry.rows, kMostLines, "rows");
  check_count(geometry.columns, kMostColumns, "columns");
  for (std::size_t i = 0; i < geometry.angles.size(); ++i) {
    if (!std::isfinite(geometry.angles[i])) fail<UsageError>("Angle {} is {}.", i, geometry.angles[i]);
  }
  const double center = geometry.center.value_or(0);
  if (!(center >= -0.5 && center <= static_cast<double>(geometry.columns) - 0.5)) {
    fail<UsageError>("The centre {} is off the detector, whose columns are 0 to {}.", center,
                     geometry.columns - 1);
  }
  check_count(slice_width_of(geometry), 2 * kMostColumns, "pixels across a slice");
  check_count(height_of(geometry), kMostLines, "slices");
  const bool is_slanted = std::abs(geometry.tilt) < std::numbers::pi / 2;
  if (!is_slanted)
    fail<UsageError>("The tilt is {} radians. It must be less than a quarter turn either way.",
                     geometry.tilt);
  if (kept_positions(std::ssize(geometry.angles), geometry.left_out).empty())
    fail<UsageError>("All {} projections are left out.", geometry.angles.size());
}

std::vector<Index> kept_positions(Index count, std::span<const Index> left_out) {
  std::vector<bool> is_kept(count, true);
  for (const Index position : left_out) {
    if (position < 0 || position >= count)
      fail<UsageError>("Frame {} is to be left out, and there are the frames 0 to {}.", position, count - 1);
    is_kept[position] = false;
  }
  std::vector<Index> kept;
  for (Index position = 0; position < count; ++position) {
    if (is_kept[position]) kept.push_back(position);
  }
  return kept;
}

Bytes usable_bytes(const Device& device, std::optional<Bytes> budget) {
  if (budget && *budget <= 0)
    fail<UsageError>("The memory budget is {} bytes; it must be positive.", *budget);
  const Bytes reserve = Resources{}.memory(limits_of(device)).reserve;
  const Bytes free = std::max<Bytes>(0, device.free_memory() - reserve);
  return std::min(budget.value_or(free), free);
}

void check_budget(const Device& device, std::string_view what, Bytes needed, std::optional<Bytes> budget) {
  const Bytes usable = usable_bytes(device, budget);
  if (needed <= usable) return;
  fail<MemoryError>("The {} needs {} on the device, and {} {}.", what, format_bytes(needed),
                    usable == budget ? "the budget is" : "what is free leaves", format_bytes(usable));
}

CheckedArray checked_array(const Device& device, const View& view, std::string_view name, Access access,
                           Index size, Element element, std::optional<Residence> residence) {
  const Bytes bytes = size * bytes_of(element);
  const Region region = check_array(driver_of(device), view,
                                    {fmt::format("array `{}`", name), element, size, bytes,
                                     access == Access::write, real_of(element), residence});
  return {name, bytes == 0 ? Address{} : address_of(view), region, bytes};
}

void check_apart(const CheckedArray& a, const CheckedArray& b) {
  if (overlap(a.region, a.bytes, b.region, b.bytes))
    fail<UsageError>("The arrays `{}` and `{}` overlap.", a.name, b.name);
}

}  // namespace weft::tomo
