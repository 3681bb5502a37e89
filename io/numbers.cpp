#include "io/numbers.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "core/element.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

using hdf5::check;
using hdf5::Handle;

constexpr auto kPartSpellings = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"r", "i"}, {"re", "im"}, {"real", "imag"}});

// h5py stores booleans as an enumeration, which HDF5 converts like the integer beneath it.
std::optional<Element> precision_of_real(const Handle& type) {
  const H5T_class_t type_class = H5Tget_class(type.id());
  const std::size_t bytes = H5Tget_size(type.id());
  if (type_class == H5T_FLOAT) return bytes > 4 ? f64 : f32;
  if (type_class == H5T_INTEGER || type_class == H5T_ENUM) return bytes > 2 ? f64 : f32;
  return {};
}

std::string member_name(const Handle& type, unsigned member) {
  const std::unique_ptr<char, decltype(&H5free_memory)> name(H5Tget_member_name(type.id(), member),
                                                             H5free_memory);
  if (!name) hdf5::fail_with_last_cause();
  return name.get();
}

bool are_real_then_imaginary(const PartNames& names) {
  const auto spells = [](std::string_view name, std::string_view word) {
    return std::ranges::equal(name, word, {}, [](unsigned char letter) { return std::tolower(letter); });
  };
  return std::ranges::any_of(kPartSpellings, [&](const auto& spelling) {
    return spells(names[0], spelling.first) && spells(names[1], spelling.second);
  });
}

std::optional<NumberType> complex_type_of(const Handle& compound) {
  if (check(H5Tget_nmembers(compound.id())) != 2) return {};
  const auto first = precision_of_real(Handle(H5Tget_member_type(compound.id(), 0)));
  const auto second = precision_of_real(Handle(H5Tget_member_type(compound.id(), 1)));
  PartNames names{member_name(compound, 0), member_name(compound, 1)};
  if (!are_real_then_imaginary(names)) std::swap(names[0], names[1]);
  if (!first || !second || !are_real_then_imaginary(names)) return {};
  return NumberType{.precision = *first == f64 ? f64 : *second, .parts = names};
}

template <std::size_t kPartBytes>
void spread_parts(std::span<std::byte> bytes) {
  for (std::size_t end = bytes.size() / 2; end > 0; end -= kPartBytes) {
    const std::size_t from = end - kPartBytes;
    std::memmove(&bytes[2 * from], &bytes[from], kPartBytes);
    std::memset(&bytes[2 * from + kPartBytes], 0, kPartBytes);
  }
}

template <std::size_t kPartBytes>
void gather_parts(std::span<std::byte> bytes) {
  for (std::size_t to = 0; to < bytes.size() / 2; to += kPartBytes) {
    std::memmove(&bytes[to], &bytes[2 * to], kPartBytes);
  }
}

}  // namespace

NumberType number_type_of(Element element) {
  if (!is_complex(element)) return {.precision = element};
  return {.precision = real_of(element), .parts = PartNames{"r", "i"}};
}

std::optional<NumberType> number_type_of(const Handle& type) {
  if (H5Tget_class(type.id()) == H5T_COMPOUND) return complex_type_of(type);
  if (const auto precision = precision_of_real(type)) return NumberType{.precision = *precision};
  return {};
}

Handle native_type(const NumberType& numbers) {
  const hid_t real = numbers.precision == f64 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT;
  if (!numbers.parts) return Handle(H5Tcopy(real));

  // HDF5 matches members by name, and would leave those that it does not find as they were.
  const auto part_bytes = static_cast<std::size_t>(bytes_of(numbers.precision));
  Handle type(H5Tcreate(H5T_COMPOUND, 2 * part_bytes));
  check(H5Tinsert(type.id(), numbers.parts->front().c_str(), 0, real));
  check(H5Tinsert(type.id(), numbers.parts->back().c_str(), part_bytes, real));
  return type;
}

void check_fit(const NumberType& numbers, Element element, std::string_view name) {
  if (numbers.is_complex() && !is_complex(element))
    fail<UsageError>("{} holds complex numbers, which do not fit {}.", name, name_of(element));
}

std::string describe_values(const Handle& type) {
  switch (H5Tget_class(type.id())) {
    case H5T_STRING: return "strings";
    case H5T_COMPOUND:
      return "records (complex numbers have two members: r and i, re and im, or real and imag)";
    case H5T_ARRAY: return "small arrays";
    case H5T_VLEN: return "sequences of varying length";
    case H5T_REFERENCE: return "references";
    default: return "raw bits";
  }
}

void widen_to_complex(std::span<std::byte> bytes, Element precision) {
  precision == f64 ? spread_parts<sizeof(double)>(bytes) : spread_parts<sizeof(float)>(bytes);
}

void widen_counts(std::span<std::byte> bytes) {
  const std::span values(reinterpret_cast<float*>(bytes.data()), bytes.size() / sizeof(float));
  std::array<std::uint16_t, 4096> counts{};
  for (std::size_t end = values.size(); end > 0;) {
    const std::size_t size = std::min(end, counts.size());
    end -= size;
    std::memcpy(counts.data(), &bytes[end * sizeof(counts[0])], size * sizeof(counts[0]));
    std::copy_n(counts.begin(), size, &values[end]);
  }
}

void keep_real_parts(std::span<std::byte> bytes, Element precision) {
  precision == f64 ? gather_parts<sizeof(double)>(bytes) : gather_parts<sizeof(float)>(bytes);
}

}  // namespace weft
