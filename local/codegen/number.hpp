#pragma once

#include <complex>
#include <optional>
#include <string>

#include "local/codegen/code.hpp"
#include "local/codegen/integer.hpp"

namespace weft::codegen {

/// A real number in a kernel: a constant, or a variable with a sign. Products with 0 and 1, and negation, are
/// free.
class Real {
 public:
  Real(long double constant = 0) : constant_(constant) {}
  /// A variable, or a member of one.
  Real(Code& code, std::string name) : code_(&code), name_(std::move(name)) {}
  /// A pure expression.
  static Real define(Code& code, const std::string& expression);

  [[nodiscard]] std::optional<long double> known() const;
  [[nodiscard]] std::string text(const Code& code) const;
  /// The constant's magnitude, or the variable without the sign.
  [[nodiscard]] Real unsigned_part() const { return is_negative() ? -*this : *this; }

  friend Real operator-(Real a);
  friend Real operator+(const Real& a, const Real& b);
  friend Real operator*(const Real& a, const Real& b);

 private:
  [[nodiscard]] bool is_negative() const { return code_ != nullptr ? negated_ : constant_ < 0; }
  static Real record(const Real& a, char operation, const Real& b);

  Code* code_ = nullptr;
  std::string name_;
  bool negated_ = false;
  long double constant_ = 0;
};

inline Real operator-(const Real& a, const Real& b) { return a + -b; }
Real select(const Bool& condition, const Real& a, const Real& b);

/// A real element is one whose imaginary part is the constant 0.
struct Complex {
  Real re{};
  Real im{};
};

inline Complex constant(std::complex<long double> z) { return {z.real(), z.imag()}; }
inline Complex conj(const Complex& z) { return {z.re, -z.im}; }
inline Complex times_i(const Complex& z) { return {-z.im, z.re}; }
inline Complex operator-(const Complex& z) { return {-z.re, -z.im}; }
inline Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
inline Complex operator-(const Complex& a, const Complex& b) { return a + -b; }
inline Complex operator*(const Complex& z, const Real& x) { return {z.re * x, z.im * x}; }
Complex operator*(const Complex& a, const Complex& b);

inline Complex select(const Bool& condition, const Complex& a, const Complex& b) {
  return {select(condition, a.re, b.re), select(condition, a.im, b.im)};
}

}  // namespace weft::codegen
