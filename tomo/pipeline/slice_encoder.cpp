#include "tomo/pipeline/slice_encoder.hpp"

#include <algorithm>
#include <mutex>

#include "core/box.hpp"
#include "core/environment.hpp"
#include "core/threads.hpp"
#include "io/pieces.hpp"

namespace weft::tomo {
namespace {

constexpr Index kPlainValues = Index{1} << 20;

std::vector<float> copy_of(const Box& part, const Box& box, std::span<const float> values) {
  std::vector<float> copy;
  copy.reserve(part.size());
  for (Index line = 0; line < part.shape[0] * part.shape[1]; ++line) {
    const Index row = (part.start[0] - box.start[0] + line / part.shape[1]) * box.shape[1] + part.start[1] -
                      box.start[1] + line % part.shape[1];
    const std::span run = values.subspan(row * box.shape[2] + part.start[2] - box.start[2], part.shape[2]);
    copy.insert(copy.end(), run.begin(), run.end());
  }
  return copy;
}

ValueTally change(std::span<float> values, const Coding& coding) {
  constexpr double kLargestCode = 65'535;
  ValueTally tally;
  for (float& value : values) value = static_cast<float>(value * coding.factor);
  if (coding.finds_range) {
    const auto [least, most] = std::ranges::minmax(values);
    tally.range = {least, most};
  }
  if (!coding.range) return tally;
  const auto [low, high] = *coding.range;
  const double per_value = kLargestCode / (high - low);
  for (float& value : values) {
    const double halfway = (value - low) * per_value + 0.5;
    const double kept = halfway >= 0 ? std::min(halfway, kLargestCode + 0.5) : 0;
    tally.clipped += halfway >= 0 && halfway < kLargestCode + 1 ? 0 : 1;
    value = static_cast<float>(static_cast<int>(kept));
  }
  return tally;
}

}  // namespace

void ValueTally::add(const ValueTally& other) {
  range = {std::min(range.low, other.range.low), std::max(range.high, other.range.high)};
  clipped += other.clipped;
}

ValueTally encode(const Box& box, std::span<const float> values, const Coding& coding, const BoxSink& sink) {
  const Box part = intersection(box, coding.kept);
  if (part.size() == 0) return {};
  const bool is_plain = part == box && coding.factor == 1 && !coding.range && !coding.finds_range;
  const Pieces pieces(part, std::max(is_plain ? kPlainValues : kEncodedValues, part.shape[2]));
  ValueTally all;
  std::mutex turn;
  on_threads(pieces.count(),
             std::min<Index>(is_plain ? 2 * kEncodingThreads : kEncodingThreads, usable_cores()),
             [&](Index i) {
               const Piece piece = pieces.at(i);
               Box stored = piece.box;
               std::ranges::transform(stored.start, coding.kept.start, stored.start.begin(), std::minus());
               if (is_plain) return sink(stored, values.subspan(piece.first, stored.size()));
               std::vector<float> changed = copy_of(piece.box, box, values);
               const ValueTally tally = change(changed, coding);
               sink(stored, changed);
               const std::scoped_lock lock(turn);
               all.add(tally);
             });
  return all;
}

}  // namespace weft::tomo
