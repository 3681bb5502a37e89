#include "tomo/pipeline/translations.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.hpp"
#include "tomo/angles.hpp"

namespace weft::tomo {
namespace {

constexpr Index kPairs = 32;
// So smooth that interpolation takes out no more noise under one choice than under another.
constexpr double kSigma = 2;

double pixels_of(const Motor& motor, const std::vector<Travel>& travels, Index projection) {
  const auto found = std::ranges::find(travels, motor.axis, &Travel::axis);
  return found == travels.end() ? 0 : motor.sign * found->pixels[projection];
}

std::vector<Motors> all_choices(const std::vector<Travel>& travels) {
  std::vector<Motor> motors(1);
  for (const Travel& travel : travels) motors.insert(motors.end(), {{travel.axis, 1}, {travel.axis, -1}});
  std::vector<Motors> choices;
  for (const Motor& right : motors) {
    for (const Motor& down : motors) {
      if (right.axis != down.axis || right.axis == '0') choices.push_back({right, down});
    }
  }
  return choices;
}

// The energy of what is left of `values` after their best fit by the rows of `basis`.
double unexplained(Row values, std::vector<Row> basis) {
  const auto dot = [](const Row& a, const Row& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const auto take_out = [&](const Row& along, Row& from) {
    const double part = dot(along, from) / std::max(dot(along, along), 1e-12);
    std::ranges::transform(from, along, from.begin(), [&](double a, double b) { return a - part * b; });
  };
  for (auto row = basis.begin(); row != basis.end(); ++row) {
    take_out(*row, values);
    for (auto later = row + 1; later != basis.end(); ++later) take_out(*row, *later);
  }
  return dot(values, values);
}

// What does not fit a still sample under one choice. Neighbouring projections are alike, which shows jumps.
// The sum of each row stays, and its centre of mass follows a sine, which show slow drifts.
class Misfit {
 public:
  void add_pair(double angle, const std::vector<Row>& first, const std::vector<Row>& second) {
    masses_.resize(first.size());
    double moment = 0;
    for (std::size_t row = 0; row < first.size(); ++row) {
      masses_[row].push_back(std::reduce(first[row].begin(), first[row].end()));
      for (std::size_t column = 0; column < first[row].size(); ++column) {
        jumps_ += std::pow(first[row][column] - second[row][column], 2);
        moment +=
            first[row][column] * (static_cast<double>(column) - static_cast<double>(first[row].size()) / 2);
      }
    }
    moments_.push_back(moment);
    waves_[0].push_back(1);
    waves_[1].push_back(std::cos(angle));
    waves_[2].push_back(std::sin(angle));
  }

  [[nodiscard]] double logarithm(bool is_tilted) const {
    constexpr double kTiny = 1e-30;
    if (is_tilted) return std::log(jumps_ + kTiny);
    double masses = 0;
    for (const Row& row : masses_) masses += unexplained(row, {waves_[0]});
    return std::log(jumps_ + kTiny) + std::log(masses + kTiny) +
           std::log(unexplained(moments_, waves_) + kTiny);
  }

 private:
  double jumps_ = 0;
  std::vector<Row> masses_;
  Row moments_;
  std::vector<Row> waves_{3};
};

}  // namespace

std::vector<Travel> travels_of(Scan& scan, const Settings& settings) {
  if (settings.ignores_translations || !scan.shifts().empty()) return {};
  std::vector<Travel> travels;
  for (const auto& [location, axis, places] : scan.translations()) {
    if (const auto& motors = settings.motors; motors && std::ranges::count(*motors, axis, &Motor::axis) == 0)
      continue;
    double pixel = 0;
    try {
      pixel =
          settings.pixel_size ? *settings.pixel_size : scan.pixel_size() * static_cast<double>(settings.bin);
    } catch (const UsageError& error) {
      fail<UsageError>(
          "{} changes between the projections. {} Or pass --ignore-translations, if the sample's image did "
          "not move.",
          format_location(location), error.what());
    }
    std::vector<double> known = places;
    std::erase_if(known, [](double place) { return !std::isfinite(place); });
    const auto [least, most] = std::ranges::minmax(known);
    if (most - least < pixel / 2) continue;
    if (known.size() < places.size())
      fail<UsageError>(
          "{} changes, and has no value for some projections. Give the shifts with --shifts, or pass "
          "--ignore-translations.",
          format_location(location));
    Travel& travel = travels.emplace_back(Travel{location, axis});
    for (const double place : places) travel.pixels.push_back((place - std::clamp(0.0, least, most)) / pixel);
  }
  return travels;
}

std::vector<Shift> shifts_by(const Motors& motors, const std::vector<Travel>& travels,
                             const Frames& projections) {
  std::vector<Shift> shifts;
  for (Index i = 0; i < projections.count(); ++i) {
    const auto [right, down] =
        shifts.emplace_back(Shift{pixels_of(motors[0], travels, i), pixels_of(motors[1], travels, i)});
    if (std::abs(right) < static_cast<double>(projections.width()) &&
        std::abs(down) < static_cast<double>(projections.height()))
      continue;
    fail<UsageError>(
        "The translations {} move projection {} by {:.4g} columns and {:.4g} rows, which is off the "
        "detector. "
        "Helical and stitched scans are not supported.",
        format_motors(motors), i, right, down);
  }
  if (std::ranges::count(shifts, Shift()) == projections.count()) shifts.clear();
  return shifts;
}

Motors find_motors(const std::vector<Travel>& travels, const Geometry& geometry, WholeFrames& frames,
                   const FrameRows& rows) {
  const std::vector<Motors> choices = all_choices(travels);
  const std::vector<Index> order = ascending_order(geometry);
  const Index pairs = std::min(kPairs, std::ssize(order) - 1);
  std::vector<Misfit> misfits(choices.size());
  const auto rows_of = [&](Index projection) {
    const Images image = frames.attenuation(projection);
    std::vector<std::vector<Row>> by_choice;
    for (const auto& [right, down] : choices) {
      const Alignment alignment{
          {{pixels_of(right, travels, projection), pixels_of(down, travels, projection)}}};
      std::vector<Row>& some = by_choice.emplace_back();
      for (Index i = 0; i < rows.count; ++i)
        some.push_back(blurred(alignment.aligned_row(0, image, rows.at(i)), kSigma));
    }
    return by_choice;
  };
  for (Index pair = 0; pair < pairs; ++pair) {
    const Index i = spread(pair, pairs, std::ssize(order) - 1);
    const auto first = rows_of(order[i]);
    const auto second = rows_of(order[i + 1]);
    for (std::size_t choice = 0; choice < choices.size(); ++choice)
      misfits[choice].add_pair(geometry.angles[order[i]], first[choice], second[choice]);
  }

  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t i = 0; i < choices.size(); ++i)
    ranked.emplace_back(misfits[i].logarithm(geometry.tilt != 0), i);
  std::ranges::sort(ranked);
  if (ranked[1].first - ranked[0].first > std::log(2.0)) return choices[ranked[0].second];
  fail<UsageError>(
      "{} changes between the projections, and these do not show which way that moves their image. Name the "
      "translations "
      "that move it right and down, as in --translations {}. Pass --ignore-translations if it did not move.",
      format_location(travels.front().location),
      format_motors(choices[ranked[ranked[0].second == 0 ? 1 : 0].second]));
}

}  // namespace weft::tomo
