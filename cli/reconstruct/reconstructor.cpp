#include "cli/reconstruct/reconstructor.hpp"

#include "transpose/agreement.hpp"

namespace weft::cli {
namespace {

Redistribution round_of(const Chunking& chunking, int rank) {
  const Extents& extents = chunking.extents;
  const Interval mine = extents.projections_of(rank);
  return {
      .shape = {extents.projections, chunking.round_rows(), extents.width},
      .source_box = {{mine.first, 0, 0}, {mine.count, chunking.round_rows(), extents.width}},
      .target_box = {{0, rank * chunking.slices, 0}, {extents.projections, chunking.slices, extents.width}}};
}

}  // namespace

Reconstructor::Reconstructor(const Communicator& comm, const Device& device, const Survey& survey,
                             const Settings& settings, const Chunking& chunking,
                             std::optional<Transport> transport, const Footprint& spare)
    : comm_(comm),
      device_(device),
      chunking_(chunking),
      readings_(settings.removes_stripes_first() ? 2 : 1),
      clock_(device) {
  if (comm.size() > 1) {
    const Redistribution round = round_of(chunking, comm.rank());
    const Bytes arrays = (round.source_box.size() + round.target_box.size()) * Bytes{sizeof(float)};
    const Footprint own = exchange_footprint(chunking);
    exchange_.emplace(device, comm.handle(), round,
                      RedistributeOptions{.memory_budget = arrays + own.device + spare.device,
                                          .host_budget = own.host + spare.host,
                                          .transport = transport});
  }
  const auto make_operators = [&] {
    if (exchange_) received_.emplace(device, chunking.sinograms_size());
    band_.emplace(comm, device, survey, settings, chunking);
    slicer_.emplace(device, settings, survey.geometry_of(chunking.slices));
    staging_.emplace(device, chunking.staging_size());
  };
  // One rank of each node goes first, and the others find its kernels in the cache.
  const bool is_first = comm.node().rank() == 0;
  for (const bool firsts_turn : {true, false}) {
    together(comm, [&] {
      if (is_first == firsts_turn) make_operators();
    });
  }
}

StageSeconds Reconstructor::run(const SliceSink& sink, Progress& progress) {
  // The work counts the values that rank 0 reads, and those that it writes or pads a round with.
  const Extents& extents = chunking_.extents;
  progress.start("reconstructing",
                 readings_ * chunking_.bands() * extents.most_projections() * chunking_.window_size() +
                     chunking_.rounds_in(extents.slices) * chunking_.slices_size());
  for (Index index = 0; index < chunking_.bands(); ++index) {
    const Interval band = chunking_.band(index);
    band_->load(band, *staging_, clock_, progress);
    if (!repairs().refusal.empty()) break;
    slice(band, sink, progress);
  }
  together(comm_, [&] { device_.synchronize(); });
  return clock_.seconds();
}

View Reconstructor::sinograms_of(Index round) {
  if (!exchange_) return band_->round(round);
  clock_.on_device(Stage::exchange, [&] { exchange_->run(band_->round(round), *received_); });
  return *received_;
}

void Reconstructor::slice(const Interval& band, const SliceSink& sink, Progress& progress) {
  const Index rounds = chunking_.rounds_in(band);
  const Index area = chunking_.extents.slice_area();
  Interval earlier;
  // One more turn than there are rounds, for the last round's slices to leave in.
  for (Index round = 0; round <= rounds; ++round) {
    const Interval mine = chunking_.slices_of(band, round, comm_.rank());
    const std::optional<View> sinograms = round < rounds ? std::optional(sinograms_of(round)) : std::nullopt;
    together(comm_, [&] {
      if (mine.count > 0) {
        const View slices = slicer_->run(*sinograms, clock_);
        clock_.on_device(Stage::download, [&] { staging_->download(slices.part(0, mine.count * area)); });
      }
      const std::span<const float> values = staging_->swap();
      if (earlier.count > 0)
        clock_.on_host(Stage::write, [&] { sink(earlier, values.first(earlier.count * area)); });
    });
    if (round > 0) progress.advance(chunking_.slices_size());
    earlier = mine;
  }
}

}  // namespace weft::cli
