#include "tomo/likeness.hpp"

#include <algorithm>
#include <cmath>

namespace weft::tomo {

void Likeness::add(const Row& direct, const Row& mirrored) {
  const Index columns = std::ssize(direct);
  for (Index twice = 0; twice < std::ssize(variance_); ++twice) {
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
    if (const double spread = count * (count * count - 1) / 12; spread > 0) {
      const double slope_a = std::clamp(moment_a / spread, -ignored_slope_, ignored_slope_);
      const double slope_b = std::clamp(moment_b / spread, -ignored_slope_, ignored_slope_);
      products -= slope_a * moment_b + slope_b * moment_a - slope_a * slope_b * spread;
      squares -= slope_a * (2 * moment_a - slope_a * spread) + slope_b * (2 * moment_b - slope_b * spread);
    }
    covariance_[twice] += 2 * (products - sum_a * sum_b / count);
    variance_[twice] += squares - (sum_a * sum_a + sum_b * sum_b) / count;
  }
}

Match Likeness::best_match(Index parts) const {
  // An overlap that holds little of the object can match by chance.
  const double doubt = 0.01 * std::ranges::max(variance_);
  const auto score = [&](Index twice, double added) {
    return covariance_[twice] / (variance_[twice] + added);
  };
  const Index margin = std::max<Index>(1, std::ssize(variance_) / parts);
  Index best = margin;
  for (Index twice = margin; twice < std::ssize(variance_) - margin; ++twice) {
    if (score(twice, doubt) > score(best, doubt)) best = twice;
  }
  const double below = score(best - 1, 0);
  const double above = score(best + 1, 0);
  const double bend = 2 * score(best, 0) - below - above;
  const double vertex = bend > 0 ? std::clamp((above - below) / (2 * bend), -1.0, 1.0) : 0;
  const double peak = score(best, 0) + (above - below) * vertex / 4;
  return {(static_cast<double>(best) + vertex) / 2, score(best, doubt) > 0 ? 1 / peak - 1 : HUGE_VAL,
          doubt == 0};
}

}  // namespace weft::tomo
