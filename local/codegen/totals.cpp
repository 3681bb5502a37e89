#include "local/codegen/totals.hpp"

#include <fmt/format.h>

#include <cmath>

namespace weft::codegen {
namespace {

// Adds a b to (high + low) 2^exponent, for a device without doubles. The pair has 48 bits, and the exponent
// of the largest term so far gives it a double's range. As a plain product, a b could be fused into the sums,
// which would spoil their error terms.
constexpr std::string_view kAddProduct = R"(#ifndef ADD_PRODUCT
#define ADD_PRODUCT
INLINE void add_product(float* high, float* low, i32* exponent, float x, float y) {
  i32 x_exponent = 0;
  i32 y_exponent = 0;
  float a = frexp(x, &x_exponent);
  const float b = frexp(y, &y_exponent);
  if (a * b == 0) return;
  const i32 largest = max(*exponent, x_exponent + y_exponent);
  const float before = ldexp(*high, *exponent - largest);
  float rest = ldexp(*low, *exponent - largest);
  a = ldexp(a, x_exponent + y_exponent - largest);
  const float product = fma(a, b, 0.0f);
  const float sum = before + product;
  const float taken = sum - before;
  if (sum - sum == 0) rest += (before - (sum - taken)) + (product - taken) + fma(a, b, -product);
  *high = sum + rest;
  *low = sum - sum == 0 ? rest - (*high - sum) : 0;
  *exponent = largest;
}
#endif
)";

// Unlike fmin and fmax, these keep a NaN.
std::string combined(Total::Kind kind, std::string_view a, std::string_view b) {
  if (kind == Total::Kind::sum) return fmt::format("{} + {}", a, b);
  return fmt::format("{1} {2} {0} || {1} != {1} ? {1} : {0}", a, b, kind == Total::Kind::min ? '<' : '>');
}

}  // namespace

Totals::Totals(Code& code, const PointwisePlan& plan)
    : code_(code), plan_(plan), totals_(plan.statements.totals) {
  if (plan.shell_copies > 0) {
    code.statement(fmt::format("for (i32 i = THREAD; i < {}; i += {}) sums[i] = 0;",
                               shell_sums() * plan.shell_copies, plan.threads));
    code.statement("BARRIER();");
  }
  for (std::size_t i = 0; i < totals_.size() && plan.shells == 0; ++i) {
    const Total::Kind kind = totals_[i].kind;
    code.statement(fmt::format("{} total{} = {};", code.real_type(), i, Real(first_value(kind)).text(code)));
    if (plan.sums_in_pairs())
      code.statement(
          fmt::format("float low{0} = 0; i32 exponent{0} = {1};", i, kind == Total::Kind::sum ? -400 : 0));
  }
  if (plan.sums_in_pairs()) code.include(std::string(kAddProduct));
}

void Totals::add_to_thread(const std::vector<Complex>& values) const {
  const Expression& nodes = plan_.statements.nodes;
  for (std::size_t i = 0; i < totals_.size(); ++i) {
    const auto [kind, position] = totals_[i];
    const std::string total = fmt::format("total{}", i);
    const std::string value = '(' + values[position].re.text(code_) + ')';
    if (!plan_.sums_in_pairs() || kind != Total::Kind::sum) {
      code_.statement(fmt::format("{} = {};", total, combined(kind, total, value)));
      continue;
    }
    // The two factors of a dot product give an exact term.
    const Node& node = nodes[position];
    const bool is_product = node.operation == Operation::multiply;
    code_.statement(fmt::format("add_product(&total{0}, &low{0}, &exponent{0}, {1}, {2});", i,
                                is_product ? values[node.operands[0]].re.text(code_) : value,
                                (is_product ? values[node.operands[1]].re : Real(1)).text(code_)));
  }
}

void Totals::add_to_shell(const Real& shell, const std::vector<Real>& sums) const {
  const std::string number = (shell + 0.5).text(code_);
  code_.scope(fmt::format("if ({0} >= 0 && {0} < {1})", number, plan_.shells), [&] {
    const Index copies = plan_.shell_copies;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const std::string slot = fmt::format("({} + (i32)({}))", i * plan_.shells, number);
      code_.statement(fmt::format("ADD_DOUBLE({}, {});",
                                  copies > 0 ? fmt::format("sums + {0} * {1} + THREAD % {1}", slot, copies)
                                             : "AT(double, parts) + " + slot,
                                  sums[i].text(code_)));
    }
  });
}

void Totals::add(const Terms& terms) const {
  if (plan_.shells == 0) {
    add_to_thread(terms.own);
    return when(terms.has_mirror, [&] { add_to_thread(terms.mirror); });
  }
  const auto sums_of = [&](const std::vector<Complex>& values) {
    std::vector<Real> sums;
    for (const Total& total : totals_) sums.push_back(values[total.node].re);
    return sums;
  };
  const std::size_t shell = plan_.statements.shell.value();
  std::vector<Real> sums = sums_of(terms.own);
  if (!terms.has_mirror.is_never() && terms.own[shell].re.text(code_) == terms.mirror[shell].re.text(code_)) {
    for (std::size_t i = 0; i < sums.size(); ++i)
      sums[i] = sums[i] + select(terms.has_mirror, terms.mirror[totals_[i].node].re, Real(0));
  } else {
    when(terms.has_mirror, [&] { add_to_shell(terms.mirror[shell].re, sums_of(terms.mirror)); });
  }
  add_to_shell(terms.own[shell].re, sums);
}

void Totals::finish() const {
  if (plan_.shell_copies > 0) {
    code_.statement("BARRIER();");
    code_.scope(fmt::format("for (i32 i = THREAD; i < {}; i += {})", shell_sums(), plan_.threads), [&] {
      code_.statement("double sum = 0;");
      code_.statement(fmt::format("for (i32 copy = 0; copy < {0}; ++copy) sum += sums[i * {0} + copy];",
                                  plan_.shell_copies));
      code_.statement("if (sum != 0) ADD_DOUBLE(AT(double, parts) + i, sum);");
    });
  }
  for (std::size_t i = 0; i < totals_.size() && plan_.shells == 0; ++i) {
    const std::string block = fmt::format("({} * blocks + first_block + BLOCK)", i);
    if (plan_.sums_in_pairs()) {
      code_.statement(
          fmt::format("GLOBAL float* const part{0} = AT(float, parts) + 3 * ({1} * {2} + THREAD);", i, block,
                      plan_.threads));
      code_.statement(
          fmt::format("part{0}[0] = total{0}; part{0}[1] = low{0}; part{0}[2] = exponent{0};", i));
      continue;
    }
    code_.statement(fmt::format("sums[THREAD] = total{};", i));
    code_.scope(fmt::format("for (i32 step = {}; step > 0; step /= 2)", plan_.threads / 2), [&] {
      code_.statement("BARRIER();");
      code_.statement(fmt::format("if (THREAD < step) sums[THREAD] = {};",
                                  combined(totals_[i].kind, "sums[THREAD]", "sums[THREAD + step]")));
    });
    code_.statement(fmt::format("if (THREAD == 0) AT(double, parts)[{}] = sums[0];", block));
    code_.statement("BARRIER();");
  }
}

Bytes Totals::shared_bytes() const {
  if (plan_.sums_in_pairs()) return 0;
  return (plan_.shells > 0 ? shell_sums() * plan_.shell_copies : plan_.threads) * Bytes{sizeof(double)};
}

}  // namespace weft::codegen
