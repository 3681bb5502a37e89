#include "tomo/pipeline/slice_maker.hpp"

#include <fmt/format.h>

#include "transpose/lap_timer.hpp"

namespace weft::tomo {
namespace {

// Rows that are solved for together, and the output's slices among them that have their whole overlap there.
struct Block {
  Interval rows;
  Interval slices;
};

std::vector<Block> blocks_of(const Settings& settings, Index detector_height, Index block_rows, Index first) {
  const FrameRows& slices = settings.slices;
  if (settings.is_tilted()) return {{settings.rows, {0, slices.count}}};
  const Interval all = settings.solved_rows(detector_height);
  std::vector<Block> blocks;
  for (; first < slices.count; first = blocks.back().slices.end()) {
    const Interval rows{std::clamp(slices.at(first) - settings.overlap(), all.first, all.end() - block_rows),
                        block_rows};
    const Index last_row = rows.end() == all.end() ? slices.last() : rows.end() - 1 - settings.overlap();
    blocks.push_back({rows, {first, (last_row - slices.at(first)) / slices.step + 1}});
  }
  return blocks;
}

}  // namespace

SliceMaker::SliceMaker(Parts parts, Tally tally, PipelineResult& result)
    : with_(std::move(parts)), tally_(std::move(tally)), result_(result) {}

std::optional<Tally> SliceMaker::run() {
  const Settings& settings = with_.settings;
  if (settings.method != Method::fbp) {
    by_iteration();
  } else if (settings.is_tilted()) {
    by_tilted_back_projection();
  } else {
    settings.center_sweep ? by_sweep() : by_rounds();
  }
  if (!refusal().empty()) return {};
  if (settings.is_tilted() || settings.center_sweep)
    repairs_.count({settings.rows.first, settings.rows.count}, tally_.repairs);
  return tally_;
}

// Without a stage, the reading is not reported.
void SliceMaker::run_rounds(const FrameRows& rows, Index first, const Footprint& later, std::string stage,
                            const std::function<RoundSink(const Chunking&)>& sink_for) {
  LapTimer timer(with_.comm);
  const Fit fit = with_.fitter.fit(with_.survey, rows);
  result_.chunking = fit.chunking;
  result_.footprint =
      larger_of(result_.footprint, with_.fitter.make_room_for(larger_of(fit.footprint, later)));
  WorkMeter silence(with_.comm, {});
  WorkMeter& progress = stage.empty() ? silence : with_.progress;
  progress.start("compiling");
  const RoundSink sink = sink_for(fit.chunking);
  Reconstructor reconstructor(with_.comm, with_.device, with_.survey, with_.settings, fit.chunking,
                              with_.job.transport, fit.spare);
  result_.transport = reconstructor.transport().value_or(with_.fitter.transport());
  result_.seconds[Stage::plan] += timer.lap();

  progress.start(std::move(stage), reconstructor.work_from(rows.first + first));
  with_.front.guard(
      [&] { result_.seconds += reconstructor.run(rows.first + first, sink, progress, repairs_); });
  together(with_.comm, [&] {
    if (refusal().empty()) progress.finish();
  });
}

std::unique_ptr<WholeVolume> SliceMaker::read_rows(const Interval& rows, const Footprint& later,
                                                   std::string stage) {
  std::unique_ptr<WholeVolume> volume;
  run_rounds({rows.first, rows.count}, 0, later, std::move(stage), [&](const Chunking& chunking) {
    together(with_.comm, [&] {
      volume = std::make_unique<WholeVolume>(with_.comm, with_.device,
                                             with_.survey.volume_geometry(with_.settings, rows.count),
                                             with_.job.transport, result_.seconds);
    });
    return RoundSink{[&, held = chunking.round_rows()](const Interval& some, std::span<const float> values) {
      volume->take({some.first - rows.first, some.count}, held, values);
    }};
  });
  return refusal().empty() ? std::move(volume) : nullptr;
}

void SliceMaker::finish_slices(Index end) {
  const FrameRows& slices = with_.settings.slices;
  repairs_.count({slices.at(tally_.slices), end - tally_.slices, slices.step}, tally_.repairs);
  tally_.slices = end;
}

void SliceMaker::by_rounds() {
  const FrameRows& slices = with_.settings.slices;
  const Index width = with_.survey.geometry.slice_width.value();
  const auto take = [&](const Interval& some, std::span<const float> values) {
    with_.sink.add({{some.first - slices.first, 0, 0}, {some.count, width, width}}, values);
  };
  const auto reach = [&](Index end, bool ends_band) {
    finish_slices(end - slices.first);
    if (tally_.slices < slices.count) with_.sink.reach(tally_, ends_band);
  };
  run_rounds(slices, tally_.slices, {}, "reconstructing",
             [&](const Chunking& /*chunking*/) { return RoundSink{take, reach}; });
}

void SliceMaker::by_tilted_back_projection() {
  const Settings& settings = with_.settings;
  const TiltedLayout layout = with_.fitter.tilted_layout(with_.survey);
  const std::unique_ptr<WholeVolume> volume = read_rows(settings.rows, layout.footprint, "reconstructing");
  if (!volume) return;
  const std::vector<double> centers = settings.center_sweep
                                          ? with_.survey.swept_centers(settings)
                                          : std::vector{with_.survey.geometry.center.value()};
  with_.progress.start("back-projecting", centers.size() > 1 ? std::ssize(centers) : 0);
  for (Index i = 0; i < std::ssize(centers); ++i) {
    with_.front.guard([&] { volume->back_project(layout, centers[i], settings.slices, i, with_.sink.add); });
    together(with_.comm, [&] { with_.progress.advance(1); });
  }
}

void SliceMaker::by_sweep() {
  const std::unique_ptr<WholeVolume> volume =
      read_rows(with_.settings.rows, with_.fitter.sweep_footprint(with_.survey), "reading");
  if (!volume) return;
  const std::vector<double> centers = with_.survey.swept_centers(with_.settings);
  with_.progress.start("reconstructing", std::ssize(centers));
  volume->sweep(centers, with_.settings, with_.progress, with_.sink.add);
  together(with_.comm, [&] { with_.progress.finish(); });
}

void SliceMaker::by_iteration() {
  const Settings& settings = with_.settings;
  const Iteration iteration = with_.survey.iteration(settings);
  const SolverLayout layout = with_.fitter.solver_layout(with_.survey, tally_.block_rows);
  tally_.block_rows = layout.rows;
  const std::vector<Block> blocks =
      blocks_of(settings, with_.survey.frames.projections.height(), layout.rows, tally_.slices);
  const ResidualReport report = [&](Index /*done*/, double residual) {
    with_.progress.note(fmt::format("residual {:.3g}", residual));
    together(with_.comm, [&] { with_.progress.advance(1); });
  };
  for (const Block& block : blocks) {
    const bool is_first = &block == blocks.data();
    const std::unique_ptr<WholeVolume> volume =
        read_rows(block.rows, layout.footprint, is_first ? "reading" : "");
    if (!volume) return;
    if (is_first) with_.progress.start("iterating", std::ssize(blocks) * iteration.count);
    const FrameRows kept{settings.slices.at(block.slices.first) - block.rows.first, block.slices.count,
                         settings.slices.step};
    with_.front.guard([&] {
      tally_.residual = std::max(tally_.residual, volume->solve(layout, iteration, report, kept,
                                                                block.slices.first, with_.sink.add));
    });
    if (settings.is_tilted()) return;
    finish_slices(block.slices.end());
    // The first call starts the flush, and the second waits for it.
    for (int call = 0; call < 2 && &block != &blocks.back(); ++call) with_.sink.reach(tally_, true);
  }
}

}  // namespace weft::tomo
