#include "tomo/pipeline/pipeline.hpp"

#include <algorithm>

#include "io/frame_files.hpp"
#include "tomo/pipeline/gathered_volume.hpp"
#include "tomo/pipeline/record.hpp"
#include "tomo/pipeline/slice_files.hpp"
#include "tomo/pipeline/slice_maker.hpp"
#include "tomo/pipeline/terms.hpp"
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
  if (settings.center_sweep) return files;
  files->first_number = settings.slices.first;
  files->number_step = settings.slices.step;
  return files;
}

Coding coding_of(const Settings& settings, Index width) {
  constexpr double kCentimetre = 0.01;
  return {.kept = settings.kept_box(width, true),
          .factor = settings.per_cm ? kCentimetre / settings.pixel_size.value() : 1};
}

// Only on rank 0.
Entries journal_terms(const Communicator& comm, const Scan& scan, const ScanJob& job, const Front& front) {
  return together(comm, [&] {
    if (comm.rank() != 0) return Entries();
    Entries terms = terms_of(job.settings);
    terms.merge(terms_of(scan));
    terms["the version of weftfft"] = version();
    if (front.digest) terms["the digest of the arrays"] = front.digest();
    return terms;
  });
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
  // This may add to the scan's files, which the output must spare.
  const std::vector<Travel> travels = travels_of(scan, settings);
  const std::optional<OutputFlags> names = in_format(front.files, settings);
  // The survey may decide the slices' width, but a bad name should not wait for it.
  if (names) const Outputs checked(comm, *names, NewDataset(), scan.files());
  Fitter fitter(comm, device, scan, settings, job.budgets, job.transport, {names && names->preview, !names});
  fitter.make_room_for_survey();
  PipelineResult result{.input = scan.parts().data.value_or(Location()), .device = device.info()};
  std::optional<SliceFiles> files;
  const auto begin_files = [&](Index width) {
    files.emplace(comm, names.value(), settings, coding_of(settings, width), scan.files(),
                  journal_terms(comm, scan, job, front));
  };
  // The files then claim their room while the survey reads.
  if (const std::optional<Index> width = width_by_angles(scan, settings); names && width) begin_files(*width);
  result.seconds[Stage::plan] = timer.lap();

  progress.start("surveying the frames");
  const Survey survey =
      survey_scan(comm, device, scan, settings, travels, [&] { fitter.require_room_for_whole_frames(); });
  result.seconds[Stage::center] = timer.lap();

  const Index width = survey.geometry.slice_width.value();
  const Coding coding = coding_of(settings, width);
  result.shape = coding.kept.shape;
  std::optional<GatheredVolume> volume;
  SliceSink sink;
  if (names) {
    if (!files) begin_files(width);
    files.value().open();
    sink = {std::bind_front(&SliceFiles::add, &*files), std::bind_front(&SliceFiles::reach, &*files)};
    result.output = files->location();
    result.preview = names->preview;
    result.resumed_slices = files->earlier().slices;
  } else {
    sink.add = [&, gather = std::bind_front(&GatheredVolume::add, &volume.emplace(comm, result.shape))](
                   const Box& box, std::span<const float> values) { encode(box, values, coding, gather); };
  }
  result.seconds[Stage::plan] += timer.lap();

  SliceMaker maker({comm, device, job, front, settings, survey, fitter, progress, sink},
                   files ? files->earlier() : Tally(), result);
  const std::optional<Tally> tally = maker.run();
  if (!tally) {
    if (files) files->discard();
    throw UsageError(maker.refusal());
  }
  result.parameters = attributes_of(scan, settings, survey, *tally);
  progress.start(files ? "flushing" : "gathering");
  timer.restart();
  if (files) files->finish(result.parameters);
  if (volume) result.volume = volume->take();
  result.seconds[Stage::write] += timer.lap();
  result.seconds[Stage::total] = whole_run.lap();
  result.seconds = slowest(comm, result.seconds);
  return result;
}

}  // namespace weft::tomo
