#include "core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/number_text.hpp"

namespace weft {
namespace {

using Name = std::string_view;

std::string trimmed_lower_case(std::string_view text) {
  constexpr Name kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpaces)));
  std::string result(text.substr(0, text.find_last_not_of(kSpaces) + 1));
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

template <class Number>
std::vector<Number> parse_list(std::string_view text, std::string_view separators, std::string_view what) {
  std::vector<Number> numbers;
  for (const std::string& field : lower_case_fields(text, separators)) {
    const std::optional<Number> number = read_number<Number>(field);
    if (!number) fail<UsageError>("Cannot read '{}' as {}.", text, what);
    numbers.push_back(*number);
  }
  return numbers;
}

// 0 for an unknown unit.
double bytes_in_unit(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t power = Name("kmgtp").find(unit.front());
  const Name rest = unit.substr(1);
  if (power == Name::npos || !(rest.empty() || rest == "i" || rest == "ib" || rest == "b")) return 0;
  return std::pow(rest == "b" ? 1000.0 : 1024.0, static_cast<double>(power + 1));
}

}  // namespace

std::string without_byte_order_mark(std::string first_line) {
  constexpr Name kMark = "\xEF\xBB\xBF";
  if (first_line.starts_with(kMark)) first_line.erase(0, kMark.size());
  return first_line;
}

std::vector<std::string> lower_case_fields(std::string_view text, std::string_view separators) {
  std::vector<std::string> fields;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.size(), text.find_first_of(separators, start));
    fields.push_back(trimmed_lower_case(text.substr(start, end - start)));
    start = end + 1;
  }
  return fields;
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_shape(const Shape& shape) { return fmt::format("{}", fmt::join(shape, "x")); }

std::string format_kinds(const std::vector<Kind>& kinds) {
  if (kinds.empty()) return {};
  const Kind others = kinds.back() == Kind::r2c ? Kind::c2c : kinds.back();
  if (std::all_of(kinds.begin(), kinds.end() - 1, [&](Kind kind) { return kind == others; })) {
    return std::string(name_of(kinds.back()));
  }
  std::vector<Name> names(kinds.size());
  std::ranges::transform(kinds, names.begin(), [](Kind kind) { return name_of(kind); });
  return fmt::format("{}", fmt::join(names, ","));
}

std::string format_bytes(Bytes bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr auto kUnits = std::to_array<Name>({"KiB", "MiB", "GiB", "TiB", "PiB"});
  double count = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; count >= 1024 && unit + 1 < kUnits.size(); ++unit) count /= 1024;
  return fmt::format("{:.{}f} {}", count, count == std::floor(count) ? 0 : 1, kUnits[unit]);
}

std::string describe(const Transform& transform) {
  return fmt::format(
      "{} {} {}{}", format_shape(transform.shape), format_kinds(transform.kinds),
      name_of(real_of(transform.element)),
      transform.modes.empty() ? "" : fmt::format(" ({} modes)", format_shape(transform.modes)));
}

std::size_t parse_choice(std::string_view text, const Names& names) {
  const auto found = std::ranges::find(names.values, trimmed_lower_case(text));
  if (found == names.values.end())
    fail<UsageError>("Unknown {} '{}'. Choose from: {}.", names.what, text, fmt::join(names.values, ", "));
  return static_cast<std::size_t>(found - names.values.begin());
}

std::vector<Kind> parse_kinds(std::string_view text) {
  std::vector<Kind> kinds;
  for (const std::string& field : lower_case_fields(text, ",")) kinds.push_back(parse_name<Kind>(field));
  return kinds;
}

Element parse_precision(std::string_view text) {
  return static_cast<Element>(parse_choice(text, {"precision", {"f32", "f64"}}));
}

Shape parse_shape(std::string_view text) {
  return parse_list<Index>(text, "xX,", "extents. Write whole numbers with x between them, as in 4x2");
}

std::vector<int> parse_axes(std::string_view text) {
  return parse_list<int>(text, ",", "axes. Write their numbers with commas between them, as in 0,1");
}

Bytes parse_bytes(std::string_view text) {
  const std::string plain = trimmed_lower_case(text);
  double count = 0;
  const auto [unit, problem] = std::from_chars(plain.data(), plain.data() + plain.size(), count);
  const double bytes = count * bytes_in_unit(trimmed_lower_case(unit));
  const bool in_range = bytes >= 1 && bytes < 0x1p62;  // false for NaN
  if (problem != std::errc() || !in_range) {
    fail<UsageError>("Cannot read '{}' as a size. Write a positive number and a unit, as in 20GiB or 1.5GB.",
                     text);
  }
  return static_cast<Bytes>(bytes);
}

}  // namespace weft
