#include "tomo/likeness.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace weft::tomo {

void Likeness::add(const Row& direct, const Row& mirrored) {
  const Index columns = std::ssize(direct);
  for (Index twice = 0; twice < std::ssize(plain_.variance); ++twice) {
    const Index first = std::max<Index>(0, twice - columns + 1);
    const Index last = twice - first;
    double sum_a = 0;
    double sum_b = 0;
    double products = 0;
    double squares = 0;
    double moment_a = 0;
    double moment_b = 0;
    for (Index j = first; j <= last; ++j) {
      // Any offset would do. This one makes the sums of a level row exactly 0.
      const double a = direct[j] - direct[first];
      const double b = mirrored[twice - j] - mirrored[first];
      sum_a += a;
      sum_b += b;
      products += a * b;
      squares += a * a + b * b;
      const double place = 0.5 * static_cast<double>(2 * j - twice);
      moment_a += a * place;
      moment_b += b * place;
    }
    const auto count = static_cast<double>(last - first + 1);
    products -= sum_a * sum_b / count;
    squares -= (sum_a * sum_a + sum_b * sum_b) / count;
    plain_.covariance[twice] += 2 * products;
    plain_.variance[twice] += squares;
    if (first == last) continue;

    const double spread = count * (count * count - 1) / 12;
    const double slope_a = std::clamp(moment_a / spread, -steepest_, steepest_);
    const double slope_b = std::clamp(moment_b / spread, -steepest_, steepest_);
    without_ramps_.covariance[twice] +=
        2 * (products - slope_a * moment_b - slope_b * moment_a + slope_a * slope_b * spread);
    without_ramps_.variance[twice] +=
        squares - slope_a * (2 * moment_a - slope_a * spread) - slope_b * (2 * moment_b - slope_b * spread);
  }
}

void Likeness::add(const Likeness& other) {
  for (const auto sums : {&Likeness::plain_, &Likeness::without_ramps_}) {
    for (const auto part : {&Sums::covariance, &Sums::variance})
      std::ranges::transform(this->*sums.*part, other.*sums.*part, (this->*sums.*part).begin(), std::plus());
  }
}

double Match::uncertainty(double rows, Index columns, double sigma) const {
  // Interpolation between half columns is no better than this.
  constexpr double kLeast = 0.02;
  const double shared = 2 * std::min(center, static_cast<double>(columns - 1) - center) + 1;
  const double independent = std::max(1.0, rows * shared / (2 * std::sqrt(std::numbers::pi) * sigma));
  return std::hypot(deviation / std::sqrt(independent), bias, kLeast);
}

// The sample's own slopes help to place it, so they are given up only for a better match that lies elsewhere.
Match Likeness::best_match(Index parts) const {
  Match plain = plain_.best_match(parts);
  const Match other = without_ramps_.best_match(parts);
  if (other.mismatch < plain.mismatch) plain.bias = std::abs(other.center - plain.center);
  return plain.bias > 0.5 ? other : plain;
}

Match Likeness::Sums::best_match(Index parts) const {
  // An overlap that holds little of the object can match by chance.
  const double doubt = 0.01 * std::ranges::max(variance);
  const auto score = [&](Index twice, double added) { return covariance[twice] / (variance[twice] + added); };
  const Index margin = std::max<Index>(1, std::ssize(variance) / parts);
  Index best = margin;
  for (Index twice = margin; twice < std::ssize(variance) - margin; ++twice) {
    if (score(twice, doubt) > score(best, doubt)) best = twice;
  }
  // The doubt favours a wider overlap, so the peak itself may lie a little further out.
  const Index outward = 2 * best < std::ssize(variance) ? -1 : 1;
  for (int step = 0; step < 8 && best > margin && best < std::ssize(variance) - margin - 1; ++step) {
    if (score(best + outward, 0) > score(best, 0)) best += outward;
  }
  const double below = score(best - 1, 0);
  const double above = score(best + 1, 0);
  const double bend = 2 * score(best, 0) - below - above;
  const double vertex = bend > 0 ? std::clamp((above - below) / (2 * bend), -1.0, 1.0) : 0;
  const double peak = score(best, 0) + (above - below) * vertex / 4;
  return {(static_cast<double>(best) + vertex) / 2, score(best, doubt) > 0 ? 1 / peak - 1 : HUGE_VAL,
          doubt == 0, bend > 0 ? std::sqrt(std::max(0.0, 1 - peak) / (2 * bend)) : HUGE_VAL};
}

}  // namespace weft::tomo
