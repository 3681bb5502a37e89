#pragma once

#include <span>

#include "core/fail.hpp"
#include "verify/accuracy.hpp"
#include "verify/scalars.hpp"

namespace weft {

inline Errors errors_of(const Values& got, const Values& reference) {
  if (got.size() != reference.size())
    fail<UsageError>("Cannot compare {} values with a reference of {}.", got.size(), reference.size());
  ErrorSums sums;
  for (std::size_t i = 0; i < got.size(); ++i) sums.add(got[i], reference[i]);
  return sums.relative();
}

/// Values as they lie in an array of that element, and back.
inline std::vector<std::byte> encode(const Values& values, Element element) {
  std::vector<std::byte> bytes(values.size() * bytes_of(element));
  for (Index i = 0; i < std::ssize(values); ++i) store_element(bytes.data(), element, i, values[i]);
  return bytes;
}

inline Values decode(std::span<const std::byte> bytes, Element element) {
  Values values(bytes.size() / bytes_of(element));
  for (Index i = 0; i < std::ssize(values); ++i) values[i] = load_element(bytes.data(), element, i);
  return values;
}

}  // namespace weft
