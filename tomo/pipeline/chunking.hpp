#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>
#include <weftfft/device.hpp>
#include <weftfft/types.hpp>

#include "core/arithmetic.hpp"
#include "core/interval.hpp"

// How a reconstruction is cut to fit in memory, as plain values.
//
// The slices go in bands. For a band, each rank filters its share of the projections in batches, within a
// window of detector rows that adds the margins, and keeps the band's rows on its device. Then, in each of
// the band's rounds, every rank receives a few sinograms and reconstructs them.
namespace weft::tomo {

inline constexpr Bytes kValueBytes = sizeof(float);

struct Extents {
  Index projections = 0;
  Index height = 0;
  Index width = 0;
  Interval slices{};
  /// The rows above and below a slice that bear on it.
  Index margin = 0;
  int ranks = 1;
  Index slice_width = width;
  /// The rounds only filter their sinograms, which then return to the ranks that read them.
  bool returns_sinograms = false;
  /// Slices are numbered on from the first one's row, and their rows lie so far apart.
  Index step = 1;
  /// The series of flats between which the beam is interpolated.
  Index flat_series = 0;
  /// A band unpacks all the rows of the frames, however few it needs.
  bool is_packed = true;

  [[nodiscard]] Index row_of(Index slice) const { return slices.first + (slice - slices.first) * step; }
  [[nodiscard]] FrameRows rows_of(const Interval& some) const {
    return {row_of(some.first), some.count, step};
  }
  [[nodiscard]] Interval projections_of(int rank) const;
  [[nodiscard]] Index most_projections() const { return ceil_div(projections, ranks); }
  [[nodiscard]] Index slice_area() const { return slice_width * slice_width; }
  /// The rows that the slices need.
  [[nodiscard]] Interval reach() const;
};

/// The same on all ranks. Sizes count the values on one rank.
struct Chunking {
  Extents extents{};
  /// On one rank, the projections of a batch and the slices of a round.
  Index batch = 1;
  Index slices = 1;
  /// In a full band.
  Index rounds = 1;

  [[nodiscard]] Index round_rows() const { return slices * extents.ranks; }
  [[nodiscard]] Index band_rows() const { return rounds * round_rows(); }
  [[nodiscard]] Index bands() const { return ceil_div(extents.slices.count, band_rows()); }
  [[nodiscard]] Interval band(Index index) const;
  /// All windows have one size, so that one filter serves them all.
  [[nodiscard]] Index window_rows() const;
  [[nodiscard]] Interval window(const Interval& band) const;
  [[nodiscard]] Index rounds_in(const Interval& band) const { return ceil_div(band.count, round_rows()); }
  /// Fewer than `slices`, or none, past the end of the band.
  [[nodiscard]] Interval slices_of(const Interval& band, Index round, int rank) const;
  /// Those of all ranks.
  [[nodiscard]] Interval rows_of(const Interval& band, Index round) const;

  [[nodiscard]] Index window_size() const { return window_rows() * extents.width; }
  [[nodiscard]] Index batch_size() const { return batch * window_size(); }
  /// A band lies round by round, each as whole batches of projections x `round_rows` x width.
  [[nodiscard]] Index round_size() const;
  [[nodiscard]] Index band_size() const { return rounds * round_size(); }
  [[nodiscard]] Index sinograms_size() const { return extents.projections * slices * extents.width; }
  [[nodiscard]] Index slices_size() const {
    return extents.returns_sinograms ? 0 : slices * extents.slice_area();
  }
  /// What a round gives the host.
  [[nodiscard]] Index result_size() const {
    return extents.returns_sinograms ? extents.most_projections() * round_rows() * extents.width
                                     : slices_size();
  }
  /// The most that goes to or from the device at once. Flats and darks are averaged in that memory too.
  [[nodiscard]] Index staging_size() const;
};

/// Memory on one rank.
struct Footprint {
  Bytes device = 0;
  Bytes host = 0;

  friend Footprint operator+(const Footprint& a, const Footprint& b) {
    return {a.device + b.device, a.host + b.host};
  }
  friend Footprint operator-(const Footprint& a, const Footprint& b) {
    return {a.device - b.device, a.host - b.host};
  }
};

struct Room {
  Footprint budget{};
  Bytes largest_allocation = std::numeric_limits<Bytes>::max();
};

/// What a rank takes of its share of a GPU. Others may take a little meanwhile.
inline Bytes device_room(Bytes share, std::optional<Bytes> stated) {
  return std::min(share, stated.value_or(share - share / 16));
}
/// What is left to the driver, which rounds up each buffer.
Bytes driver_room(const DeviceInfo& device);

/// What a chunking takes besides its own arrays and the exchange: the operators, and any reserve.
using Overhead = std::function<Footprint(const Chunking&)>;

/// No less than what the exchange of a round takes, without its arrays.
Footprint exchange_footprint(const Chunking& chunking);
Footprint footprint_of(const Chunking& chunking, const Overhead& overhead);

/// Few bands, since each reads its margins and may unpack the frames anew, and then large batches. Throws
/// MemoryError if not even one projection and one slice at a time fit.
Chunking plan_chunks(const Extents& extents, const Room& room, const Overhead& overhead);

/// Throws MemoryError unless `need` is within the budget. `advice` ends the message.
void require_room(const Footprint& need, const Footprint& budget, const Extents& extents,
                  std::string_view advice);

}  // namespace weft::tomo
