#include "local/codegen/number.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/element.hpp"
#include "core/hex_float.hpp"

namespace weft::codegen {

Real Real::define(Code& code, const std::string& expression) {
  return {code, Code::name(code.define(code.real_type(), expression))};
}

std::optional<long double> Real::known() const {
  return code_ == nullptr ? std::optional(constant_) : std::nullopt;
}

std::string Real::text(const Code& code) const {
  if (code_ != nullptr) return fmt::format("{}{}", negated_ ? "-" : "", name_);
  if (constant_ == 0) return is_double(code.precision()) ? "0.0" : "0.0f";
  const bool is_f64 = is_double(code.precision());
  const double rounded = is_f64 ? static_cast<double>(constant_) : static_cast<float>(constant_);
  // A formula's constants may overflow as they fold, and C has no literal for that.
  if (!std::isfinite(rounded)) {
    const Real numerator = std::isnan(rounded) ? 0 : std::copysign(1, rounded);
    return fmt::format("({} / {})", numerator.text(code), Real(0).text(code));
  }
  return hex_float(rounded) + (is_f64 ? "" : "f");
}

Real Real::record(const Real& a, char operation, const Real& b) {
  Code& code = *(a.code_ != nullptr ? a.code_ : b.code_);
  return define(code, fmt::format("{} {} {}", a.text(code), operation, b.text(code)));
}

Real operator-(Real a) {
  a.negated_ = !a.negated_;
  a.constant_ = -a.constant_;
  return a;
}

Real operator+(const Real& a, const Real& b) {
  if (a.code_ == nullptr && b.code_ == nullptr) return a.constant_ + b.constant_;
  if (a.known() == 0) return b;
  if (b.known() == 0) return a;
  if (a.is_negative() && b.is_negative()) return -Real::record(-a, '+', -b);
  if (a.is_negative()) return Real::record(b, '-', -a);
  return Real::record(a, b.is_negative() ? '-' : '+', b.unsigned_part());
}

Real operator*(const Real& a, const Real& b) {
  if (a.code_ == nullptr && b.code_ == nullptr) return a.constant_ * b.constant_;
  if (a.known() == 0 || b.known() == 0) return 0;
  const Real x = a.unsigned_part();
  const Real y = b.unsigned_part();
  const Real size = x.known() == 1 ? y : (y.known() == 1 ? x : Real::record(x, '*', y));
  return a.is_negative() == b.is_negative() ? size : -size;
}

Real select(const Bool& condition, const Real& a, const Real& b) {
  if (const auto known = condition.known()) return *known ? a : b;
  Code& code = condition.code();
  if (a.text(code) == b.text(code)) return a;
  return Real::define(code, fmt::format("{} ? {} : {}", condition.text(), a.text(code), b.text(code)));
}

Complex operator*(const Complex& a, const Complex& b) {
  const auto re = b.re.known();
  const auto im = b.im.known();
  if (re && im && *re != 0 && std::abs(*re) == std::abs(*im)) {
    // An eighth of a turn needs two products.
    return (*re == *im ? a + times_i(a) : a - times_i(a)) * b.re;
  }
  return a * b.re + times_i(a) * b.im;
}

}  // namespace weft::codegen
