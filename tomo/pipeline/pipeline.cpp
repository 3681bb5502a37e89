#include "tomo/pipeline/pipeline.hpp"

#include <algorithm>

#include "io/frame_files.hpp"
#include "tomo/pipeline/fitter.hpp"
#include "tomo/pipeline/gathered_volume.hpp"
#include "tomo/pipeline/reconstructor.hpp"
#include "tomo/pipeline/record.hpp"
#include "tomo/pipeline/slice_encoder.hpp"
#include "transpose/lap_timer.hpp"

namespace weft::tomo {
namespace {

StageSeconds slowest(const Communicator& comm, const StageSeconds& mine) {
  StageSeconds most;
  for (const StageSeconds& theirs : comm.gather(mine))
    std::ranges::transform(most.all, theirs.all, most.all.begin(), std::ranges::max);
  return most;
}

Settings with_format(Settings settings, const std::optional<OutputFlags>& files) {
  if (!files && (settings.uint16 || settings.format))
    fail<UsageError>("The options uint16 and format go with an output file.");
  if (files && !settings.format && has_tiff_ending(files->result.file)) settings.format = Format::tiff;
  return settings;
}

std::optional<OutputFlags> in_format(std::optional<OutputFlags> files, const Settings& settings) {
  if (!files || settings.format != Format::tiff) return files;
  files->kind = has_tiff_ending(files->result.file) ? OutputKind::tiff_file : OutputKind::tiff_folder;
  files->first_number = settings.slices.first;
  return files;
}

}  // namespace

PipelineResult run_pipeline(const Communicator& comm, const Device& device, const ScanJob& job,
                            const Front& front) {
  LapTimer whole_run(comm);
  LapTimer timer(comm);
  WorkMeter progress(comm, front.progress);
  progress.start("planning");
  Scan scan = front.open ? front.open() : Scan(comm, job.scan);
  const Settings settings = complete(with_format(job.settings, front.files), scan);
  const std::optional<OutputFlags> files = in_format(front.files, settings);
  // The survey decides the slices' width, but a bad name should not wait for it.
  std::optional<Outputs> outputs;
  if (files) outputs.emplace(comm, *files, NewDataset(), scan.files());
  const Fitter fitter(comm, device, scan, settings, job.budgets, job.transport,
                      {files && files->preview, !files});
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
  if (files)
    outputs
        .emplace(comm, *files, NewDataset{.shape = result.shape, .is_uint16 = settings.uint16}, scan.files())
        .create();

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
  const auto make_slices = [&](const BoxSink& store) {
    SliceEncoder encoder =
        together(comm, [&] { return SliceEncoder(settings, files ? files->result.file : "", store); });
    const BoxSink sink = [&](const Box& box, std::span<const float> values) { encoder.add(box, values); };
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
    encoder.finish(comm, result.parameters);
  };
  if (outputs) {
    outputs->write_volume([&](const BoxSink& store) {
      make_slices(store);
      outputs->set_attributes(result.parameters);
    });
    result.output = outputs->location();
    result.preview = files.value().preview;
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
