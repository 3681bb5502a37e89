#include "cli/strategy.hpp"

#include <algorithm>
#include <span>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/pieces.hpp"
#include "io/preview.hpp"

namespace weft::cli {
namespace {

constexpr Bytes kLeastPiece = 64_KiB;

// A rank trades its piece for a band of rows through a second one, and HDF5 caches a third of chunks.
int pieces_held(const Work& work, int ranks) {
  return !work.files ? 1 : 1 + (ranks > 1 ? 1 : 0) + (work.files->chunk_bytes ? 1 : 0);
}

Bytes bytes_beside_pieces(const Work& work) {
  if (!work.files) return 0;
  // HDF5 converts numbers through two buffers of 1 MiB. It holds a chunk packed, and unpacks it into a buffer
  // that grows by doubling.
  const Bytes hdf5 = 2_MiB + 3 * work.files->chunk_bytes.value_or(0);
  // A bin has two doubles, and as many again in each of MPI's reduction, its result and the sorted levels.
  const Index bins = std::min(product(work.transform.shape), Preview::kLongestSide * Preview::kLongestSide);
  return hdf5 + (work.files->has_preview ? 64 * bins + 1_MiB : 0);
}

std::vector<Placement> placements_for(const Work& work, const Budgets& budgets, int ranks) {
  if (work.placement) return {*work.placement};
  // A refusal takes the library a while to word, so none is asked for that is sure to come.
  const Bytes input = product(work.transform.shape) * bytes_of(work.transform.element);
  if (2 * input / ranks > budgets.device_ceiling) return {Placement::in_place};
  if (work.files) return {Placement::overwrite_input, Placement::in_place};
  return {Placement::out_of_place, Placement::overwrite_input, Placement::in_place};
}

}  // namespace

Buffers buffers_within(Bytes room, const Work& work, int ranks) {
  const Bytes volume = product(output_shape(work.transform)) * bytes_of(output_element(work.transform));
  const Bytes useful = std::min(kPieceBytes, round_up(ceil_div(volume, ranks), kLeastPiece));
  const Bytes fixed = bytes_beside_pieces(work);
  const int pieces = pieces_held(work, ranks);
  const Bytes piece = std::clamp((room - fixed) / pieces / kLeastPiece * kLeastPiece, kLeastPiece, useful);
  return {piece, fixed + pieces * piece};
}

std::vector<Options> candidate_options(const Work& work, const MachineFlags& machine, const Budgets& budgets,
                                       int ranks) {
  const Bytes least_buffers = buffers_within(0, work, ranks).total;
  if (budgets.host <= least_buffers) {
    fail<MemoryError>("A rank's buffers alone need {} of host memory, on any number of ranks, and it has {}.",
                      format_bytes(least_buffers), format_bytes(budgets.host));
  }
  const bool can_stream = machine.transport.value_or(Transport::mpi) == Transport::mpi;
  if (machine.mode == Mode::streamed && !can_stream)
    fail<UsageError>("A streamed volume travels by mpi. Leave out --transport.");
  std::vector<Options> candidates;
  const auto add = [&](std::optional<Mode> mode, Placement placement) {
    candidates.push_back({.placement = placement,
                          .residence = mode == Mode::streamed ? Residence::host : Residence::device,
                          .memory_budget = budgets.device,
                          .host_budget = budgets.host - least_buffers,
                          .mode = mode,
                          .grid = machine.grid,
                          .transport = machine.transport,
                          .tune = machine.tune});
  };
  const std::vector<Placement> placements = placements_for(work, budgets, ranks);
  for (const Placement placement : std::span(placements).first(placements.size() - 1)) {
    if (machine.mode.value_or(Mode::fast) == Mode::fast) add(Mode::fast, placement);
  }
  add(machine.mode, placements.back());  // With no mode, the library goes on from fast to lean.
  if (!machine.mode && can_stream) add(Mode::streamed, placements.back());
  return candidates;
}

Options first_that_fits(const std::vector<Options>& candidates,
                        const std::function<void(const Options&)>& attempt) {
  std::string refusal;
  for (const Options& candidate : candidates) {
    try {
      attempt(candidate);
      return candidate;
    } catch (const MemoryError& error) {
      const bool adds_to_it = candidate.residence == Residence::host && !refusal.empty();
      refusal =
          adds_to_it ? fmt::format("{}\nNor can it be streamed. {}", refusal, error.what()) : error.what();
    }
  }
  throw MemoryError(refusal);
}

}  // namespace weft::cli
