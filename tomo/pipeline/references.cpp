#include "tomo/pipeline/references.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "tomo/detector.hpp"
#include "tomo/frame_mean.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

// The dark current grows with the exposure, so the darks that are nearest to it serve.
std::vector<Index> darks_for(const Frames& darks, double exposure) {
  const auto distance = [&](Index i) { return std::abs(darks.exposure(i) - exposure); };
  std::vector<Index> positions(darks.count());
  std::iota(positions.begin(), positions.end(), 0);
  if (positions.empty() || exposure == 0) return positions;
  const double nearest = distance(std::ranges::min(positions, {}, distance));
  std::erase_if(positions, [&](Index i) { return distance(i) > nearest + exposure / 20; });
  return positions;
}

// Adds a group of frames to the sums, in strips of rows that fit `scratch`, and counts the outliers.
void add_in_strips(const Frames& group, std::span<const double> weights, bool keeps_outliers,
                   std::span<float> scratch, std::span<double> sums, const FrameRows& rows,
                   std::span<Index> outliers) {
  const Index width = group.width();
  const Index most_rows = std::ssize(scratch) / (group.count() * width);
  for (Index done = 0; done < rows.count; done += most_rows) {
    const FrameRows strip{rows.first + done * rows.step, std::min(most_rows, rows.count - done), rows.step};
    group.read({0, group.count()}, strip, scratch);
    const Images images{scratch.first(group.count() * strip.count * width), strip.count, width};
    const std::vector<Index> replaced =
        add_group(images, weights, sums.subspan(done * width), keeps_outliers);
    for (Index row = 0; row < strip.count && !outliers.empty(); ++row) outliers[done + row] += replaced[row];
  }
}

}  // namespace

std::vector<double> exposure_ratios(const FrameSets& frames) {
  const double usual = frames.projections.usual_exposure();
  std::vector<double> ratios;
  for (Index i = 0; i < frames.flats.count(); ++i)
    ratios.push_back(usual > 0 && frames.flats.exposure(i) > 0 ? usual / frames.flats.exposure(i) : 1);
  return ratios;
}

References::References(const Communicator& comm, const FrameSets& frames, const FrameFlags& flags,
                       const FrameRows& frame_rows, std::span<float> scratch)
    : rows(frame_rows), outliers(rows.count) {
  // Collective: the ranks share out the groups. The mean of no frames is 0. Without weights, all count alike.
  const auto mean_of = [&](const Frames& some, std::vector<double> weights, std::span<Index> counted) {
    weights.resize(some.count(), 1);
    const double total = std::reduce(weights.begin(), weights.end());
    std::vector<double> sums;
    together(comm, [&] {
      sums.resize(rows.count * frames.projections.width());
      const std::vector<std::vector<Index>> groups = frame_groups(some.count());
      for (std::size_t i = comm.rank(); i < groups.size(); i += comm.size()) {
        std::vector<double> shares;
        for (const Index position : groups[i]) shares.push_back(weights[position] / total);
        add_in_strips(some.only(groups[i]), shares, !flags.repairs.zingers, scratch, sums, rows, counted);
      }
    });
    comm.add_up(std::span(sums));
    return together(comm, [&] { return std::vector<float>(sums.begin(), sums.end()); });
  };
  const std::vector<Index> darks = darks_for(frames.darks, frames.projections.usual_exposure());
  dark = mean_of(frames.darks.only(darks), {}, outliers);
  const std::vector<double> ratios = exposure_ratios(frames);
  flat = frames.series.empty() ? mean_of(frames.flats, ratios, outliers) : std::vector<float>(dark.size());
  const double scale = flags.flat_scale.value_or(1);
  if (ratios.empty()) {
    std::ranges::transform(dark, flat.begin(),
                           [&](float value) { return static_cast<float>(value + scale); });
    return;
  }
  const auto gain_of = [&](const std::vector<double>& weights) {
    return scale * std::reduce(weights.begin(), weights.end()) /
           static_cast<double>(weights.size() - std::ranges::count(weights, 0));
  };
  const std::vector<Index> flats_darks = darks_for(frames.darks, frames.flats.usual_exposure());
  const std::vector<float> other =
      flats_darks == darks ? std::vector<float>() : mean_of(frames.darks.only(flats_darks), {}, outliers);
  const std::vector<float>& zero = other.empty() ? dark : other;
  const double gain = gain_of(ratios);

  // The series' means wait where their ratios will be.
  together(comm, [&] { beam_ratios.reserve(frames.series.size() * flat.size()); });
  std::vector<double> relative_gains;
  std::vector<double> shares;
  for (const FlatSeries& series : frames.series) {
    std::vector<double> weights = ratios;
    std::vector<Index> positions;
    for (Index i = 0; i < frames.flats.count(); ++i) {
      if (std::ranges::binary_search(series.numbers, frames.flats.number(i))) {
        positions.push_back(i);
      } else {
        weights[i] = 0;
      }
    }
    relative_gains.push_back(gain_of(weights) / gain);
    shares.push_back(std::reduce(weights.begin(), weights.end()) / std::reduce(ratios.begin(), ratios.end()));
    // The beam differs between series, so other flats help to find zingers only in one of fewer than three.
    const bool stands_alone = positions.size() >= 3;
    if (stands_alone) std::erase(weights, 0);
    const std::vector<float> own =
        mean_of(stands_alone ? frames.flats.only(positions) : frames.flats, weights, outliers);
    beam_ratios.insert(beam_ratios.end(), own.begin(), own.end());
  }
  for (std::size_t i = 0; i < flat.size() && !shares.empty(); ++i) {
    double mean = 0;
    for (std::size_t s = 0; s < shares.size(); ++s) mean += shares[s] * beam_ratios[s * flat.size() + i];
    flat[i] = static_cast<float>(mean);
    for (std::size_t s = 0; s < shares.size(); ++s) {
      float& own = beam_ratios[s * flat.size() + i];
      // Where the beam seems to change by more, the pixel is outside it, or bad.
      const double ratio = relative_gains[s] * (own - zero[i]) / (flat[i] - zero[i]);
      own = ratio > 0.2 && ratio < 5 ? static_cast<float>(ratio) : 1;
    }
  }
  // A saturated pixel keeps the value by which it is known.
  for (std::size_t i = 0; i < flat.size() && gain != 1; ++i) {
    if (!is_full_scale(flat[i])) flat[i] = static_cast<float>(dark[i] + gain * (flat[i] - zero[i]));
  }
}

bool differ_in_exposure(const Frames& projections) {
  const double usual = projections.usual_exposure();
  for (Index i = 0; i < projections.count(); ++i) {
    if (projections.exposure(i) != 0 && projections.exposure(i) != usual) return true;
  }
  return false;
}

void References::equalize(const Frames& projections, const Interval& batch, std::span<float> counts) const {
  const double usual = projections.usual_exposure();
  for (Index i = 0; i < batch.count; ++i) {
    const double exposure = projections.exposure(batch.first + i);
    if (exposure == 0 || exposure == usual) continue;
    const auto gain = static_cast<float>(usual / exposure);
    const std::span<float> image = counts.subspan(i * dark.size(), dark.size());
    std::ranges::transform(image, dark, image.begin(), [&](float count, float zero) {
      return count <= 0 || (count >= 65533 && is_full_scale(count)) ? count : zero + gain * (count - zero);
    });
  }
}

}  // namespace weft::tomo
