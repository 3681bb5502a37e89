#include "nufft/kaiser_bessel.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace weft::nufft {
namespace {

using std::numbers::pi;

// The series of I0(sqrt(square)), whose terms are all positive.
long double bessel_of_root(long double square) {
  long double sum = 1;
  long double term = 1;
  for (int power = 1; std::abs(term) > 1e-21L * sum; ++power) {
    term *= square / (4.0L * power * power);
    sum += term;
  }
  return sum;
}

// Rewrites a sum of Chebyshev polynomials in powers, by T(n + 1) = 2 s T(n) - T(n - 1) with T(-1) = s.
std::vector<double> in_powers(const std::vector<long double>& chebyshev) {
  const std::size_t count = chebyshev.size();
  std::vector<long double> sum(count), current(count + 1), previous(count + 1);
  current[0] = previous[1] = 1;
  for (const long double coefficient : chebyshev) {
    for (std::size_t power = 0; power < count; ++power) sum[power] += coefficient * current[power];
    for (std::size_t power = 0; power <= count; ++power)
      previous[power] = (power > 0 ? 2 * current[power - 1] : 0) - previous[power];
    std::swap(current, previous);
  }
  return {sum.begin(), sum.end()};
}

// The powers of a polynomial that is within `error` of the function, from -1 to 1.
std::vector<double> fitted(const std::function<long double(long double)>& function, double error) {
  constexpr int kNodes = 32;
  std::vector<long double> chebyshev(kNodes);
  for (int node = 0; node < kNodes; ++node) {
    const long double angle = std::numbers::pi_v<long double> * (node + 0.5L) / kNodes;
    const long double value = function(std::cos(angle));
    for (int order = 0; order < kNodes; ++order)
      chebyshev[order] += (order == 0 ? 1 : 2) * value * std::cos(order * angle) / kNodes;
  }
  for (long double dropped = 0; chebyshev.size() > 1 && (dropped += std::abs(chebyshev.back())) <= error;)
    chebyshev.pop_back();
  return in_powers(chebyshev);
}

}  // namespace

KaiserBessel KaiserBessel::for_oversampling(int width, double oversampling) {
  return {width, pi * std::sqrt(std::pow(width * (1 - 0.5 / oversampling), 2) - 0.8)};
}

long double KaiserBessel::at(long double distance) const {
  const long double place = 2 * distance / width;
  const long double square = static_cast<long double>(beta) * beta;
  return bessel_of_root(square * (1 - place * place)) / bessel_of_root(square);
}

double KaiserBessel::spectrum(double frequency) const {
  const double square = beta * beta - std::pow(pi * width * frequency, 2);
  const double root = std::max(std::sqrt(std::abs(square)), 1e-9);
  return width * (square > 0 ? std::sinh(root) : std::sin(root)) / root /
         static_cast<double>(bessel_of_root(beta * beta));
}

double KaiserBessel::aliasing(double highest) const {
  constexpr int kSamples = 12;
  constexpr int kAliases = 12;
  double worst = 0;
  for (int sample = 0; sample <= kSamples; ++sample) {
    const double frequency = highest * sample / kSamples;
    double sum = 0;
    for (int alias = 1; alias <= kAliases; ++alias)
      sum += std::pow(spectrum(frequency - alias), 2) + std::pow(spectrum(frequency + alias), 2);
    worst = std::max(worst, std::sqrt(sum) / spectrum(frequency));
  }
  return worst;
}

std::vector<std::vector<double>> KaiserBessel::polynomials(double error) const {
  std::vector<std::vector<double>> all;
  all.reserve(width);
  for (int tap = 0; tap < width; ++tap)
    all.push_back(fitted([&](long double s) { return at(tap + 1 - (width + 1 + s) / 2); }, error));
  return all;
}

std::vector<double> KaiserBessel::stepless_polynomial(double error) const {
  const auto quotient = [&](long double s) {
    return (at(width * std::sqrt((1 - s) / 8)) - at(width / 2.0L)) / (1 + s);
  };
  return fitted(quotient, error / 2);
}

// A window of the shape 0 is level.
double KaiserBessel::stepless_spectrum(double frequency) const {
  return spectrum(frequency) -
         static_cast<double>(at(width / 2.0L)) * KaiserBessel{width, 0}.spectrum(frequency);
}

}  // namespace weft::nufft
