#include "local/formula/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <ranges>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

constexpr int kLargestWholePower = 64;

struct Function {
  std::string_view name;
  Operation operation;
  int arguments;
  enum class Domain { real, complex_to_real, complex } domain;
};

constexpr auto kFunctions = std::to_array<Function>({
    {"abs", Operation::abs, 1, Function::Domain::complex_to_real},
    {"conj", Operation::conj, 1, Function::Domain::complex},
    {"cos", Operation::cos, 1, Function::Domain::real},
    {"exp", Operation::exp, 1, Function::Domain::complex},
    {"im", Operation::im, 1, Function::Domain::complex_to_real},
    {"log", Operation::log, 1, Function::Domain::real},
    {"max", Operation::max, 2, Function::Domain::real},
    {"min", Operation::min, 2, Function::Domain::real},
    {"re", Operation::re, 1, Function::Domain::complex_to_real},
    {"sin", Operation::sin, 1, Function::Domain::real},
    {"sinc", Operation::sinc, 1, Function::Domain::real},
    {"sqrt", Operation::sqrt, 1, Function::Domain::real},
    {"tanh", Operation::tanh, 1, Function::Domain::real},
});

// A symbol comes before those that it starts with.
constexpr auto kComparisons = std::to_array<std::string_view>({"<=", ">=", "<", ">", "==", "!="});

const Function* function_named(std::string_view name) {
  const auto* const found = std::ranges::find(kFunctions, name, &Function::name);
  return found == kFunctions.end() ? nullptr : found;
}

bool is_finite(double value, Element precision) {
  return is_double(precision) ? std::isfinite(value) : std::abs(value) <= std::numeric_limits<float>::max();
}

}  // namespace

std::optional<int> axis_named(std::string_view name, char letter) {
  if (name.size() != 2 || name[0] != letter || name[1] < '0' || name[1] > '9') return {};
  return name[1] - '0';
}

bool is_reserved(std::string_view name) {
  return name == "f" || name == "i" || name == "pi" || name == "if" || axis_named(name, 'f') ||
         function_named(name) != nullptr;
}

void check_name(std::string_view what, std::string_view name, bool is_taken) {
  if (!is_name(name)) {
    fail<UsageError>("The {} '{}' needs a name of letters, digits and underscores, with no digit first.",
                     what, printable(name));
  }
  if (is_taken) fail<UsageError>("The {} '{}' has a name that formulas use already.", what, name);
}

void check_value(std::string_view parameter, double value, Element precision) {
  if (!is_finite(value, precision))
    fail<UsageError>("The parameter '{}' is {}, and must be a finite {}.", parameter, value,
                     name_of(precision));
}

Parser::Parser(std::string_view text, const Parameters& parameters, Element precision, Scope scope)
    : text_(text), parameters_(parameters), precision_(precision), scope_(std::move(scope)) {
  if (text.size() > kLongestFormula) {
    fail<UsageError>("The formula has {} characters, and the limit is {}. Keep a part of it in an array.",
                     text.size(), kLongestFormula);
  }
  if (parameters.size() > kMostParameters)
    fail<UsageError>("The formula has {} parameters, and the limit is {}.", parameters.size(),
                     kMostParameters);
  for (const auto& [name, value] : parameters) {
    check_name("parameter", name, is_reserved(name));
    check_value(name, value, precision);
  }
}

std::size_t Parser::add(const Node& node) {
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

std::size_t Parser::combine(Operation operation, std::size_t a, std::size_t b) {
  return add({.operation = operation,
              .operands = {a, b},
              .is_complex = nodes_[a].is_complex || nodes_[b].is_complex});
}

std::size_t Parser::sum() {
  for (std::size_t left = product();;) {
    const bool adds = text_.take("+");
    if (!adds && !text_.take("-")) return left;
    left = combine(adds ? Operation::add : Operation::subtract, left, product());
  }
}

std::size_t Parser::product() {
  for (std::size_t left = factor();;) {
    const bool multiplies = text_.take("*");
    if (!multiplies && !text_.take("/")) return left;
    left = combine(multiplies ? Operation::multiply : Operation::divide, left, factor());
  }
}

// Every recursion passes through here.
std::size_t Parser::factor() {
  if (++depth_ > kDeepestNesting)
    text_.refuse(text_.place(), fmt::format("this is nested more than {} deep", kDeepestNesting));
  const std::size_t value = text_.take("-") ? negated(factor()) : (text_.take("+") ? factor() : power());
  --depth_;
  return value;
}

std::size_t Parser::negated(std::size_t value) {
  if (nodes_[value].operation != Operation::number) return combine(Operation::negate, value, value);
  return add({.number = -nodes_[value].number});
}

std::size_t Parser::power() {
  const std::size_t base = atom();
  const std::size_t place = text_.place();
  if (!text_.take("^")) return base;
  const std::size_t exponent = factor();
  const long double number = nodes_[exponent].number;
  if (nodes_[exponent].operation == Operation::number && number == std::trunc(number) &&
      std::abs(number) <= kLargestWholePower)
    return whole_power(base, static_cast<int>(number));
  if (nodes_[base].is_complex || nodes_[exponent].is_complex) {
    text_.refuse(place, fmt::format("a power with a complex value needs a whole number from -{0} to {0} as "
                                    "its exponent. Use exp for the others",
                                    kLargestWholePower));
  }
  return combine(Operation::power, base, exponent);
}

// An even power of a length needs no square root.
std::size_t Parser::whole_power(std::size_t base, int exponent) {
  const Node root = nodes_[base];
  const Operation under = nodes_[root.operands[0]].operation;
  const bool is_length = root.operation == Operation::sqrt &&
                         (under == Operation::squared_frequency || under == Operation::squared_wavenumber);
  if (exponent % 2 == 0 && (is_length || root.operation == Operation::abs)) {
    base = is_length ? root.operands[0] : add({Operation::squared_abs, root.operands});
    exponent /= 2;
  }
  return add({.operation = Operation::whole_power,
              .operands = {base},
              .index = exponent,
              .is_complex = nodes_[base].is_complex});
}

std::size_t Parser::atom() {
  const std::size_t place = text_.place();
  if (const auto number = text_.take_number()) {
    if (!is_finite(*number, precision_)) text_.refuse(place, "this number is beyond the range of f32");
    return add({.number = *number});
  }
  if (const auto name = text_.take_name()) {
    if (*name == "if") return choice();
    return function_named(*name) != nullptr ? call(*name) : variable(*name, place);
  }
  if (!text_.take("(")) text_.refuse(place, "expected a number, a name or '('");
  const std::size_t value = sum();
  text_.expect(")");
  return value;
}

std::optional<std::size_t> Parser::spectral(std::string_view name, std::size_t place, char letter,
                                            Operation component, Operation length) {
  const std::optional<int> axis = axis_named(name, letter);
  if (!axis && name != std::string(1, letter)) return {};
  const std::vector<Kind>& kinds = scope_.kinds;
  if (kinds.empty()) text_.refuse(place, fmt::format("'{}' is known only in a plan's spectrum", name));
  if (!axis) return add({Operation::sqrt, {add({length})}});
  if (*axis >= std::ssize(kinds))
    text_.refuse(place, fmt::format("there is no axis {}: the last is {}", *axis, kinds.size() - 1));
  if (kinds[*axis] == Kind::none)
    text_.refuse(place, fmt::format("axis {} has the kind none, and so no frequency", *axis));
  return add({.operation = component, .index = *axis});
}

std::size_t Parser::variable(std::string_view name, std::size_t place) {
  if (name == "pi") return add({.number = std::numbers::pi_v<long double>});
  if (name == "i") return add({.operation = Operation::imaginary_unit, .is_complex = true});
  if (const auto node = spectral(name, place, 'f', Operation::frequency, Operation::squared_frequency))
    return *node;
  if (const auto found = parameters_.find(std::string(name)); found != parameters_.end()) {
    return add({.operation = Operation::parameter,
                .index = static_cast<int>(std::distance(parameters_.begin(), found))});
  }
  if (const auto node = scope_.look_up ? scope_.look_up(name, place) : std::nullopt) return *node;
  if (text_.take("(")) {
    text_.refuse(place, fmt::format("there is no function '{}'. The functions are if, {}", name,
                                    fmt::join(kFunctions | std::views::transform(&Function::name), ", ")));
  }
  text_.refuse(place, fmt::format("'{}' is not among the parameters ({}){}", name,
                                  fmt::join(parameters_ | std::views::keys, ", "), scope_.others));
}

std::size_t Parser::real_sum(std::string_view user) {
  const std::size_t place = text_.place();
  const std::size_t value = sum();
  if (nodes_[value].is_complex)
    text_.refuse(place, fmt::format("{} takes real values, and this one is complex", user));
  return value;
}

std::size_t Parser::call(std::string_view name) {
  const Function& function = *function_named(name);
  Node node{.operation = function.operation};
  for (int i = 0; i < function.arguments; ++i) {
    text_.expect(i == 0 ? "(" : ",");
    node.operands.at(i) = function.domain == Function::Domain::real ? real_sum(function.name) : sum();
  }
  text_.expect(")");
  node.is_complex = function.domain == Function::Domain::complex && nodes_[node.operands[0]].is_complex;
  return add(node);
}

std::size_t Parser::choice() {
  text_.expect("(");
  std::size_t left = real_sum("a comparison");
  const auto* const symbol =
      std::ranges::find_if(kComparisons, [&](std::string_view each) { return text_.take(each); });
  if (symbol == kComparisons.end()) text_.refuse(text_.place(), "expected one of < <= > >= == !=");
  std::size_t right = real_sum("a comparison");
  text_.expect(",");
  std::size_t yes = sum();
  text_.expect(",");
  std::size_t no = sum();
  text_.expect(")");
  if (symbol->starts_with('>')) std::swap(left, right);
  if (*symbol == "!=") std::swap(yes, no);
  const bool is_equality = *symbol == "==" || *symbol == "!=";
  return add({.operation = Operation::choose,
              .operands = {left, right, yes, no},
              .comparison = is_equality ? "==" : (symbol->ends_with('=') ? "<=" : "<"),
              .is_complex = nodes_[yes].is_complex || nodes_[no].is_complex});
}

Expression parse_formula(const Formula& formula, const std::vector<Kind>& kinds, Element precision) {
  Parser parser(formula.text, formula.parameters, precision, {kinds});
  parser.sum();
  if (!parser.text().at_end())
    parser.text().refuse(parser.text().place(), "expected one of + - * / ^, or the end");
  return parser.nodes();
}

}  // namespace weft
