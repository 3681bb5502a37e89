#include "graph/candidate.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "graph/cuts.hpp"

namespace weft {
namespace {

constexpr Index kMostStreamedPieces = Index{1} << 16;

void check_positive(std::optional<Bytes> budget, std::string_view name) {
  if (budget && *budget <= 0) fail<UsageError>("The {} is {} bytes; it must be positive.", name, *budget);
}

}  // namespace

// Copying less than a page from the host is no use.
Bytes Candidate::piece_bytes(Bytes share) const {
  return std::max(ceil_div(share, divisor), mode == Mode::streamed ? 4_KiB : 1);
}

Limits Candidate::adapt(Limits limits, Bytes share) const {
  limits.preferred_scratch =
      std::min(limits.preferred_scratch, (mode == Mode::fast ? limits.preferred_scratch : share) / divisor);
  return limits;
}

std::vector<Candidate> candidates_for(const MemoryTerms& terms) {
  check_positive(terms.memory_budget, "memory budget");
  check_positive(terms.host_budget, "host budget");
  const bool on_host = terms.residence == Residence::host;
  if (terms.mode && on_host != (terms.mode == Mode::streamed)) {
    fail<UsageError>("The mode is {}, and the arrays are on the {}. Host arrays are streamed, and no others.",
                     name_of(*terms.mode), on_host ? "host" : "device");
  }
  std::vector<Candidate> candidates;
  const auto add = [&](Mode mode, Index divisor, bool keeps_overflow = false) {
    if (terms.mode.value_or(mode) == mode)
      candidates.push_back({mode, divisor, keeps_overflow, terms.workspace.has_value()});
  };
  const auto add_ever_finer = [&](Mode mode, Index most) {
    for (Index power = 2; power <= most; power *= 2) {
      add(mode, power);
      if (power < most) add(mode, power * 3 / 2);
    }
  };
  if (!on_host) {
    // Less scratch costs a few launches, and an overflow on the host far more.
    for (const bool keeps_overflow : {true, false}) {
      for (const Index divisor : {Index{1}, Index{16}, std::numeric_limits<Index>::max()})
        add(Mode::fast, divisor, keeps_overflow);
    }
    add_ever_finer(Mode::lean, kMostRounds);
  }
  if (on_host || terms.may_stream) {
    add(Mode::streamed, 1);
    add_ever_finer(Mode::streamed, kMostStreamedPieces);
  }
  return candidates;
}

Needs least_needs(const Candidate& candidate, const Outline& outline) {
  const Bytes larger = std::max(outline.input, outline.output);
  const Bytes arrays = candidate.placement == Placement::in_place ? larger : outline.input + outline.output;
  const Bytes exchanged = outline.exchanged.value_or(0);
  MemoryUse use{.reserve = outline.reserve};
  if (candidate.mode == Mode::streamed) {
    const Index pieces = std::max(candidate.divisor, kOverlappingPieces);
    use.host_arrays = arrays;
    use.workspace = outline.smallest_box / pieces * kStreamedSlots;
    use.host_workspace = exchanged / std::min(pieces, kMostRounds);
    return {use};
  }
  use.arrays = arrays;
  // An exchange needs two buffers, and only a source that may be overwritten can be one of them.
  const Bytes whole =
      outline.exchanged && candidate.placement != Placement::overwrite_input ? outline.smallest_box : 0;
  use.workspace = candidate.mode == Mode::fast ? whole : exchanged / candidate.divisor;
  return {.memory = use, .largest_array = larger, .shared_workspace = use.workspace};
}

}  // namespace weft
