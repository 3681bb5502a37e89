#include "tomo/pipeline/repair_log.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "tomo/detector.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

bool has_void_run(const Frames& projections, Index position, Index row) {
  std::vector<float> values(projections.width());
  projections.read({position, 1}, {row, 1}, values);
  const auto is_void = [](float value) {
    return !std::isfinite(value) || value <= 0 || is_full_scale(value);
  };
  return !std::ranges::search_n(values, std::min(projections.width(), kWidestGap), true, {}, is_void).empty();
}

// Names the frames, unless the values that a row has lost are masked in every projection.
std::string describe_loss(const Frames& projections, Index row) {
  const Index last = projections.count() - 1;
  if (std::ranges::all_of(std::array{Index{0}, last / 2, last},
                          [&](Index i) { return has_void_run(projections, i, row); }))
    return {};
  std::vector<Index> damaged;
  for (Index i = 0; i <= last; ++i) {
    if (has_void_run(projections, i, row)) damaged.push_back(i);
  }
  // Good pixels were nearby, though none was good enough to repair another from.
  if (damaged.empty()) return {};
  return fmt::format(
      "In row {} of {}, the frames {} have more missing values side by side than can be repaired. Pass "
      "--leave-out {}, or choose other --slices.",
      row, projections.name(), list_frames(projections, damaged), list_frames(projections, damaged));
}

}  // namespace

void RepairLog::add(const Communicator& comm, const Frames& projections, const FrameRows& band,
                    Index first_of_window, std::span<const RepairCounts> counts,
                    std::span<const Index> reference_outliers, bool admits_loss) {
  std::vector<RepairCounts> sums;
  for (Index i = 0; i < band.count; ++i)
    sums.emplace_back(counts[band.at(i) - first_of_window]).zingers +=
        reference_outliers[band.at(i) - first_of_window];
  static_assert(sizeof(RepairCounts) == 4 * sizeof(Index));
  comm.add_up(std::span(reinterpret_cast<Index*>(sums.data()), 4 * band.count));
  together(comm, [&] {
    for (Index i = 0; i < band.count; ++i) {
      if (sums[i].lost > 0 && !admits_loss && comm.rank() == 0 && refusal.empty())
        refusal = describe_loss(projections, band.at(i));
      const bool is_unlit = 2 * (sums[i].unlit + sums[i].lost) > projections.count() * projections.width();
      rows[band.at(i)] = {sums[i].bad_pixels, sums[i].zingers,
                          std::vector<Index>(is_unlit ? 1 : 0, band.at(i))};
    }
  });
  refusal = comm.broadcast(refusal, 0);
}

void RepairLog::count(const FrameRows& some, RepairTotals& totals) const {
  for (Index i = 0; i < some.count; ++i) {
    const RepairTotals& row = rows.at(some.at(i));
    totals.bad_pixels += row.bad_pixels;
    totals.zingers += row.zingers;
    std::ranges::copy(row.unlit_rows, std::back_inserter(totals.unlit_rows));
  }
}

}  // namespace weft::tomo
