#pragma once

#include <vector>

#include "graph/budget.hpp"

namespace weft {

/// One way in which a job might run. All ranks take the same candidate.
struct Candidate {
  Mode mode = Mode::fast;
  /// Pieces are this fraction of a share. In the fast mode, it is the scratch for long lines that shrinks.
  Index divisor = 1;
  /// In the fast mode, an overflow buffer stays on the device even if that takes the workspace past a share,
  /// and up to the usual size of workspace, overlap counts for more than memory.
  bool keeps_overflow = false;
  bool shares_workspace = false;
  Placement placement = Placement::out_of_place;
  /// The fast mode may take two shares of workspace, if more passes then overlap an exchange. The lean mode
  /// has two rounds of half the size under way, whose tables are twice as large.
  bool spends_on_overlap = false;
  /// For a job on several ranks: a position among its decompositions, and whether the transport is `mpi`
  /// in place of the best that there is.
  std::size_t decomposition = 0;
  bool is_staged = false;
  /// By the cost model.
  double seconds = 0;
  /// No more than this rank needs. It spares lowering the candidates that cannot fit.
  Needs least{};

  [[nodiscard]] Residence residence() const {
    return mode == Mode::streamed ? Residence::host : Residence::device;
  }
  [[nodiscard]] Bytes piece_bytes(Bytes share) const;
  /// With the scratch that suits the candidate.
  [[nodiscard]] Limits adapt(Limits limits, Bytes share) const;
};

/// Exchanges go in at most this many rounds, or twice as many that overlap.
inline constexpr Index kMostRounds = 64;

/// The modes and sizes of pieces that the terms allow, the fastest first. Throws UsageError for terms that
/// make no sense.
std::vector<Candidate> candidates_for(const MemoryTerms& terms);

/// What is known of a rank's work before it is lowered.
struct Outline {
  /// The caller's arrays.
  Bytes input = 0;
  Bytes output = 0;
  /// No box that a pass or an exchange takes is smaller.
  Bytes smallest_box = 0;
  /// If there is an exchange: no more than the largest receives and sends in messages.
  std::optional<Bytes> exchanged{};
  /// For the driver and the transport.
  Bytes reserve = 0;
};

Needs least_needs(const Candidate& candidate, const Outline& outline);

}  // namespace weft
