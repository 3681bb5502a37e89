#pragma once

#include "local/codegen/number.hpp"
#include "local/formula/expression.hpp"

namespace weft::codegen {

/// What a formula's names stand for at one element. A list that the formula does not use may be empty.
struct FormulaInputs {
  /// These three have one for each axis. The first two are 0 along a batch axis.
  std::vector<Real> frequencies{};
  std::vector<Real> wavenumbers{};
  std::vector<Real> indices{};
  std::vector<Real> parameters{};
  std::vector<Complex> reads{};
};

/// Records the formula node by node, and gives each one's value. None of its text reaches the kernel.
std::vector<Complex> evaluate_all(Code& code, const Expression& formula, const FormulaInputs& inputs);

/// One node's value, for a kernel that has many copies of the formula. A large one becomes a function.
Complex evaluate(Code& code, const Expression& formula, std::size_t node, const FormulaInputs& inputs);

Real quotient(Code& code, const Real& a, const Real& b);

}  // namespace weft::codegen
