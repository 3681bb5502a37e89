#include "tomo/pipeline/chunking.hpp"

#include "core/box.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "local/planner/resources.hpp"
#include "tomo/frame_mean.hpp"
#include "tomo/pipeline/references.hpp"

namespace weft::tomo {
namespace {

/// Larger batches make neither the disk nor the device faster, and start their overlap later.
constexpr Bytes kLargestGrain = 128_MiB;
constexpr Index kMostSlices = 16;

// The size of the parts when `count` is cut evenly into as few as `most` allows.
Index even_part(Index count, Index most) {
  return ceil_div(count, ceil_div(count, std::max<Index>(most, 1)));
}

// The slices that a band should have at most. A large scan goes in several bands even if one would fit, so
// that the disk writes each while the next is read. Slices that lie far apart are read one by one.
Index tallest_band(const Extents& extents) {
  constexpr Bytes kEnoughForBand = 2_GiB;
  constexpr Bytes kEnoughForRead = 1_MiB;
  if (extents.is_packed) return extents.slices.count;
  if (extents.step > 2 * (2 * extents.margin + 1)) return 1;
  const Bytes row = extents.width * kValueBytes;
  return std::max(
      {kEnoughForBand / (extents.most_projections() * row), kEnoughForRead / row, 16 * extents.margin});
}

// Batches and rounds of at most `grain` bytes, or else of one item.
Chunking with_grain(const Extents& extents, Bytes grain, Index rounds) {
  const Index largest =
      std::max(extents.returns_sinograms ? 0 : extents.slice_area(), extents.projections * extents.width);
  const Index most_slices = std::min({kMostSlices, grain / (largest * kValueBytes), tallest_band(extents)});
  Chunking chunking{.extents = extents,
                    .slices = even_part(ceil_div(extents.slices.count, extents.ranks), most_slices)};
  chunking.rounds = even_part(chunking.rounds_in(extents.slices),
                              std::min(rounds, ceil_div(tallest_band(extents), chunking.round_rows())));
  chunking.batch = even_part(extents.most_projections(), grain / (chunking.window_size() * kValueBytes));
  return chunking;
}

Bytes largest_array(const Chunking& chunking) {
  return std::max({chunking.band_size(), chunking.sinograms_size(), chunking.staging_size()}) * kValueBytes;
}

std::string describe(const Extents& extents) {
  return "Reconstructing a scan of " + format_shape({extents.projections, extents.height, extents.width});
}

// The most rounds that fit, given that one does.
Chunking with_tallest_bands(const Extents& extents, Bytes grain,
                            const std::function<bool(const Chunking&)>& fits) {
  const auto with = [&](Index rounds) { return with_grain(extents, grain, rounds); };
  Index good = 1;
  Index bad = with(1).rounds_in(extents.slices);
  if (fits(with(bad))) return with(bad);
  while (bad - good > 1) {
    const Index middle = (good + bad) / 2;
    (fits(with(middle)) ? good : bad) = middle;
  }
  return with(good);
}

}  // namespace

Interval Extents::projections_of(int rank) const {
  const Partition shares{projections, ranks};
  return {shares.start(rank), shares.size(rank)};
}

Interval Extents::reach() const {
  const Index first = std::max<Index>(0, slices.first - margin);
  return {first, std::min(height, rows_of(slices).last() + 1 + margin) - first};
}

Interval Chunking::band(Index index) const {
  const Index first = extents.slices.first + index * band_rows();
  return {first, std::min(band_rows(), extents.slices.end() - first)};
}

Index Chunking::window_rows() const {
  return std::min(extents.reach().count, (band_rows() - 1) * extents.step + 1 + 2 * extents.margin);
}

Interval Chunking::window(const Interval& band) const {
  const Interval reach = extents.reach();
  return {std::clamp(extents.row_of(band.first) - extents.margin, reach.first, reach.end() - window_rows()),
          window_rows()};
}

Interval Chunking::slices_of(const Interval& band, Index round, int rank) const {
  const Index first = std::min(band.end(), band.first + round * round_rows() + rank * slices);
  return {first, std::min(slices, band.end() - first)};
}

Interval Chunking::rows_of(const Interval& band, Index round) const {
  const Index first = slices_of(band, round, 0).first;
  return {first, std::min(round_rows(), band.end() - first)};
}

Index Chunking::round_size() const {
  return round_up(extents.most_projections(), batch) * round_rows() * extents.width;
}

Index Chunking::staging_size() const {
  return std::max({batch_size(), result_size(), kLargestGroup * extents.width});
}

// There are more buffers here than in a plan.
Bytes driver_room(const DeviceInfo& device) { return device.is_gpu ? kDriverReserve * 3 / 2 : 0; }

Footprint exchange_footprint(const Chunking& chunking) {
  if (chunking.extents.ranks == 1) return {};
  // What is sent and what is received may each be held once more, with a small table for each rank.
  const Bytes moved = (chunking.round_size() + chunking.sinograms_size()) * kValueBytes;
  return {.device = moved + chunking.extents.ranks * 1_KiB, .host = 2 * moved};
}

Footprint footprint_of(const Chunking& chunking, const Overhead& overhead) {
  // A lone rank's rounds are sinograms as they lie.
  const Index received = chunking.extents.ranks == 1 ? 0 : chunking.sinograms_size();
  const Index on_device =
      2 * chunking.batch_size() + chunking.band_size() + received + chunking.slices_size();
  const Index on_host = 2 * chunking.staging_size() +
                        References::values_per_pixel(chunking.extents.flat_series) * chunking.window_size();
  return Footprint{on_device * kValueBytes, on_host * kValueBytes} + exchange_footprint(chunking) +
         overhead(chunking);
}

void require_room(const Footprint& need, const Footprint& budget, const Extents& extents,
                  std::string_view advice) {
  const auto require = [&](Bytes needed, Bytes there, std::string_view where) {
    if (needed <= there) return;
    fail<MemoryError>("{} needs at least {} on a rank's {}, and may take {}. {}", describe(extents),
                      format_bytes(needed), where, format_bytes(there), advice);
  };
  require(need.device, budget.device, "device");
  require(need.host, budget.host, "host");
}

Chunking plan_chunks(const Extents& extents, const Room& room, const Overhead& overhead) {
  const Chunking least = with_grain(extents, 0, 1);
  if (largest_array(least) > room.largest_allocation) {
    fail<MemoryError>("{} needs an array of {}, and the device's largest allocation is {}.",
                      describe(extents), format_bytes(largest_array(least)),
                      format_bytes(room.largest_allocation));
  }
  require_room(footprint_of(least, overhead), room.budget, extents,
               "That is for one projection and one slice at a time, so more ranks do not lower it.");

  const auto fits = [&](const Chunking& chunking) {
    if (largest_array(chunking) > room.largest_allocation) return false;
    const Footprint need = footprint_of(chunking, overhead);
    return need.device <= room.budget.device && need.host <= room.budget.host;
  };
  const Chunking frugal = with_tallest_bands(extents, 0, fits);
  for (Bytes grain = kLargestGrain; grain > 0; grain /= 2) {
    if (!fits(with_grain(extents, grain, 1))) continue;
    const Chunking chunking = with_tallest_bands(extents, grain, fits);
    if (chunking.bands() <= frugal.bands() + ceil_div(frugal.bands(), 4)) return chunking;
  }
  return frugal;
}

}  // namespace weft::tomo
