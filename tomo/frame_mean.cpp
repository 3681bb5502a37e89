#include "tomo/frame_mean.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/arithmetic.hpp"
#include "device/device_state.hpp"
#include "tomo/checks.hpp"

namespace weft::tomo {
namespace {

// Columns beyond a zinger, and within the smooth changes of a beam.
constexpr auto kBeside = std::to_array<Index>({-7, -5, -3, 3, 5});

// Some finite values, each with the image that it is from.
class FewValues {
 public:
  struct Entry {
    float value;
    Index image;
  };

  void add(float value, Index image = 0) {
    if (std::isfinite(value)) entries_.at(count_++) = {value, image};
  }

  /// Of an even number it is the lower, since zingers are bright.
  [[nodiscard]] std::optional<Entry> median() {
    if (count_ == 0) return {};
    std::ranges::sort(std::span(entries_).first(count_), {}, &Entry::value);
    return entries_.at((count_ - 1) / 2);
  }

 private:
  std::array<Entry, kLargestGroup> entries_{};
  std::size_t count_ = 0;
};

// Whole or large numbers are counts, whose noise is about their root.
float least_outlier(float usual, float value) {
  const float noise = value == std::trunc(value) || usual >= 16 ? std::sqrt(std::abs(usual) + 1) : 0;
  return std::max(0.05F * std::abs(usual), 6 * noise);
}

float change_of(const Images& group, Index pixel, Index from, Index to) {
  return group.image(to)[pixel] - group.image(from)[pixel];
}

// How the pixels beside one change from one image to another.
float change_beside(const Images& group, Index pixel, Index from, Index to) {
  FewValues changes;
  for (const Index step : kBeside) {
    const Index column = pixel % group.columns + step;
    if (column >= 0 && column < group.columns) changes.add(change_of(group, pixel + step, from, to));
  }
  return changes.median().value_or(FewValues::Entry{}).value;
}

// A mild change that the nearest pixels share is a fine pattern of the beam.
bool is_part_of_pattern(const Images& group, Index pixel, Index from, Index to) {
  if (group.columns < 5) return false;
  const auto change_at = [&](Index step) { return change_of(group, pixel + step, from, to); };
  const float own = change_at(0);
  const Index column = pixel % group.columns;
  // Near a row's end, the changes on the inner side are continued.
  const Index inward = column < 2 ? 1 : -1;
  const float around = column < 2 || column >= group.columns - 2
                           ? 2 * change_at(inward) - change_at(2 * inward)
                           : (change_at(-2) + change_at(-1) + change_at(1) + change_at(2)) / 4;
  return std::abs(own) < 0.3F * std::abs(group.image(from)[pixel]) && around / own > 0.3F;
}

double sum_without_outliers(const Images& group, std::span<const double> weights, Index pixel,
                            bool keeps_finite, Index& replaced) {
  FewValues values;
  for (Index i = 0; i < group.count(); ++i) values.add(group.image(i)[pixel], i);
  const std::optional<FewValues::Entry> usual = values.median();
  if (!usual) return NAN;
  FewValues distances;
  for (Index i = 0; i < group.count(); ++i) distances.add(std::abs(group.image(i)[pixel] - usual->value));
  const float scatter = keeps_finite ? INFINITY : distances.median().value().value;

  double sum = 0;
  for (Index i = 0; i < group.count(); ++i) {
    float value = group.image(i)[pixel];
    const float least = least_outlier(usual->value, value);
    if (!std::isfinite(value) || std::abs(value - usual->value) > std::max(8 * scatter, least)) {
      const float change = change_beside(group, pixel, usual->image, i);
      const float expected = usual->value + change;
      if (!(std::abs(value - expected) <= std::max(std::abs(change), least)) &&
          !is_part_of_pattern(group, pixel, usual->image, i)) {
        value = expected;
        if (weights[i] != 0) ++replaced;
      }
    }
    sum += weights[i] * value;
  }
  return sum;
}

}  // namespace

std::vector<std::vector<Index>> frame_groups(Index count) {
  std::vector<std::vector<Index>> groups(ceil_div(count, kLargestGroup));
  for (Index frame = 0; frame < count; ++frame) groups[frame % groups.size()].push_back(frame);
  return groups;
}

std::vector<Index> add_group(const Images& group, std::span<const double> weights, std::span<double> sums,
                             bool keeps_outliers) {
  const Index count = group.count();
  const Index pixels = group.pixels();
  std::vector<Index> replaced(group.rows);
  for (Index pixel = 0; pixel < pixels; ++pixel) {
    double sum = 0;
    float lowest = INFINITY;
    float highest = -INFINITY;
    for (Index i = 0; i < count; ++i) {
      const float value = group.values[i * pixels + pixel];
      sum += weights[i] * value;
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
    if (std::isfinite(sum) && (keeps_outliers || highest - lowest <= least_outlier(lowest, highest))) {
      sums[pixel] += sum;
    } else {
      sums[pixel] +=
          sum_without_outliers(group, weights, pixel, keeps_outliers, replaced[pixel / group.columns]);
    }
  }
  return replaced;
}

std::vector<float> mean_of(const std::vector<Index>& positions, Index rows, Index columns,
                           const std::function<std::vector<float>(const std::vector<Index>&)>& read) {
  std::vector<double> sums(rows * columns);
  for (std::vector<Index> group : frame_groups(std::ssize(positions))) {
    for (Index& frame : group) frame = positions[frame];
    const std::vector<double> weights(group.size(), 1 / static_cast<double>(positions.size()));
    add_group({read(group), rows, columns}, weights, sums);
  }
  return {sums.begin(), sums.end()};
}

void average_frames(const Device& device, const Shape& image, View frames, const std::vector<Index>& left_out,
                    View mean, Stream stream) {
  const DeviceImages stack(device, image, frames, "frames", stream);
  const Index pixels = product(image);
  const Address result = checked_array(device, mean, "mean", Access::write, pixels).address;
  const std::vector<Index> kept = kept_positions(stack.count(), left_out);
  if (kept.empty()) fail<UsageError>("Of the {} frames, none is left to average.", stack.count());

  const std::vector<float> values = mean_of(
      kept, image[0], image[1], [&](const auto& group) { return stack.download({0, image[0]}, group); });
  driver_of(device).upload(stream, result, values.data(), pixels * Bytes{sizeof(float)});
  driver_of(device).finish(stream);
}

}  // namespace weft::tomo
