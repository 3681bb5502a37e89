#include "tomo/bad_frames.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "core/threads.hpp"
#include "tomo/checks.hpp"
#include "tomo/detector.hpp"
#include "tomo/frame_mean.hpp"

namespace weft::tomo {
namespace {

using Values = std::span<const float>;

bool is_level(Values values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

bool is_mostly_not_finite(Values values) {
  return 2 * std::ranges::count_if(values, [](float value) { return !std::isfinite(value); }) >
         std::ssize(values);
}

// A row that is level at some other value may be air in a simulation.
bool is_filled(Values row) { return is_level(row) && (row.front() <= 0 || is_full_scale(row.front())); }

// Whether the row is so far above 0 that it is not all zeros by chance a moment later.
bool has_signal(Values row) {
  const auto positive = std::ranges::count_if(row, [](float value) { return value > 0; });
  return 10 * positive >= 9 * std::ssize(row);
}

// A frame is blank if a row of it is, unless that row is so in all frames, as in a gap between modules.
void mark_blank_rows(const Images& frames, Index y, std::vector<bool>& marks) {
  enum class Content : char { not_finite, filled, faint, signal };
  std::vector<Content> contents(frames.count());
  in_parallel(frames.count(), frames.columns, [&](Index first, Index end) {
    for (Index i = first; i < end; ++i) {
      const Values row = frames.row(i, y);
      const Content if_finite =
          is_filled(row) ? Content::filled : (has_signal(row) ? Content::signal : Content::faint);
      contents[i] = is_mostly_not_finite(row) ? Content::not_finite : if_finite;
    }
  });
  const Index with_signal = std::ranges::count(contents, Content::signal);
  const Index measured = with_signal + std::ranges::count(contents, Content::faint);
  for (Index i = 0; i < frames.count() && measured > 0; ++i) {
    if (contents[i] == Content::not_finite ||
        (contents[i] == Content::filled && (frames.row(i, y).front() != 0 || 2 * with_signal > measured)))
      marks[i] = true;
  }
}

std::vector<Index> positions_of(const std::vector<bool>& marks) {
  std::vector<Index> positions;
  for (Index i = 0; i < std::ssize(marks); ++i) {
    if (marks[i]) positions.push_back(i);
  }
  return positions;
}

// Darks of a photon counter are all zeros, or nearly so.
std::vector<bool> blank_marks(const Images& frames, bool may_be_zeros) {
  std::vector<bool> marks(frames.count());
  for (Index y = 0; y < frames.rows; ++y) mark_blank_rows(frames, y, marks);
  std::vector<bool> are_level;
  for (Index i = 0; i < frames.count(); ++i) are_level.push_back(is_level(frames.image(i)));
  const bool is_any_varied = std::ranges::count(are_level, false) > 0;
  for (Index i = 0; i < frames.count(); ++i) {
    const Values image = frames.image(i);
    const bool is_constant = is_any_varied && are_level[i] && !(may_be_zeros && image.front() == 0);
    if (is_constant || std::ranges::none_of(image, [](float value) { return std::isfinite(value); }))
      marks[i] = true;
  }
  return marks;
}

// Each frame's level within the beam, which may light only a part of it. NaN for those that are marked.
std::vector<float> levels_of(const Images& frames, const std::vector<bool>& marks) {
  std::vector<float> levels;
  for (Index i = 0; i < frames.count(); ++i) {
    std::vector<float> values(frames.image(i).begin(), frames.image(i).end());
    if (!is_level(values)) std::erase_if(values, is_full_scale);
    levels.push_back(marks[i] ? NAN : quantile(std::move(values), 0.95));
  }
  return levels;
}

// What a projection holds, less its dark, in the pixels that the beam lights well.
struct Signal {
  /// As a part of the flat's.
  float level = NAN;
  /// Whether it varies by no more than the noise between neighbours.
  bool is_featureless = false;
  /// The variance of the transmission beyond its noise, and that of the noise, over the level squared.
  float contrast = NAN;
  float noise = NAN;
};

Signal signal_of(Values image, std::span<const Index> pixels, Values flat, Values dark) {
  Variation light;
  Variation transmission;
  double beam = 0;
  for (const Index pixel : pixels) {
    const float value = image[pixel] - dark[pixel];
    const float range = flat[pixel] - dark[pixel];
    if (!std::isfinite(value) || value > 2 * range) continue;
    light.add(value);
    transmission.add(value / range);
    beam += range;
  }
  const double level = light.sum() / beam;
  return {static_cast<float>(level), light.variance() < 1.3 * light.noise(),
          static_cast<float>((transmission.variance() - transmission.noise()) / (level * level)),
          static_cast<float>(transmission.noise() / (level * level))};
}

// A projection in the full beam that shows no sample, where nine in ten show it clearly, is a stray flat.
void mark_empty_projections(const std::vector<Signal>& signals, float usual_level, std::vector<bool>& marks) {
  std::vector<float> contrasts;
  for (std::size_t i = 0; i < signals.size(); ++i) contrasts.push_back(marks[i] ? NAN : signals[i].contrast);
  const float faintest = quantile(std::move(contrasts), 0.1);
  for (std::size_t i = 0; i < signals.size(); ++i) {
    const Signal& signal = signals[i];
    if (signal.level > usual_level / 2 && faintest > 2 * signal.noise && signal.contrast < faintest / 50)
      marks[i] = true;
  }
}

// A sample darkens a part of a flat and leaves the rest as it is. A beam that decays darkens all of it, and
// one that moves also brightens a part.
void mark_shadowed_flats(const Images& flats, std::span<const double> scales, float darkness,
                         std::vector<bool>& marks) {
  const std::vector<Index> kept = kept_positions(flats.count(), positions_of(marks));
  if (kept.size() < 3) return;
  const auto signal = [&](Index i, Index pixel) {
    return (flats.image(i)[pixel] - darkness) * static_cast<float>(scales.empty() ? 1 : scales[i]);
  };
  std::vector<float> usual(flats.pixels());
  std::vector<float> values(kept.size());
  for (Index pixel = 0; pixel < flats.pixels(); ++pixel) {
    std::ranges::transform(kept, values.begin(), [&](Index i) { return signal(i, pixel); });
    usual[pixel] = quantile(values, 0.5);
  }
  const std::vector<Index> pixels = well_lit_pixels(usual, std::vector<float>(usual.size()));
  std::vector<float> highs;
  std::vector<float> spreads;
  for (const Index i : kept) {
    std::vector<float> ratios;
    for (const Index pixel : pixels) ratios.push_back(signal(i, pixel) / usual[pixel]);
    highs.push_back(quantile(ratios, 0.95));
    spreads.push_back(1 - quantile(std::move(ratios), 0.05) / highs.back());
  }
  const float noise = quantile(spreads, 0.5);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (spreads[i] > std::max(0.1F, 4 * noise) && highs[i] < 1.02F + noise) marks[kept[i]] = true;
  }
}

std::vector<float> mean_without(const Images& frames, const std::vector<Index>& left_out) {
  return mean_of(kept_positions(frames.count(), left_out), frames.rows, frames.columns,
                 [&](const auto& group) {
                   std::vector<float> values;
                   for (const Index i : group) std::ranges::copy(frames.image(i), std::back_inserter(values));
                   return values;
                 });
}

}  // namespace

std::vector<Index> blank_frames(const Images& frames) { return positions_of(blank_marks(frames, false)); }

BadFrames bad_references(const Images& flats, std::span<const double> flat_scales, const Images& darks) {
  std::vector<bool> bad_flats = blank_marks(flats, false);
  std::vector<bool> bad_darks = blank_marks(darks, true);
  const std::vector<float> dark_levels = levels_of(darks, bad_darks);
  const float lowest = quantile(dark_levels, 0);
  const float darkness = std::isnan(lowest) ? 0 : lowest;

  std::vector<float> signals = levels_of(flats, bad_flats);
  for (std::size_t i = 0; i < signals.size(); ++i)
    signals[i] = (signals[i] - darkness) * static_cast<float>(flat_scales.empty() ? 1 : flat_scales[i]);
  // Most flats may be dark, so the beam is the median of those near the brightest.
  std::vector<float> lit = signals;
  std::erase_if(lit, [brightest = quantile(signals, 1)](float signal) { return signal < brightest / 5; });
  const float beam = quantile(lit, 0.5);

  if (beam > 0) {
    for (std::size_t i = 0; i < signals.size(); ++i) bad_flats[i] = !(signals[i] > beam / 2);
    mark_shadowed_flats(flats, flat_scales, darkness, bad_flats);
    // The darks' own offset may drift by a few percent.
    const float most = darkness + std::max(beam / 100, std::abs(darkness) / 10);
    for (std::size_t i = 0; i < dark_levels.size(); ++i) bad_darks[i] = !(dark_levels[i] <= most);
  }
  return {.flats = positions_of(bad_flats), .darks = positions_of(bad_darks)};
}

bool shows_beam(Values flat, Values dark) {
  double sum = 0;
  double magnitudes = 0;
  for (std::size_t i = 0; i < flat.size(); ++i) {
    const double range = flat[i] - dark[i];
    if (!std::isfinite(range)) continue;
    sum += range;
    magnitudes += std::abs(range);
  }
  return sum > 0.8 * magnitudes;
}

std::vector<Index> well_lit_pixels(Values flat, Values dark) {
  std::vector<float> ranges;
  const bool is_uniform = is_level(flat);
  for (std::size_t i = 0; i < flat.size(); ++i)
    ranges.push_back(is_full_scale(flat[i]) && !is_uniform ? NAN : flat[i] - dark[i]);
  const float least = quantile(ranges, 0.95) / 10;
  std::vector<Index> pixels;
  for (Index i = 0; i < std::ssize(ranges); ++i) {
    if (ranges[i] > 0 && ranges[i] >= least && std::isfinite(ranges[i])) pixels.push_back(i);
  }
  return pixels;
}

std::vector<Index> bad_projections(const Images& counts, Values flat, Values dark) {
  std::vector<bool> marks = blank_marks(counts, false);
  const std::vector<Index> pixels = well_lit_pixels(flat, dark);
  std::vector<Signal> signals(counts.count());
  in_parallel(counts.count(), counts.pixels(), [&](Index first, Index end) {
    for (Index i = first; i < end; ++i) {
      if (!marks[i]) signals[i] = signal_of(counts.image(i), pixels, flat, dark);
    }
  });
  std::vector<float> levels(signals.size());
  std::ranges::transform(signals, levels.begin(), &Signal::level);
  // A pillar dims the sample's image, which still shows. Without the beam there is noise alone, about an
  // offset that the darks may not have taken out.
  const float usual = quantile(levels, 0.98);
  const auto is_featured = [&](const Signal& signal) {
    return signal.level >= usual && !signal.is_featureless;
  };
  const float dimmest_featureless = std::ranges::any_of(signals, is_featured) ? usual / 4 : usual / 20;
  for (Index i = 0; i < counts.count(); ++i) {
    const float level = signals[i].level;
    if (level < std::max(usual / 500, 1e-5F) || (signals[i].is_featureless && level < dimmest_featureless))
      marks[i] = true;
  }
  mark_empty_projections(signals, usual, marks);
  return positions_of(marks);
}

BadFrames find_bad_frames(const Device& device, const Shape& image, View projections, View flats, View darks,
                          Stream stream) {
  const std::array stacks{DeviceImages(device, image, projections, "projections", stream),
                          DeviceImages(device, image, flats, "flats", stream),
                          DeviceImages(device, image, darks, "darks", stream)};
  const FrameRows rows = spread_rows(0, image[0]);
  std::array<std::vector<float>, 3> values;
  std::array<Images, 3> sampled;
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    values.at(i) = stacks.at(i).download(rows, kept_positions(stacks.at(i).count(), {}));
    sampled.at(i) = {values.at(i), rows.count, image[1]};
  }
  BadFrames bad = bad_references(sampled[1], {}, sampled[2]);
  const std::vector<float> flat = mean_without(sampled[1], bad.flats);
  const std::vector<float> dark = mean_without(sampled[2], bad.darks);
  if (!shows_beam(flat, dark))
    fail<UsageError>("The flats are nowhere above the darks, in the rows that were read.");
  bad.projections = bad_projections(sampled[0], flat, dark);
  return bad;
}

}  // namespace weft::tomo
