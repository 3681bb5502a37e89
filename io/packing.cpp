#include "io/packing.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/element.hpp"
#include "core/number_text.hpp"
#include "io/attributes.hpp"

namespace weft {
namespace {

using hdf5::check;
using hdf5::Handle;

struct NumericAttribute {
  std::vector<double> values;
  bool is_double = false;
};

// No values if the attribute is absent or holds no numbers. Some converters write a number as text.
NumericAttribute read_numbers(const Handle& dataset, const char* name) {
  if (!hdf5::has_attribute(dataset, name)) return {};
  const Handle attribute(H5Aopen(dataset.id(), name, H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute.id()));
  const H5T_class_t type_class = H5Tget_class(type.id());
  if (type_class != H5T_FLOAT && type_class != H5T_INTEGER) {
    const std::optional<double> number = read_number<double>(text_attribute(dataset, name));
    return number ? NumericAttribute{{*number}, true} : NumericAttribute{};
  }
  const Handle space(H5Aget_space(attribute.id()));
  std::vector<double> values(check(H5Sget_simple_extent_npoints(space.id())));
  if (!values.empty()) check(H5Aread(attribute.id(), H5T_NATIVE_DOUBLE, values.data()));
  return {values, H5Tget_size(type.id()) > sizeof(float)};
}

// A netCDF variable with no _FillValue has one of these wherever it was not written.
std::optional<double> default_fill_of(const Handle& dataset) {
  constexpr std::array kDefaults{-32767.0, -2147483647.0, -9223372036854775806.0, 9.9692099683868690e+36};
  const Handle creation = hdf5::creation_list_of(dataset);
  H5D_fill_value_t status{};
  check(H5Pfill_value_defined(creation.id(), &status));
  if (status != H5D_FILL_VALUE_USER_DEFINED) return {};
  double fill = 0;
  check(H5Pget_fill_value(creation.id(), H5T_NATIVE_DOUBLE, &fill));
  return std::ranges::count(kDefaults, fill) > 0 ? std::optional(fill) : std::nullopt;
}

std::vector<double> missing_marks_of(const Handle& dataset, const Handle& type) {
  std::vector<double> marks = read_numbers(dataset, "missing_value").values;
  std::ranges::copy(read_numbers(dataset, "_FillValue").values, std::back_inserter(marks));
  if (const std::optional<double> fill = default_fill_of(dataset)) marks.push_back(*fill);
  std::erase_if(marks, [](double mark) { return std::isnan(mark); });
  // A mark such as 1e20 may be a double, and equals the stored floats only once it is rounded like them.
  if (H5Tget_class(type.id()) == H5T_FLOAT && H5Tget_size(type.id()) == sizeof(float)) {
    for (double& mark : marks) mark = static_cast<float>(mark);
  }
  return marks;
}

template <class Real>
void unpack_as(const Packing& packing, std::span<std::byte> bytes, std::size_t parts) {
  const std::span values(reinterpret_cast<Real*>(bytes.data()), bytes.size() / sizeof(Real));
  const auto as_unsigned = [&](double stored) {
    return stored < 0 ? stored + packing.unsigned_range : stored;
  };
  // The marks are rounded as HDF5 has rounded the numbers, and may be given with or without a sign.
  std::vector<double> marks;
  for (const double mark : packing.missing_marks) marks.push_back(as_unsigned(static_cast<Real>(mark)));
  for (std::size_t first = 0; first < values.size(); first += parts) {
    const std::span element = values.subspan(first, parts);
    const double stored = as_unsigned(element.front());
    const bool is_missing =
        std::isnan(stored) || std::isnan(element.back()) || std::ranges::find(marks, stored) != marks.end();
    if (parts == 2) element[1] = static_cast<Real>(is_missing ? 0 : element[1] * packing.scale);
    element[0] =
        static_cast<Real>(is_missing ? packing.missing_value : stored * packing.scale + packing.offset);
  }
}

}  // namespace

void Packing::unpack(std::span<std::byte> bytes, Element element) const {
  if (scale == 1 && offset == 0 && unsigned_range == 0 && missing_marks.empty() && std::isnan(missing_value))
    return;
  const std::size_t parts = is_complex(element) ? 2 : 1;
  is_double(element) ? unpack_as<double>(*this, bytes, parts) : unpack_as<float>(*this, bytes, parts);
}

Packing packing_of(const Handle& dataset, std::string_view name) {
  Packing packing;
  const auto take = [&](const char* attribute, double& term) {
    if (!hdf5::has_attribute(dataset, attribute)) return;
    const NumericAttribute found = read_numbers(dataset, attribute);
    if (found.values.size() != 1 || !std::isfinite(found.values[0])) {
      fail<UsageError>("The attribute {} of {} is not one finite number. Correct it or remove it.", attribute,
                       name);
    }
    if (found.is_double && found.values[0] != term) packing.precision = f64;
    term = found.values[0];
  };
  take("scale_factor", packing.scale);
  take("add_offset", packing.offset);

  const Handle type(H5Dget_type(dataset.id()));
  const H5T_class_t type_class = H5Tget_class(type.id());
  if (type_class != H5T_INTEGER && type_class != H5T_FLOAT) return packing;
  packing.missing_marks = missing_marks_of(dataset, type);
  const std::string is_unsigned = text_attribute(dataset, "_Unsigned");
  if (type_class == H5T_INTEGER && (is_unsigned == "true" || is_unsigned == "True"))
    packing.unsigned_range = std::ldexp(1.0, static_cast<int>(H5Tget_precision(type.id())));
  return packing;
}

}  // namespace weft
