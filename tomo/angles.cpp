#include "tomo/angles.hpp"

#include <cmath>
#include <numeric>

#include "tomo/checks.hpp"

namespace weft::tomo {
namespace {

// The median of the gaps by the angle that they span, which repeated angles do not lower. The widest gap may
// be most of the period, and does not count.
double usual_among(std::vector<double> gaps) {
  std::ranges::sort(gaps);
  if (gaps.size() > 1) gaps.pop_back();
  double rest = std::reduce(gaps.begin(), gaps.end()) / 2;
  for (const double gap : gaps) {
    rest -= gap;
    if (rest <= 0) return gap;
  }
  return gaps.back();
}

}  // namespace

double wrapped(double angle, double period) {
  const double rest = std::fmod(angle, period);
  const double positive = rest < 0 ? rest + period : rest;
  return positive < period ? positive : 0;
}

std::vector<Index> ascending_order(const Geometry& geometry) {
  std::vector<Index> order = kept_positions(std::ssize(geometry.angles), geometry.left_out);
  std::ranges::sort(order, {}, [&](Index i) { return std::pair(geometry.angles[i], i); });
  return order;
}

AngleCircle::AngleCircle(const Geometry& geometry, double period)
    : period_(period), projections_(geometry.angles.size()) {
  for (const Index i : kept_positions(std::ssize(geometry.angles), geometry.left_out))
    sorted_.emplace_back(wrapped(geometry.angles[i], period), i);
  std::ranges::sort(sorted_);

  std::vector<double> gaps;
  for (std::size_t i = 0; i < sorted_.size(); ++i) gaps.push_back(gap_after(i));
  usual_step_ = usual_among(gaps);
  // Among a million random angles, the widest gap is 8 usual steps. Among a few, that would be most of the
  // turn.
  const double most = std::max(15 * kDegree, 2.5 * usual_step_);
  widest_bridged_ = std::clamp(8.5 * usual_step_, 5 * kDegree, most);
}

double AngleCircle::gap_after(std::size_t i) const {
  return (i + 1 < sorted_.size() ? sorted_[i + 1].first : sorted_.front().first + period_) - sorted_[i].first;
}

std::vector<float> AngleCircle::shares() const {
  std::vector<float> shares(projections_);
  for (std::size_t i = 0; i < sorted_.size(); ++i) {
    const auto half = static_cast<float>((gap_after(i) > widest_bridged_ ? usual_step_ : gap_after(i)) / 2);
    shares[sorted_[i].second] += half;
    shares[sorted_[(i + 1) % sorted_.size()].second] += half;
  }
  return shares;
}

std::optional<Wedge> AngleCircle::wedge() const {
  Wedge widest;
  for (std::size_t i = 0; i < sorted_.size(); ++i) {
    if (gap_after(i) > widest.width) widest = {sorted_[i].first, gap_after(i)};
  }
  return widest.width > widest_bridged_ || sorted_.size() == 1 ? std::optional(widest) : std::nullopt;
}

std::optional<Neighbours> AngleCircle::neighbours_of(double angle) const {
  const std::size_t count = sorted_.size();
  if (count == 1) return {};
  const double place = wrapped(angle, period_);
  const auto next = static_cast<std::size_t>(
      std::ranges::upper_bound(sorted_, place, {}, &std::pair<double, Index>::first) - sorted_.begin());
  const std::size_t last = (next + count - 1) % count;
  const Index before = sorted_[last].second;
  const Index after = sorted_[next % count].second;
  const double way = wrapped(place - sorted_[last].first, period_);
  const double gap = gap_after(last);
  if (gap <= widest_bridged_) return Neighbours{before, after, way / gap};
  // Rounding must not decide whether the two ends of half a turn are opposite.
  if (way < usual_step_ / 4) return Neighbours{before, before, 0};
  if (gap - way < usual_step_ / 4) return Neighbours{after, after, 0};
  return {};
}

Index field_width(const Geometry& geometry) {
  check(geometry);
  const auto columns = static_cast<double>(geometry.columns);
  const double offset = std::abs(axis_column(geometry) - (columns - 1) / 2);
  if (geometry.tilt != 0 || offset <= std::max(columns / 10, 1.0) ||
      AngleCircle(geometry, kWholeTurn).wedge())
    return geometry.columns;
  return 2 * static_cast<Index>(std::ceil(columns / 2 + offset));
}

}  // namespace weft::tomo
