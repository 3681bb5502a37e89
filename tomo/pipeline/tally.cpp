#include "tomo/pipeline/tally.hpp"

#include <fmt/ranges.h>

#include <sstream>

#include "core/fail.hpp"
#include "core/number_text.hpp"

namespace weft::tomo {
namespace {

[[noreturn]] void refuse(std::string_view name) {
  fail<UsageError>(
      "The record of the unfinished output is damaged at '{}'. Leave out --resume to start anew.", name);
}

template <class Number>
std::vector<Number> numbers_in(const Entries& entries, std::string_view name,
                               std::optional<std::size_t> count) {
  const auto entry = entries.find(name);
  if (entry == entries.end()) refuse(name);
  std::vector<Number> numbers;
  std::istringstream words(entry->second);
  for (std::string word; words >> word;) {
    const std::optional<Number> number = read_number<Number>(word);
    if (!number) refuse(name);
    numbers.push_back(*number);
  }
  if (numbers.size() != count.value_or(numbers.size())) refuse(name);
  return numbers;
}

}  // namespace

Index count_in(const Entries& entries, std::string_view name) {
  const Index count = numbers_in<Index>(entries, name, 1).front();
  if (count < 0) refuse(name);
  return count;
}

Entries entries_of(const Tally& tally) {
  return {{std::string(kSlicesEntry), std::to_string(tally.slices)},
          {"bad_pixels", std::to_string(tally.repairs.bad_pixels)},
          {"zingers", std::to_string(tally.repairs.zingers)},
          {"unlit_rows", fmt::format("{}", fmt::join(tally.repairs.unlit_rows, " "))},
          {"range", fmt::format("{} {}", tally.values.range.low, tally.values.range.high)},
          {"clipped", std::to_string(tally.values.clipped)},
          {"block_rows", std::to_string(tally.block_rows)},
          {"residual", fmt::format("{}", tally.residual)}};
}

Tally tally_in(const Entries& entries) {
  const std::vector<double> range = numbers_in<double>(entries, "range", 2);
  return {.slices = count_in(entries, kSlicesEntry),
          .repairs = {count_in(entries, "bad_pixels"), count_in(entries, "zingers"),
                      numbers_in<Index>(entries, "unlit_rows", {})},
          .values = {{range[0], range[1]}, count_in(entries, "clipped")},
          .block_rows = count_in(entries, "block_rows"),
          .residual = numbers_in<double>(entries, "residual", 1).front()};
}

}  // namespace weft::tomo
