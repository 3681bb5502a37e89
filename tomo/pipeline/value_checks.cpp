#include "tomo/pipeline/value_checks.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/arithmetic.hpp"
#include "tomo/bad_frames.hpp"
#include "tomo/checks.hpp"
#include "tomo/detector.hpp"

namespace weft::tomo {
namespace {

// No beam is so much brighter for the projections than for their flats.
constexpr float kMostTransmission = 1.5F;
constexpr Index kMostFrames = 32;

// The transmission of some projections.
struct Levels {
  float bright;
  float median;
  /// The median size at the first and at the last column.
  std::array<float, 2> ends;
};

Levels levels_of(const Images& counts, const std::vector<Index>& left_out, const References& references) {
  const std::vector<Index> kept = kept_positions(counts.count(), left_out);
  const std::vector<Index> pixels = well_lit_pixels(references.flat, references.dark);
  std::vector<float> all;
  std::array<std::vector<float>, 2> ends;
  for (std::size_t i = 0; i < kept.size(); i += ceil_div(std::ssize(kept), kMostFrames)) {
    for (const Index pixel : pixels) {
      const float dark = references.dark[pixel];
      all.push_back((counts.image(kept[i])[pixel] - dark) / (references.flat[pixel] - dark));
      if (const Index end = (pixel + 1) % counts.columns; end <= 1)
        ends.at(end).push_back(std::abs(all.back()));
    }
  }
  return {quantile(all, 0.9), quantile(all, 0.5), {quantile(ends[0], 0.5), quantile(ends[1], 0.5)}};
}

// Gaps between modules take up less of a detector, and are at full scale in the darks too. A simulation may
// well have its flats at full scale, but its darks have no noise.
bool is_overexposed(const References& references) {
  const std::vector<float>& dark = references.dark;
  Index clipped = 0;
  for (std::size_t i = 0; i < dark.size(); ++i)
    clipped += is_full_scale(references.flat[i]) && dark[i] > 0 && !is_full_scale(dark[i]) ? 1 : 0;
  return 4 * clipped > std::ssize(dark) && std::ranges::count(dark, dark.front()) < std::ssize(dark);
}

}  // namespace

void check_values(const Images& counts, const std::vector<Index>& left_out, const References& references,
                  const Scan& scan) {
  const auto [bright, median, ends] = levels_of(counts, left_out, references);
  const std::string name = scan.projections().name();
  if (scan.flats().count() > 0) {
    if (is_overexposed(references)) {
      fail<UsageError>(
          "The flats of {} are overexposed: more than a quarter of their pixels have the detector's highest "
          "count. Name others with --flats, or give the true beam over the clipped one with --flat-scale.",
          name);
    }
    if (!(bright > kMostTransmission)) return;
    fail<UsageError>(
        "The projections in {} are up to {:.3g} times as bright as their flats. If they were exposed for "
        "longer, give the ratio of the times with --flat-scale. Else name the right flats with --flats.",
        name, bright);
  }
  if (bright > kMostTransmission) {
    fail<UsageError>(
        "{} has values of {:.4g}, which are no transmission, and the scan has no flats. For counts, name the "
        "flats with --flats, or give the level of an even beam with --flat-scale. For attenuation, pass "
        "--attenuation.",
        name, bright);
  }
  if (std::fmax(ends[0], ends[1]) < std::max(bright / 20, 0.9F * median)) {
    fail<UsageError>(
        "{} has no flats, and its rows fall off towards both ends as those of attenuation do. Pass "
        "--attenuation if they are, or --flat-scale 1 if they are transmission.",
        name);
  }
}

}  // namespace weft::tomo
