#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/location.hpp"
#include "io/units.hpp"

// The small datasets that describe a scan, read on one rank. What is wrong with them is a UsageError.
namespace weft {

/// A scalar, or an array with at most one axis longer than 1.
struct Series {
  Location location{};
  std::vector<double> values{};
  /// Its attribute `units` or `unit`. It may be empty.
  std::string unit{};
  /// All that the values depend on.
  std::vector<std::filesystem::path> files{};
  /// It is a table with two columns, whose values come row by row.
  bool has_pairs = false;
};

Series read_series(const Location& location, bool may_have_pairs = false);

/// Without a unit, angles that span more than 7 are degrees: a turn in radians is less.
std::vector<double> in_radians(const Series& angles);

/// Above these, in keV and metres, a value without a unit is more likely to be in another.
inline constexpr double kLargestPlainEnergy = 1000;
inline constexpr double kLargestPlainDistance = 20;
inline constexpr double kLargestPlainPixel = 1e-3;

/// Where a file states an energy or a length.
struct Setting {
  Location location{};
  /// A format gives its own paths default units. A beamline's motors and optics may count in any.
  bool needs_units = false;
};

/// The one positive value that a series stands for: its median, where it was logged for each frame.
double single_value(const Series& series);

/// The same in metres or keV. Without a unit it must be in these, or in joules, and `largest_plain` at most.
double single_quantity(const Series& series, Dimension dimension, double largest_plain);

}  // namespace weft
