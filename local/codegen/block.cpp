#include "local/codegen/block.hpp"

#include <utility>

#include "core/arithmetic.hpp"

namespace weft::codegen {

Block::Block(Frame& kernel_frame)
    : frame(kernel_frame),
      first_(frame.block * frame.tile.lines),
      last_(min(frame.line_count * frame.kernel.pieces - 1 - first_, frame.tile.lines - 1)
                .within({0, frame.tile.lines - 1})) {}

Int Block::number_of(const Int& line) const {
  return (first_ + min(line, last_)).within({0, frame.pass.lines_per_round * frame.kernel.pieces - 1});
}

void Block::after_first_loads() const {
  if (const auto work = std::exchange(before_barrier_, {})) work();
}

void Block::barrier(Reach reach) const {
  after_first_loads();
  frame.code.statement(reach == Reach::cluster && frame.tile.cluster > 1 ? "CLUSTER_BARRIER();"
                                                                         : "BARRIER();");
}

Index Block::rounds(const WorkItems& items) const {
  return ceil_div(ceil_div(items.count, frame.tile.cluster) * frame.tile.lines, frame.tile.threads);
}

// More unrolling costs compile time and gains nothing. A convolution or a fused filter has twice the stages,
// and waits less for memory.
bool Block::unrolls(const WorkItems& items) const {
  const PassPlan& pass = frame.pass;
  const Index most_points =
      pass.method.is_convolution() || pass.lines.way_back ? kLargestRadix / 2 : kLargestRadix;
  return rounds(items) == 1 || rounds(items) * items.points <= most_points;
}

// Threads with nothing left to do repeat the last work item as far as its reads, which needs no branch.
Block::Assignment Block::assignment(const WorkItems& items, const Int& round) const {
  const Index count = ceil_div(items.count, frame.tile.cluster);
  const Index total = count * frame.tile.lines;
  const Int wanted = frame.thread + round * frame.tile.threads;
  const Int number = min(wanted, total - 1);
  const Int lane = number % items.lanes;
  const Int line = lane + number / (items.lanes * count) * items.lanes;
  const Bool is_left = wanted < total;
  const Int item = number / items.lanes % count * frame.tile.cluster + frame.rank;
  return {line, min(item, items.count - 1), is_left & (line < last_ + 1) & (item < items.count)};
}

void Block::run(const WorkItems& items, const Work& work) const {
  if (unrolls(items)) {
    return read_then_write(
        items, {}, [&](const Int& line, const Int& item, const Points&) { work(line, item); },
        /*with_barrier=*/false);
  }
  Int::loop(frame.code, rounds(items), [&](const Int& round) {
    const Assignment mine = assignment(items, round);
    when(mine.is_real, [&] { work(mine.line, mine.item); });
  });
}

std::vector<Block::Assignment> Block::assignments(const WorkItems& items) const {
  std::vector<Assignment> all;
  for (Index round = 0; round < rounds(items); ++round) all.push_back(assignment(items, round));
  return all;
}

// Consecutive assignments under the same condition share one branch.
void Block::write_all(const std::vector<Assignment>& all, const std::vector<Points>& held,
                      const Write& write) {
  for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
    while (end < all.size() && all[end].is_real.same_as(all[first].is_real)) ++end;
    when(all[first].is_real, [&] {
      for (std::size_t i = first; i < end; ++i) write(all[i].line, all[i].item, held[i]);
    });
  }
}

void Block::read_then_write(const WorkItems& items, const Read& read, const Write& write,
                            bool with_barrier) const {
  const std::vector<Assignment> all = assignments(items);
  std::vector<Points> held(all.size());
  for (std::size_t i = 0; read && i < all.size(); ++i) held[i] = read(all[i].line, all[i].item);
  if (with_barrier) barrier(Reach::cluster);
  write_all(all, held, write);
}

void Block::run_ahead(const WorkItems& items, const Read& read, const Write& write) const {
  if (items.points == 1 || unrolls(items)) {
    read_then_write(items, read, write, /*with_barrier=*/false);
  } else {
    run(items, [&](const Int& line, const Int& item) { write(line, item, read(line, item)); });
  }
}

}  // namespace weft::codegen
