#include "local/formula/formula_text.hpp"

#include <algorithm>
#include <charconv>

#include "core/fail.hpp"

namespace weft {
namespace {

// Unlike <cctype>'s, these are the same in every locale.
bool is_digit(char c) { return '0' <= c && c <= '9'; }
bool is_space(char c) { return c == ' ' || ('\t' <= c && c <= '\r'); }
bool is_letter(char c) { return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') || c == '_'; }

std::size_t name_length(std::string_view text) {
  if (text.empty() || !is_letter(text.front())) return 0;
  return std::ranges::find_if_not(text, [](char c) { return is_letter(c) || is_digit(c); }) - text.begin();
}

}  // namespace

bool is_name(std::string_view text) { return !text.empty() && name_length(text) == text.size(); }

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(shown, is_space, ' ');
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

FormulaText::FormulaText(std::string_view text) : text_(text) { advance(0); }

void FormulaText::advance(std::size_t count) {
  place_ += count;
  while (!at_end() && is_space(text_[place_])) ++place_;
}

bool FormulaText::take(std::string_view symbol) {
  if (!text_.substr(place_).starts_with(symbol)) return false;
  advance(symbol.size());
  return true;
}

void FormulaText::expect(std::string_view symbol) {
  if (!take(symbol)) refuse(place_, fmt::format("expected '{}'", symbol));
}

std::optional<std::string_view> FormulaText::take_name() {
  const std::string_view name = text_.substr(place_, name_length(text_.substr(place_)));
  if (name.empty()) return {};
  advance(name.size());
  return name;
}

std::optional<double> FormulaText::take_number() {
  if (at_end() || !(is_digit(text_[place_]) || text_[place_] == '.')) return {};
  const char* first = &text_[place_];
  double number = 0;
  const auto [end, error] = std::from_chars(first, first + (text_.size() - place_), number);
  if (error == std::errc::result_out_of_range) refuse(place_, "this number is beyond the range of f64");
  if (error != std::errc()) return {};
  advance(end - first);
  return number;
}

void FormulaText::refuse(std::size_t place, std::string_view fault) const {
  constexpr std::size_t kAround = 40;
  const std::size_t first = place - std::min(place, kAround);
  fail<UsageError>("In the formula, at character {}: {}.\n  {}\n  {:>{}}", place + 1, fault,
                   printable(text_.substr(first, 2 * kAround)), '^', place - first + 1);
}

}  // namespace weft
