#include "tomo/pipeline/pipeline.hpp"

#include <algorithm>

#include "tomo/pipeline/fitter.hpp"
#include "tomo/pipeline/gathered_volume.hpp"
#include "tomo/pipeline/reconstructor.hpp"
#include "tomo/pipeline/record.hpp"
#include "transpose/lap_timer.hpp"

namespace weft::tomo {
namespace {

StageSeconds slowest(const Communicator& comm, const StageSeconds& mine) {
  StageSeconds most;
  for (const StageSeconds& theirs : comm.gather(mine))
    std::ranges::transform(most.all, theirs.all, most.all.begin(), std::ranges::max);
  return most;
}

}  // namespace

PipelineResult run_pipeline(const Communicator& comm, const Device& device, const ScanJob& job,
                            const Front& front) {
  LapTimer whole_run(comm);
  LapTimer timer(comm);
  WorkMeter progress(comm, front.progress);
  progress.start("planning");
  Scan scan = front.open ? front.open() : Scan(comm, job.scan);
  const Settings settings = complete(job.settings, scan);
  // The survey decides the slices' width, but a bad name should not wait for it.
  std::optional<Outputs> outputs;
  if (front.files) outputs.emplace(comm, *front.files, NewDataset(), scan.files());
  const Fitter fitter(comm, device, scan, settings, job.budgets, job.transport,
                      {front.files && front.files->preview, !front.files});
  fitter.require_room_for_survey();
  double plan_seconds = timer.lap();

  progress.start("surveying the frames");
  const Survey survey = survey_scan(comm, device, scan, settings);
  const double center_seconds = timer.lap();

  const Fit fit = fitter.fit(survey);
  const Index width = fit.chunking.extents.slice_width;
  PipelineResult result{.input = scan.parts().data.value_or(Location()),
                        .shape = {settings.slices.count, width, width},
                        .device = device.info(),
                        .chunking = fit.chunking,
                        .footprint = fit.peak()};
  if (front.files)
    outputs.emplace(comm, *front.files, NewDataset{.shape = result.shape}, scan.files()).create();

  progress.start("compiling");
  std::optional<TiltedVolume> tilted;
  if (fit.tilted)
    together(comm, [&] { tilted.emplace(comm, device, fitter.whole_geometry(survey), *fit.tilted); });
  std::optional<Reconstructor> reconstructor(std::in_place, comm, device, survey, settings, fit.chunking,
                                             job.transport,
                                             fit.budget - fit.footprint + Footprint{fit.reserve.device});
  result.transport = reconstructor->transport().value_or(fit.transport);
  plan_seconds += timer.lap();

  StageSeconds seconds;
  const auto make_slices = [&](const BoxSink& sink) {
    const auto take = [&](const Interval& rows, std::span<const float> values) {
      if (tilted) return tilted->take(rows, fit.chunking.round_rows(), values);
      sink({{rows.first - settings.slices.first, 0, 0}, {rows.count, width, width}}, values);
    };
    front.guard([&] { seconds = reconstructor->run(take, progress); });
    if (!reconstructor->repairs().refusal.empty()) throw UsageError(reconstructor->repairs().refusal);
    result.parameters = attributes_of(scan, settings, survey, reconstructor->repairs());
    if (tilted) {
      reconstructor.reset();
      progress.start("back-projecting");
      front.guard([&] { tilted->back_project(settings.slices, job.transport, sink, seconds); });
    }
    progress.start(outputs ? "flushing" : "gathering");
    timer.restart();
  };
  if (outputs) {
    outputs->write([&] { return Preview::of_volume(result.shape, f32); },
                   [&](DatasetWriter& writer, Preview* preview) {
                     make_slices([&](const Box& box, std::span<const float> values) {
                       writer.write_alone(box, values);
                       if (preview != nullptr) preview->add(box, f32, std::as_bytes(values));
                     });
                     outputs->set_attributes(result.parameters);
                   });
    result.output = outputs->location();
    result.preview = front.files.value().preview;
  } else {
    GatheredVolume volume(comm, result.shape);
    make_slices([&](const Box& box, std::span<const float> values) { volume.add(box, values); });
    result.volume = volume.take();
  }
  seconds[Stage::write] += timer.lap();
  seconds[Stage::plan] += plan_seconds;
  seconds[Stage::center] = center_seconds;
  seconds[Stage::total] = whole_run.lap();
  result.seconds = slowest(comm, seconds);
  return result;
}

}  // namespace weft::tomo
