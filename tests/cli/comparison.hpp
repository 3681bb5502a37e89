#pragma once

#include "tests/io/sample_files.hpp"
#include "tests/support/values.hpp"
#include "verify/reference.hpp"

namespace weft {

inline Values values_of(const StoredArray& array) { return {array.values.begin(), array.values.end()}; }

/// max|error| / max|expected|
inline double error_of(const StoredArray& found, const Values& expected) {
  return errors_of(values_of(found), expected).largest;
}

inline std::vector<double> real_parts(const Values& values) {
  std::vector<double> parts;
  for (const auto& value : values) parts.push_back(static_cast<double>(value.real()));
  return parts;
}

}  // namespace weft
