#pragma once

#include <functional>
#include <optional>
#include <string>
#include <weftfft/formulas.hpp>

#include "local/formula/expression.hpp"
#include "local/formula/formula_text.hpp"

namespace weft {

/// The axis of a name such as "f2", if it starts with that letter.
std::optional<int> axis_named(std::string_view name, char letter);

/// Whether every formula knows the name.
bool is_reserved(std::string_view name);

/// Throws UsageError unless a formula can use the name for something of the caller's, such as a "parameter".
void check_name(std::string_view what, std::string_view name, bool is_taken);

/// Recursive descent through the sums of a formula. Each rule returns the position of the node that holds its
/// value. The arguments must outlive it.
class Parser {
 public:
  /// What a formula may name beside its parameters.
  struct Scope {
    /// For the frequencies. Without kinds, there are none.
    std::vector<Kind> kinds{};
    /// Gives the node for a name that it knows. It is called just after that name has been read.
    std::function<std::optional<std::size_t>(std::string_view name, std::size_t place)> look_up{};
    /// Ends the message for an unknown name.
    std::string others{};
  };

  /// Throws UsageError past the limits of size, and for a bad parameter.
  Parser(std::string_view text, const Parameters& parameters, Element precision, Scope scope);

  std::size_t sum();
  /// `user` is what cannot take a complex value.
  std::size_t real_sum(std::string_view user);
  std::size_t add(const Node& node);
  /// For `f` and `f0`, or `k` and `k0`, in a spectrum. `length` is the node for the squared length.
  std::optional<std::size_t> spectral(std::string_view name, std::size_t place, char letter,
                                      Operation component, Operation length);

  [[nodiscard]] FormulaText& text() { return text_; }
  [[nodiscard]] const Expression& nodes() const { return nodes_; }

 private:
  std::size_t combine(Operation operation, std::size_t a, std::size_t b);
  std::size_t product();
  std::size_t factor();
  std::size_t negated(std::size_t value);
  std::size_t power();
  std::size_t whole_power(std::size_t base, int exponent);
  std::size_t atom();
  std::size_t variable(std::string_view name, std::size_t place);
  std::size_t call(std::string_view name);
  std::size_t choice();

  FormulaText text_;
  const Parameters& parameters_;
  Element precision_;
  Scope scope_;
  Expression nodes_;
  int depth_ = 0;
};

}  // namespace weft
