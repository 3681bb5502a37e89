#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>
#include <weftfft/types.hpp>

namespace weft::codegen {

/// The body of a kernel, as statements that values record when they are combined. Each variable is set once.
class Code {
 public:
  Code(Element precision, Index largest_narrow_index);
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  /// The number of a variable that holds a pure expression. It is an earlier one, if that is still in scope.
  int define(std::string_view type, const std::string& expression);
  /// Always a new variable, for an expression that reads memory which may change.
  int define_afresh(std::string_view type, const std::string& expression);
  /// A number for a variable that the caller declares.
  int reserve() { return variables_++; }
  static std::string name(int variable);

  void statement(const std::string& text);
  /// `header { body }`. What the body defines is not visible afterwards.
  void scope(const std::string& header, const std::function<void()>& body);

  /// Puts a function before the kernel, once, and gives its name. `text` is its parameters and its body.
  std::string function(std::string_view type, const std::string& text);
  /// Puts any text before the kernel, once.
  void include(const std::string& text);

  [[nodiscard]] Element precision() const { return precision_; }
  /// The dialect's name for the real or complex type of this precision.
  [[nodiscard]] std::string_view real_type() const;
  [[nodiscard]] std::string_view complex_type() const;
  [[nodiscard]] std::string_view type_of(bool is_complex) const {
    return is_complex ? complex_type() : real_type();
  }
  [[nodiscard]] Index largest_narrow_index() const { return largest_narrow_index_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& functions() const { return functions_; }

 private:
  Element precision_;
  Index largest_narrow_index_;
  int variables_ = 0;
  std::vector<std::unordered_map<std::string, int>> scopes_{1};
  std::string text_;
  std::string functions_;
};

}  // namespace weft::codegen
