#include "tomo/pipeline/reconstructor.hpp"

#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

Redistribution round_of(const Chunking& chunking, int rank) {
  const Extents& extents = chunking.extents;
  const Interval mine = extents.projections_of(rank);
  return {
      .shape = {extents.projections, chunking.round_rows(), extents.width},
      .source_box = {{mine.first, 0, 0}, {mine.count, chunking.round_rows(), extents.width}},
      .target_box = {{0, rank * chunking.slices, 0}, {extents.projections, chunking.slices, extents.width}}};
}

// A sweep without a tilt filters anew for each centre.
bool needs_ramp(const Settings& settings) {
  return settings.method == Method::fbp && (settings.is_tilted() || !settings.center_sweep);
}

bool removes_stripes_last(const Survey& survey, const Settings& settings) {
  return settings.ring_width && !survey.removes_stripes_first(settings);
}

}  // namespace

Reconstructor::Reconstructor(const Communicator& comm, const Device& device, const Survey& survey,
                             const Settings& settings, const Chunking& chunking,
                             std::optional<Transport> transport, const Footprint& spare)
    : comm_(comm),
      device_(device),
      chunking_(chunking),
      readings_(survey.removes_stripes_first(settings) ? 2 : 1),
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
    const Geometry geometry = survey.geometry_of(chunking.slices);
    slices_.emplace(device, chunking.slices_size());
    if (needs_ramp(settings))
      ramp_.emplace(device, geometry, settings.window, std::nullopt, settings.extension);
    if (!settings.needs_all_rows()) projector_.emplace(device, geometry);
    if (removes_stripes_last(survey, settings))
      stripes_.emplace(device, geometry, settings.ring_width.value());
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

Bytes Reconstructor::device_bytes(const Device& device, const Survey& survey, const Settings& settings,
                                  const Chunking& chunking) {
  const Geometry geometry = survey.geometry_of(chunking.slices);
  const Bytes stripes =
      removes_stripes_last(survey, settings) ? StripeFilter::device_bytes(device, geometry) : 0;
  return Band::device_bytes(device, survey, settings, chunking) + stripes +
         (needs_ramp(settings) ? RampFilter::device_bytes(device, geometry) : 0) +
         (settings.needs_all_rows() ? 0 : Projector::device_bytes(device, geometry));
}

// The work counts the values that rank 0 reads, and those that it writes or pads a round with.
Index Reconstructor::work_from(Index first) const {
  const Extents& extents = chunking_.extents;
  const Index done = first - extents.slices.first;
  return readings_ * (chunking_.bands() - done / chunking_.band_rows()) * extents.most_projections() *
             chunking_.window_size() +
         (chunking_.rounds_in(extents.slices) - done / chunking_.round_rows()) * chunking_.result_size();
}

// A run that goes on keeps to the bands and rounds of a whole one, and so gives the same bits.
StageSeconds Reconstructor::run(Index first, const RoundSink& sink, WorkMeter& progress, RepairLog& repairs) {
  for (Index index = 0; index < chunking_.bands(); ++index) {
    const Interval band = chunking_.band(index);
    if (band.end() <= first) continue;
    band_->load(band, *staging_, clock_, progress, repairs);
    if (!repairs.refusal.empty()) break;
    slice(band, std::max(first, band.first), sink, progress);
  }
  together(comm_, [&] { device_.synchronize(); });
  return clock_.seconds();
}

View Reconstructor::sinograms_of(Index round) {
  if (!exchange_) return band_->round(round);
  clock_.on_device(Stage::exchange, [&] { exchange_->run(band_->round(round), *received_); });
  return *received_;
}

Interval Reconstructor::queue_round(const Interval& band, Index round) {
  const Interval mine = chunking_.slices_of(band, round, comm_.rank());
  const View sinograms = sinograms_of(round);
  together(comm_, [&] {
    if (mine.count == 0) return;
    if (stripes_) clock_.on_device(Stage::rings, [&] { stripes_->apply(sinograms); });
    if (ramp_) clock_.on_device(Stage::ramp, [&] { ramp_->apply(sinograms); });
    if (!projector_) return;
    clock_.on_device(Stage::back_project, [&] { projector_->back_project(sinograms, *slices_); });
    const View made = slices_->view().part(0, mine.count * chunking_.extents.slice_area());
    clock_.on_device(Stage::download, [&] { staging_->download(made); });
  });
  if (projector_) return mine;
  if (exchange_)
    clock_.on_device(Stage::exchange, [&] { exchange_->adjoint(sinograms, band_->round(round)); });
  together(comm_,
           [&] { clock_.on_device(Stage::download, [&] { staging_->download(band_->round(round)); }); });
  return chunking_.rows_of(band, round);
}

void Reconstructor::slice(const Interval& band, Index first, const RoundSink& sink, WorkMeter& progress) {
  const Index first_round = (first - band.first) / chunking_.round_rows();
  const Index rounds = chunking_.rounds_in(band);
  const Index area = chunking_.extents.slice_area();
  Interval earlier;
  // One more turn than there are rounds, for the last round's slices to leave in.
  for (Index round = first_round; round <= rounds; ++round) {
    const Interval queued = round < rounds ? queue_round(band, round) : Interval();
    together(comm_, [&] {
      const std::span<const float> values = staging_->swap();
      const Index skipped = std::clamp<Index>(first - earlier.first, 0, earlier.count);
      const Interval wanted{earlier.first + skipped, earlier.count - skipped};
      if (wanted.count == 0) return;
      clock_.on_host(Stage::write, [&] {
        sink.take(wanted, projector_ ? values.subspan(skipped * area, wanted.count * area)
                                     : values.first(chunking_.result_size()));
      });
    });
    earlier = queued;
    if (round == first_round) continue;
    clock_.on_host(Stage::write,
                   [&] { sink.reach(chunking_.rows_of(band, round - 1).end(), round == rounds); });
    together(comm_, [&] { progress.advance(chunking_.result_size()); });
  }
}

}  // namespace weft::tomo
