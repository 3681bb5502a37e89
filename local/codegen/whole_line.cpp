#include "core/element.hpp"
#include "local/codegen/arrays.hpp"
#include "local/codegen/convolution.hpp"
#include "local/codegen/kernel.hpp"
#include "local/codegen/line_formulas.hpp"
#include "local/codegen/packing.hpp"
#include "local/codegen/response.hpp"
#include "local/codegen/window.hpp"

namespace weft::codegen {
namespace {

struct Staged {
  Source source;
  Sink sink;
};

Staged staged(Frame& frame, const StagingArea& area, bool holds_complex) {
  const Memory shared = frame.shared(holds_complex);
  const auto slot = [area](const Int& line, const Int& i) {
    return area.start + line * area.pitch + i + (area.run > 0 ? i / area.run * area.gap : Int(0));
  };
  return {[=](const Int& line, const Int& i) { return shared.load(slot(line, i)); },
          [=](const Int& line, const Int& i, const Complex& value) { shared.store(slot(line, i), value); }};
}

void transform_core(const Block& block, const Source& source, const Sink& sink) {
  const Stages stages(block);
  switch (block.frame.pass.method.algorithm) {
    case Algorithm::direct: stages.forward(source, sink); break;
    case Algorithm::rader: rader(block, stages, source, sink); break;
    case Algorithm::bluestein: bluestein(block, stages, source, sink); break;
  }
}

Source start_pairs(const Block& block, const PairSource& source) {
  const Index m = block.frame.pass.reduction.length;
  const Tile& tile = block.frame.tile;
  const Staged core = staged(block.frame, tile.pairs, true);
  block.run_ahead({m / 2 + 1, tile.load_lanes}, source, [&](const Int& line, const Int& k, const Points& z) {
    const Bool has_partner = Int(0) < k;
    when(has_partner, [&] { core.sink(line, m - k, z[1]); });
    core.sink(line, k, z[0]);
  });
  block.barrier();
  return core.source;
}

// The middle point of an even length is its own partner. Leaving it for last keeps the others' count round.
void finish_pairs(const Block& block, const Source& core, const PairSink& sink) {
  const Index m = block.frame.pass.reduction.length;
  const auto finish = [&](const Int& line, const Int& k) {
    const Complex z = core(line, k);
    sink(line, k, z, core(line, k.range().low > 0 ? m - k : (m - k) % m));
  };
  block.run({(m + 1) / 2, block.frame.tile.store_lanes, 2}, finish);
  if (m % 2 == 0) block.run({}, [&](const Int& line, const Int&) { finish(line, m / 2); });
}

void transform(const Block& block, const Source& source, const Sink& sink) {
  Frame& frame = block.frame;
  const LineFormulas formulas = formulas_for(frame, source, sink);
  if (frame.pass.has_paired_stage) {
    return frame.reduction().is_paired
               ? Stages(block).forward_to_pairs(formulas.source, formulas.pair_sink)
               : Stages(block).mirrored_from_pairs(formulas.pair_source, formulas.sink);
  }
  if (frame.reduction().starts_paired && frame.tile.pairs)
    return transform_core(block, start_pairs(block, formulas.pair_source), formulas.sink);
  if (!frame.reduction().is_paired) return transform_core(block, formulas.source, formulas.sink);
  const Staged core = staged(frame, frame.tile.output, true);
  transform_core(block, formulas.source, core.sink);
  block.barrier();
  finish_pairs(block, core.source, formulas.pair_sink);
}

void go_back(const Block& block, const Source& source, const Multiplier& multiply, const Sink& sink) {
  Frame& frame = block.frame;
  const PassPlan& pass = frame.pass;
  if (pass.filters_in_registers()) return Stages(block).convolve(source, multiply, sink);

  // A c2c goes back as the conjugate of the conjugate's transform.
  const bool is_c2c = pass.lines.kind == LineKind::c2c;
  const auto conjugated = [=](const Complex& z) { return is_c2c ? conj(z) : z; };
  const Staged spectrum = staged(frame, frame.tile.spectrum, is_c2c || pass.lines.kind == LineKind::r2c);
  const Sink multiplying = [&](const Int& line, const Int& k, const Complex& z) {
    spectrum.sink(line, k, conjugated(multiply(line, k, z)));
  };
  const Source mixing = [&](const Int& line, const Int& k) {
    const Int first = line / 2 * 2;
    const Complex z = multiply(line, k, {spectrum.source(first, k).re, spectrum.source(first + 1, k).re});
    return Complex{select(equal(line % 2, 0), z.re, z.im)};
  };
  transform(block, source, pass.lines.mixes_parts ? spectrum.sink : multiplying);
  block.barrier();
  frame.go_back();
  transform(block, pass.lines.mixes_parts ? mixing : spectrum.source,
            [&](const Int& line, const Int& i, const Complex& z) { sink(line, i, conjugated(z)); });
}

}  // namespace

void record_whole_line(const Block& block) {
  Frame& frame = block.frame;
  const Tile& tile = frame.tile;
  const Lines& lines = frame.pass.lines;
  const LineMap line_in_launch = [&](const Int& line) { return block.number_of(line); };
  Source load = array_source(frame, line_in_launch);
  const Sink store = multiplied(frame, line_in_launch, array_sink(frame, line_in_launch));
  if (frame.kernel.hints.lines_ahead > 0) block.before_next_barrier([&block] { prefetch_ahead(block); });

  if (tile.input) {
    const Staged input = staged(frame, tile.input, is_complex(lines.load.element));
    block.run_ahead(
        {lines.load.length, tile.load_lanes},
        [&](const Int& line, const Int& i) { return Points{load(line, i)}; },
        [&](const Int& line, const Int& i, const Points& points) { input.sink(line, i, points.front()); });
    block.barrier();
    load = input.source;
  }

  const auto compute = [&](const Sink& sink) {
    const Source source = padded(frame, load);
    lines.way_back ? go_back(block, source, response_of(frame, line_in_launch), sink)
                   : transform(block, source, sink);
  };
  if (!tile.results && (!tile.output || frame.reduction().is_paired)) return compute(cropped(frame, store));

  const Staged output =
      staged(frame, tile.results ? tile.results : tile.output, is_complex(lines.store.element));
  compute(tile.results ? output.sink : cropped(frame, output.sink));
  block.barrier();
  const Source results = tile.results ? folded(frame, output.source) : output.source;
  if (lines.store.bits > 0) return store_packed_tile(block, line_in_launch, results);
  block.run({lines.store.length, tile.store_lanes},
            [&](const Int& line, const Int& i) { store(line, i, results(line, i)); });
}

}  // namespace weft::codegen
