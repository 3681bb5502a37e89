#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// Letters, digits and underscores, with no digit first.
bool is_name(std::string_view text);

/// Any text, made fit to quote in a message of one line: a byte that is not printable ASCII becomes one that
/// is.
std::string printable(std::string_view text);

/// Reads a formula's symbols, names and numbers in turn, and skips the white space between them.
class FormulaText {
 public:
  explicit FormulaText(std::string_view text);

  /// Where the next of them starts.
  [[nodiscard]] std::size_t place() const { return place_; }
  [[nodiscard]] bool at_end() const { return place_ == text_.size(); }

  /// These move on only if they find what they ask for.
  bool take(std::string_view symbol);
  std::optional<std::string_view> take_name();
  std::optional<double> take_number();
  void expect(std::string_view symbol);

  /// Throws UsageError, which shows the text around the place with a mark under it.
  [[noreturn]] void refuse(std::size_t place, std::string_view fault) const;

 private:
  void advance(std::size_t count);

  std::string_view text_;
  std::size_t place_ = 0;
};

}  // namespace weft
