#pragma once

#include <complex>
#include <cstddef>
#include <weftfft/types.hpp>

#include "core/element.hpp"

// One element of an array whose type is known only at run time.
namespace weft {

inline std::complex<long double> load_element(const std::byte* array, Element element, Index index) {
  const auto part = [&](Index i) -> double {
    return is_double(element) ? reinterpret_cast<const double*>(array)[i]
                              : reinterpret_cast<const float*>(array)[i];
  };
  return {part(is_complex(element) ? 2 * index : index), is_complex(element) ? part(2 * index + 1) : 0};
}

inline void store_element(std::byte* array, Element element, Index index, std::complex<long double> value) {
  const auto store = [&]<class Real>(Real* parts) {
    parts[is_complex(element) ? 2 * index : index] = static_cast<Real>(value.real());
    if (is_complex(element)) parts[2 * index + 1] = static_cast<Real>(value.imag());
  };
  is_double(element) ? store(reinterpret_cast<double*>(array)) : store(reinterpret_cast<float*>(array));
}

/// The bits of a significand.
constexpr int digits_of(Element element) { return is_double(element) ? 53 : 24; }

}  // namespace weft
