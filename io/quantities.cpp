#include "io/quantities.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "io/attributes.hpp"
#include "io/lookup.hpp"
#include "io/numbers.hpp"
#include "io/packing.hpp"
#include "io/storage.hpp"

namespace weft {
namespace {

using hdf5::Handle;

constexpr Index kLongestSeries = Index{1} << 24;

std::string unit_of(const Handle& dataset) {
  const std::string unit = text_attribute(dataset, "units");
  return unit.empty() ? text_attribute(dataset, "unit") : unit;
}

std::vector<double> values_of(const Handle& dataset, const std::string& name, bool has_pairs) {
  const Handle type(H5Dget_type(dataset.id()));
  const std::optional<NumberType> numbers = number_type_of(type);
  if (!numbers || numbers->is_complex()) {
    fail<UsageError>("{} holds {}, not real numbers.", name,
                     numbers ? "complex ones" : describe_values(type));
  }
  const Shape shape = hdf5::shape_of(dataset);
  const Index length = shape.empty() ? 1 : (has_pairs ? product(shape) : std::ranges::max(shape));
  const auto long_axes = std::ranges::count_if(shape, [](Index extent) { return extent != 1; });
  if (length < 1 || length > kLongestSeries || (long_axes > 1 && !has_pairs)) {
    fail<UsageError>(
        "{} is {}, and must be a list of 1 to {} numbers. Shifts may also have a row of two for each frame.",
        name, format_shape(shape), kLongestSeries);
  }
  std::vector<double> values(length);
  hdf5::check(H5Dread(dataset.id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  packing_of(dataset, name).unpack(std::as_writable_bytes(std::span(values)), f64);
  return values;
}

double unit_size(const Series& series, Dimension dimension) {
  if (const std::optional<double> size = size_of_unit(series.unit, dimension)) return *size;
  fail<UsageError>("{} has the units '{}'. Known are: {}.", format_location(series.location), series.unit,
                   list_units(dimension));
}

std::vector<double> sorted_finite(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(values);
  return values;
}

}  // namespace

Series read_series(const Location& location, bool may_have_pairs) {
  return inspect(location, [&] {
    Series series{.location = location, .files = check_storage(location, Holes::allowed).files};
    const Handle dataset = open_dataset(location).handle;
    const Shape shape = hdf5::shape_of(dataset);
    series.has_pairs = may_have_pairs && shape.size() == 2 && shape[1] == 2;
    series.values = values_of(dataset, format_location(location), series.has_pairs);
    series.unit = unit_of(dataset);
    return series;
  });
}

std::vector<double> in_radians(const Series& angles) {
  constexpr double kMoreThanATurn = 7;
  const std::vector<double> finite = sorted_finite(angles.values);
  const bool is_wide = !finite.empty() && finite.back() - finite.front() > kMoreThanATurn;
  const double guess = is_wide ? std::numbers::pi / 180 : 1;
  const double size = angles.unit.empty() ? guess : unit_size(angles, Dimension::angle);
  std::vector<double> radians = angles.values;
  for (double& angle : radians) angle *= size;
  return radians;
}

double single_value(const Series& series) {
  const std::vector<double> finite = sorted_finite(series.values);
  const double value = finite.empty() ? series.values.front() : finite[finite.size() / 2];
  if (finite.empty() || value <= 0)
    fail<UsageError>("{} is {}, and must be positive.", format_location(series.location), value);
  return value;
}

double single_quantity(const Series& series, Dimension dimension, double largest_plain) {
  constexpr double kMostJoules = 1e-12;
  const double value = single_value(series);
  if (!series.unit.empty()) return value * unit_size(series, dimension);
  if (dimension == Dimension::energy && value < kMostJoules) return value * kKevInAJoule;
  if (value > largest_plain) {
    fail<UsageError>("{} has no units, and {} {} is not plausible.", format_location(series.location), value,
                     dimension == Dimension::energy ? "keV" : "m");
  }
  return value;
}

}  // namespace weft
