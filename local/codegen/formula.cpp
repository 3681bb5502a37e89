#include "local/codegen/formula.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace weft::codegen {
namespace {

class Evaluation {
 public:
  Evaluation(Code& code, const Expression& formula, const FormulaInputs& inputs)
      : code_(code), formula_(formula), inputs_(inputs) {}

  std::vector<Complex> values() {
    for (const Node& node : formula_) values_.push_back(value_of(node));
    return std::move(values_);
  }

 private:
  [[nodiscard]] Real call(std::string_view function, const auto&... arguments) const {
    return Real::define(code_, fmt::format("{}({})", function, fmt::join({arguments.text(code_)...}, ", ")));
  }

  [[nodiscard]] Bool compare(const Real& x, std::string_view symbol, const Real& y) const {
    return {code_, fmt::format("({} {} {})", x.text(code_), symbol, y.text(code_))};
  }

  static Real sum_of_squares(const std::vector<Real>& parts) {
    Real sum;
    for (const Real& part : parts) sum = sum + part * part;
    return sum;
  }

  // Without the signs, a value and its conjugate share the result.
  [[nodiscard]] Real abs(const Complex& z) const {
    const Real re = z.re.unsigned_part();
    return z.im.known() == 0 ? call("fabs", re) : call("hypot", re, z.im.unsigned_part());
  }

  [[nodiscard]] Complex divide(const Complex& z, const Real& x) const {
    const Real re = quotient(code_, z.re, x);
    return {re, z.im.known() == 0 ? z.im : quotient(code_, z.im, x)};
  }

  // The divisor's size goes out first, as its square may be out of range.
  [[nodiscard]] Complex divide(const Complex& z, const Complex& w) const {
    if (w.im.known() == 0) return divide(z, w.re);
    const Real size = call("hypot", w.re, w.im);
    return divide(z * conj(divide(w, size)), size);
  }

  [[nodiscard]] Complex whole_power(const Node& node) const {
    Complex square = values_[node.operands[0]];
    Complex power{1};
    for (int rest = std::abs(node.index); rest > 0; rest /= 2) {
      if (rest % 2 == 1) power = power * square;
      if (rest > 1) square = square * square;
    }
    return node.index < 0 ? divide({1}, power) : power;
  }

  // In half turns, an angle needs no long reduction, whose code would stand beside every point of a
  // butterfly.
  [[nodiscard]] Real sin(const Real& x) const {
    return call("sinpi", x * std::numbers::inv_pi_v<long double>);
  }
  [[nodiscard]] Real cos(const Real& x) const {
    return call("cospi", x * std::numbers::inv_pi_v<long double>);
  }

  [[nodiscard]] Complex exp(const Complex& z) const {
    const Real size = z.re.known() == 0 ? Real(1) : call("exp", z.re);
    if (z.im.known() == 0) return {size};
    return Complex{cos(z.im), sin(z.im)} * size;
  }

  [[nodiscard]] Real sinc(const Real& x) const {
    const Real sine = call("sinpi", x);
    const Real ratio = quotient(code_, sine, x * std::numbers::pi_v<long double>);
    return select(compare(x, "==", 0), Real(1), ratio);
  }

  [[nodiscard]] Complex value_of(const Node& node) const {
    const auto operand = [&](int i) { return values_.empty() ? Complex{} : values_[node.operands.at(i)]; };
    const Complex a = operand(0);
    const Complex b = operand(1);
    switch (node.operation) {
      case Operation::number: return {node.number};
      case Operation::imaginary_unit: return {0, 1};
      case Operation::parameter: return {inputs_.parameters.at(node.index)};
      case Operation::frequency: return {inputs_.frequencies.at(node.index)};
      case Operation::wavenumber: return {inputs_.wavenumbers.at(node.index)};
      case Operation::index: return {inputs_.indices.at(node.index)};
      case Operation::read: return inputs_.reads.at(node.index);
      case Operation::squared_frequency: return {sum_of_squares(inputs_.frequencies)};
      case Operation::squared_wavenumber: return {sum_of_squares(inputs_.wavenumbers)};
      case Operation::negate: return -a;
      case Operation::add: return a + b;
      case Operation::subtract: return a - b;
      case Operation::multiply: return a * b;
      case Operation::divide: return divide(a, b);
      case Operation::whole_power: return whole_power(node);
      case Operation::power: return {call("pow", a.re, b.re)};
      case Operation::choose: return select(compare(a.re, node.comparison, b.re), operand(2), operand(3));
      case Operation::abs: return {abs(a)};
      case Operation::squared_abs: return {sum_of_squares({a.re, a.im})};
      case Operation::conj: return conj(a);
      case Operation::re: return {a.re};
      case Operation::im: return {a.im};
      case Operation::exp: return exp(a);
      case Operation::sqrt: return {call("sqrt", a.re)};
      case Operation::log: return {call("log", a.re)};
      case Operation::sin: return {sin(a.re)};
      case Operation::cos: return {cos(a.re)};
      case Operation::tanh: return {call("tanh", a.re)};
      case Operation::sinc: return {sinc(a.re)};
      case Operation::min: return {call("fmin", a.re, b.re)};
      case Operation::max: return {call("fmax", a.re, b.re)};
    }
    return {};
  }

  Code& code_;
  const Expression& formula_;
  const FormulaInputs& inputs_;
  std::vector<Complex> values_;
};

// Roughly, in the code that it takes.
int size_of(const Node& node) {
  switch (node.operation) {
    case Operation::power: return 40;
    case Operation::exp:
    case Operation::log:
    case Operation::sin:
    case Operation::cos:
    case Operation::tanh:
    case Operation::sinc: return 10;
    case Operation::divide:
    case Operation::whole_power:
    case Operation::abs:
    case Operation::sqrt: return 4;
    case Operation::choose: return 2;
    default: return 1;
  }
}

// A formula stands beside every point of a butterfly. Dozens of copies of a large one take minutes to
// compile.
bool is_large(const Expression& formula) {
  constexpr int kLargestInlined = 100;
  return std::transform_reduce(formula.begin(), formula.end(), 0, std::plus(), size_of) > kLargestInlined;
}

Complex call_as_function(Code& code, const Expression& formula, std::size_t node, FormulaInputs inputs) {
  Code body(code.precision(), code.largest_narrow_index());
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  const auto pass_on = [&](Real& input) {
    const std::string name = fmt::format("input{}", arguments.size());
    parameters.push_back(fmt::format("{} {}", code.real_type(), name));
    arguments.push_back(input.text(code));
    input = Real(body, name);
  };
  for (std::vector<Real>* group :
       {&inputs.frequencies, &inputs.wavenumbers, &inputs.indices, &inputs.parameters})
    std::ranges::for_each(*group, pass_on);
  for (Complex& read : inputs.reads) {
    pass_on(read.re);
    if (read.im.known() != 0) pass_on(read.im);
  }
  const Complex result = evaluate_all(body, formula, inputs).at(node);
  const std::string_view type = code.complex_type();
  body.statement(fmt::format("return make_{}({}, {});", type, result.re.text(body), result.im.text(body)));
  const std::string function =
      code.function(type, fmt::format("({}) {{\n{}}}\n", fmt::join(parameters, ", "), body.text()));
  const std::string value =
      Code::name(code.define(type, fmt::format("{}({})", function, fmt::join(arguments, ", "))));
  return {Real(code, value + ".x"), formula[node].is_complex ? Real(code, value + ".y") : Real()};
}

// The parser leaves nodes that nothing uses, such as the root under a square. They become zeros.
Expression pruned(Expression formula, std::size_t result) {
  std::vector<bool> is_used(formula.size());
  is_used.at(result) = true;
  for (std::size_t node = formula.size(); node-- > 0;) {
    if (!is_used[node]) formula[node] = {};
    for (const std::size_t operand : formula[node].operands) is_used[operand] = true;
  }
  return formula;
}

}  // namespace

std::vector<Complex> evaluate_all(Code& code, const Expression& formula, const FormulaInputs& inputs) {
  return Evaluation(code, formula, inputs).values();
}

Complex evaluate(Code& code, const Expression& formula, std::size_t node, const FormulaInputs& inputs) {
  const Expression used = pruned(formula, node);
  if (is_large(used)) return call_as_function(code, used, node, inputs);
  return evaluate_all(code, used, inputs).at(node);
}

Real quotient(Code& code, const Real& a, const Real& b) {
  if (const auto divisor = b.known(); divisor && *divisor != 0) {
    if (const auto dividend = a.known()) return *dividend / *divisor;
    // Only a power of two has an exact reciprocal.
    int exponent = 0;
    if (std::abs(std::frexp(*divisor, &exponent)) == 0.5L && std::abs(exponent) < 100)
      return a * (1 / *divisor);
  }
  return Real::define(code, fmt::format("{} / {}", a.text(code), b.text(code)));
}

}  // namespace weft::codegen
