#pragma once

#include <array>
#include <string_view>
#include <vector>
#include <weftfft/filtering.hpp>

// A formula as a tree. docs/formulas.md has the grammar.
namespace weft {

inline constexpr std::size_t kLongestFormula = 1000;
inline constexpr int kDeepestNesting = 32;
/// They are arguments of a kernel, for which OpenCL promises only 1 KiB.
inline constexpr std::size_t kMostParameters = 32;

enum class Operation {
  number,
  imaginary_unit,
  parameter,
  /// An element of an array.
  read,
  index,
  frequency,
  wavenumber,
  /// The squared lengths of the vectors of all frequencies, and of all wavenumbers.
  squared_frequency,
  squared_wavenumber,
  negate,
  add,
  subtract,
  multiply,
  divide,
  /// To an exponent that is written as a small whole number.
  whole_power,
  power,
  /// The operands are the two sides of a comparison, the value where it holds, and the value elsewhere.
  choose,
  abs,
  squared_abs,
  conj,
  re,
  im,
  exp,
  sqrt,
  log,
  sin,
  cos,
  tanh,
  sinc,
  min,
  max,
};

struct Node {
  Operation operation = Operation::number;
  /// Positions of earlier nodes.
  std::array<std::size_t, 4> operands{};
  /// For a choice: "<", "<=" or "==".
  std::string_view comparison{};
  long double number = 0;
  /// An axis, a position among the reads or in the order of the parameters' names, or a whole power's
  /// exponent.
  int index = 0;
  bool is_complex = false;
};

/// The nodes in an order in which they can be computed. For a filter, the last is the formula's value.
using Expression = std::vector<Node>;

/// Throws UsageError unless the parameter's value is finite in that precision.
void check_value(std::string_view parameter, double value, Element precision);

/// For a filter with these kinds and that precision. Throws UsageError, which points at the fault.
Expression parse_formula(const Formula& formula, const std::vector<Kind>& kinds, Element precision);

}  // namespace weft
