#include "local/codegen/exchanges.hpp"

#include <fmt/format.h>

namespace weft::codegen {
namespace {

Memory memory_of(const Block& block, const Step& step, Index r) {
  return step.spans_cluster ? block.frame.shared_of(r % block.frame.tile.cluster) : block.frame.shared(true);
}

Block::Read reader(const Block& block, const Step& step) {
  return [&](const Int& line, const Int& item) {
    Points points;
    for (Index r = 0; r < step.items.points; ++r)
      points.push_back(memory_of(block, step, r).load(step.slot(line, item, r)));
    return points;
  };
}

Block::Write writer(const Block& block, const Step& step) {
  return [&](const Int& line, const Int& item, const Points& points) {
    for (Index r = 0; r < step.items.points; ++r)
      memory_of(block, step, r).store(step.slot(line, item, r), points[r]);
  };
}

// A work item writes back to the slots that it read, so an exchange takes one barrier.
void record_whole(const Block& block, const Block::Read& load, std::span<const Step> steps,
                  const Block::Write& store) {
  const Tile& tile = block.frame.tile;
  for (const Step& step : steps) {
    const bool is_first = &step == &steps.front();
    const bool is_last = &step == &steps.back();
    const bool reaches_others = tile.cluster > 1 && step.spans_cluster;
    const Block::Read read = is_first ? load : reader(block, step);
    const Block::Write write = [&](const Int& line, const Int& item, const Points& points) {
      (is_last ? store : writer(block, step))(line, item, step.compute(line, item, points));
    };

    // Spare threads would read ahead in slots that the last butterfly writes.
    const bool reads_slots = tile.pairs && block.frame.reduction().starts_paired;
    const bool can_read_ahead = !reads_slots || step.items.count * tile.lines % tile.threads == 0;

    // A block's shared memory is there only from its start to its end.
    if (is_first && reaches_others) block.frame.code.statement("CLUSTER_STARTED();");
    const bool holds_others_back = is_last && reaches_others;
    if (!is_first)
      block.barrier(step.spans_cluster || (&step - 1)->spans_cluster ? Block::Reach::cluster
                                                                     : Block::Reach::block);
    if ((is_first && (is_last || tile.input)) || (is_last && tile.output && !tile.output.is_in_place) ||
        holds_others_back) {
      block.read_then_write(step.items, read, write, /*with_barrier=*/true);
    } else if (is_first && can_read_ahead) {
      block.run_ahead(step.items, read, write);
    } else {
      block.run(step.items, [&](const Int& line, const Int& item) { write(line, item, read(line, item)); });
    }
  }
}

// Threads write their points and read the next ones, one slice of the lines at a time. Both sets are in the
// same variables, since a thread that waits for its turn has no registers for two.
std::vector<Points> exchange_in_slices(const Block& block, const Step& from, std::vector<Points> held,
                                       const Step& to) {
  Code& code = block.frame.code;
  const Tile& tile = block.frame.tile;
  Points variables;
  const auto variable = [&](const Real& value) {
    return Real(code, Code::name(code.define_afresh(code.real_type(), value.text(code))));
  };
  for (Points& points : held) {
    for (Complex& z : points) variables.push_back(z = {variable(z.re), variable(z.im)});
  }
  const std::vector<Block::Assignment> readers = block.assignments(to.items);
  std::vector<Points> next(readers.size());
  for (Index i = 0; i < std::ssize(readers) * to.items.points; ++i) {
    if (i == std::ssize(variables)) variables.push_back({variable(0), variable(0)});
    next[i / to.items.points].push_back(variables[i]);
  }

  const Index lines = tile.lines / tile.slices;
  const Int line = block.frame.thread % lines;
  Int::loop(code, tile.slices, [&](const Int& slice) {
    const Bool has_turn = equal(block.frame.thread % tile.lines / lines, slice);
    when(has_turn, [&] {
      Block::write_all(block.assignments(from.items), held,
                       [&](const Int&, const Int& item, const Points& points) {
                         writer(block, from)(line, item, points);
                       });
    });
    code.statement("BARRIER();");
    when(has_turn, [&] {
      for (std::size_t round = 0; round < readers.size(); ++round) {
        const Points points = reader(block, to)(line, readers[round].item);
        for (std::size_t r = 0; r < points.size(); ++r) {
          code.statement(fmt::format("{} = {}; {} = {};", next[round][r].re.text(code),
                                     points[r].re.text(code), next[round][r].im.text(code),
                                     points[r].im.text(code)));
        }
      }
    });
    code.statement("BARRIER();");
  });
  return next;
}

// The whole tile stays in registers. A thread keeps its line, since the lines are the lanes of every step.
void record_in_slices(const Block& block, const Block::Read& load, std::span<const Step> steps,
                      const Block::Write& store) {
  std::vector<Points> held;
  for (const Block::Assignment& mine : block.assignments(steps.front().items))
    held.push_back(load(mine.line, mine.item));
  for (const Step& step : steps.first(steps.size() - 1)) {
    const std::vector<Block::Assignment> all = block.assignments(step.items);
    for (std::size_t i = 0; i < all.size(); ++i) held[i] = step.compute(all[i].line, all[i].item, held[i]);
    block.after_first_loads();
    held = exchange_in_slices(block, step, held, *(&step + 1));
  }
  Block::write_all(block.assignments(steps.back().items), held,
                   [&](const Int& line, const Int& item, const Points& points) {
                     store(line, item, steps.back().compute(line, item, points));
                   });
}

}  // namespace

void record_steps(const Block& block, const Block::Read& load, std::span<const Step> steps,
                  const Block::Write& store) {
  (block.frame.tile.slices > 1 ? record_in_slices : record_whole)(block, load, steps, store);
}

}  // namespace weft::codegen
