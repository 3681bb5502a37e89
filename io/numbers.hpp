#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <weftfft/types.hpp>

#include "io/hdf5.hpp"

// How numbers are stored in files, and how they become elements.
namespace weft {

/// The names of a complex number's two members, the real part first.
using PartNames = std::array<std::string, 2>;

struct NumberType {
  /// f64 where f32 would lose digits: for floats of 64 bits or more, and integers of 32 bits or more.
  Element precision = f32;
  /// Nothing for real numbers.
  std::optional<PartNames> parts{};

  [[nodiscard]] bool is_complex() const { return parts.has_value(); }
};

/// An element as h5py stores it.
NumberType number_type_of(Element element);
/// Nothing when the HDF5 type is neither a real nor a complex number.
std::optional<NumberType> number_type_of(const hdf5::Handle& type);

/// The HDF5 type of such numbers in memory.
hdf5::Handle native_type(const NumberType& numbers);

/// Throws UsageError, with the dataset's `name`, if its numbers are complex and `element` is not.
void check_fit(const NumberType& numbers, Element element, std::string_view name);

/// What a type that is no number holds, in the plural: "strings".
std::string describe_values(const hdf5::Handle& type);

/// Turns the real numbers in the first half of `bytes` into complex ones that fill it.
void widen_to_complex(std::span<std::byte> bytes, Element precision);
/// Turns the unsigned 16-bit integers in the first half of `bytes` into floats that fill it.
void widen_counts(std::span<std::byte> bytes);
/// Gathers the real parts of complex numbers in the first half of `bytes`.
void keep_real_parts(std::span<std::byte> bytes, Element precision);

}  // namespace weft
