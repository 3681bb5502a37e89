#include "tomo/pipeline/repair_margin.hpp"

#include <algorithm>
#include <utility>

#include "tomo/bad_frames.hpp"
#include "tomo/detector.hpp"

namespace weft::tomo {
namespace {

// A gap between modules may cross the slices. Its pixels take their values from the rows on either side,
// which must then be read too. One lit frame and one dark show where such gaps are.
Index widest_gap_across(const Interval& slices, const Frames& lit, const Frames& darks, float least,
                        Index strip_rows) {
  const Index width = lit.width();
  const Index first = std::max<Index>(0, slices.first - kWidestGap);
  const Index end = std::min(lit.height(), slices.end() + kWidestGap);
  strip_rows = std::min(strip_rows, end - first);
  std::vector<float> flat(strip_rows * width);
  std::vector<float> dark(flat.size());
  std::vector<Index> last_good(width, -1);
  Index widest = 0;
  for (Index top = first; top < end; top += strip_rows) {
    const FrameRows strip{top, std::min(strip_rows, end - top)};
    lit.read({0, 1}, strip, flat);
    if (darks.count() > 0) darks.read({0, 1}, strip, dark);
    for (Index i = 0; i < strip.count * width; ++i) {
      if (!(flat[i] - dark[i] > least) || is_full_scale(flat[i])) continue;
      const Index row = top + i / width;
      const Index above = std::exchange(last_good[i % width], row);
      const Index gap = row - above - 1;
      if (above >= 0 && gap <= kWidestGap && row > slices.first && above + 1 < slices.end())
        widest = std::max(widest, gap);
    }
  }
  return widest;
}

}  // namespace

Index repair_margin_of(const Interval& slices, const FrameSets& frames, const References& references) {
  std::vector<float> ranges;
  for (const Index pixel : well_lit_pixels(references.flat, references.dark))
    ranges.push_back(references.flat[pixel] - references.dark[pixel]);
  // Within the memory that the projections' rows take next.
  const Index strip_rows = std::max<Index>(1, frames.projections.count() * references.rows.count / 2);
  // Without flats, the gaps are masked in the projections, of which the first and the last are the likeliest
  // to be bad.
  const Index gap =
      frames.flats.count() > 0
          ? widest_gap_across(slices, frames.flats, frames.darks, quantile(std::move(ranges), 0.5) / 20,
                              strip_rows)
          : widest_gap_across(slices, frames.projections.only(std::array{frames.projections.count() / 2}),
                              frames.darks, 0, strip_rows);
  // The pixels beside a gap may be zingers themselves.
  return gap + kZingerReach;
}

}  // namespace weft::tomo
