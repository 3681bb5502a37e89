#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <string_view>
#include <vector>
#include <weftfft/types.hpp>

#include "io/hdf5.hpp"

namespace weft {

/// How stored numbers become values, by the attributes of netCDF: value = stored * scale + offset.
struct Packing {
  double scale = 1;
  double offset = 0;
  /// 2^bits for signed integers that `_Unsigned` declares unsigned, which is added to the negative ones.
  double unsigned_range = 0;
  /// The stored numbers that stand for a missing value.
  std::vector<double> missing_marks{};
  /// What a missing value or a NaN is read as.
  double missing_value = std::numeric_limits<double>::quiet_NaN();
  /// In the CF conventions, the values have the type of `scale_factor` and `add_offset`.
  Element precision = f32;

  /// Turns stored numbers, which HDF5 has converted to `element`, into values.
  void unpack(std::span<std::byte> bytes, Element element) const;
};

/// Throws UsageError, naming the dataset, for a scale or an offset that is not one finite number.
Packing packing_of(const hdf5::Handle& dataset, std::string_view name);

}  // namespace weft
