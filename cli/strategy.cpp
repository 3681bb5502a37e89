#include "cli/strategy.hpp"

#include <algorithm>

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

}  // namespace

Buffers buffers_within(Bytes room, const Work& work, int ranks) {
  const Bytes volume =
      product(output_shape(with_all_modes(work.transform))) * bytes_of(output_element(work.transform));
  const Bytes useful = std::min(kPieceBytes, round_up(ceil_div(volume, ranks), kLeastPiece));
  const Bytes fixed = bytes_beside_pieces(work);
  const int pieces = pieces_held(work, ranks);
  const Bytes piece = std::clamp((room - fixed) / pieces / kLeastPiece * kLeastPiece, kLeastPiece, useful);
  return {piece, fixed + pieces * piece};
}

Options options_for(const Work& work, const MachineFlags& machine, const Budgets& budgets, int ranks) {
  const Bytes least_buffers = buffers_within(0, work, ranks).total;
  if (budgets.host <= least_buffers) {
    fail<MemoryError>("A rank's buffers alone need {} of host memory, on any number of ranks, and it has {}.",
                      format_bytes(least_buffers), format_bytes(budgets.host));
  }
  if (machine.mode == Mode::streamed && machine.transport.value_or(Transport::mpi) != Transport::mpi)
    fail<UsageError>("A streamed volume travels by mpi. Leave out --transport.");
  return {.placement = work.placement.value_or(Placement::in_place),
          .residence = machine.mode == Mode::streamed ? Residence::host : Residence::device,
          .memory_budget = budgets.device,
          .host_budget = budgets.host - least_buffers,
          .mode = machine.mode,
          .grid = machine.grid,
          .transport = machine.transport,
          .tune = machine.tune,
          .whole_axes = machine.whole_axes.value_or(std::vector<int>()),
          .tolerance = machine.tolerance};
}

Request with_free_arrays(Request request, const Work& work) {
  // Only a benchmark keeps its input, since it runs more than once.
  if (!work.placement && !work.files) request.preferred_placements.push_back(Placement::out_of_place);
  if (!work.placement) request.preferred_placements.push_back(Placement::overwrite_input);
  request.terms.may_stream = request.transport.value_or(Transport::mpi) == Transport::mpi;
  return request;
}

}  // namespace weft::cli
