#include "local/codegen/block.hpp"

#include <utility>

#include "core/arithmetic.hpp"

namespace weft::codegen {

Block::Block(Frame& frame)
    : frame_(frame),
      first_(frame.block() * frame.tile().lines),
      last_(min(frame.line_count() * frame.kernel().pieces - 1 - first_, frame.tile().lines - 1)
                .within({0, frame.tile().lines - 1})) {}

Int Block::number_of(const Int& line) const {
  return (first_ + min(line, last_)).within({0, frame_.pass().lines_per_round * frame_.kernel().pieces - 1});
}

void Block::barrier() const {
  if (const auto work = std::exchange(before_barrier_, {})) work();
  frame_.code().statement("BARRIER();");
}

Index Block::rounds(const WorkItems& items) const {
  return ceil_div(items.count * frame_.tile().lines, frame_.tile().threads);
}

// More unrolling costs compile time and gains nothing. A convolution or a fused filter has twice the stages,
// and waits less for memory.
bool Block::unrolls(const WorkItems& items) const {
  const PassPlan& pass = frame_.pass();
  const Index most_points =
      pass.method.is_convolution() || pass.lines.way_back ? kLargestRadix / 2 : kLargestRadix;
  return rounds(items) == 1 || rounds(items) * items.points <= most_points;
}

// Threads with nothing left to do repeat the last work item as far as its reads, which needs no branch.
Block::Assignment Block::assignment(const WorkItems& items, const Int& round) const {
  const Index total = items.count * frame_.tile().lines;
  const Int wanted = frame_.thread() + round * frame_.tile().threads;
  const Int number = min(wanted, total - 1);
  const Int lane = number % items.lanes;
  const Int line = lane + number / (items.lanes * items.count) * items.lanes;
  const Bool is_left = wanted < total;
  return {line, number / items.lanes % items.count, is_left & (line < last_ + 1)};
}

std::vector<Block::Assignment> Block::assignments(const WorkItems& items) const {
  std::vector<Assignment> all;
  all.reserve(rounds(items));
  for (Index round = 0; round < rounds(items); ++round) all.push_back(assignment(items, round));
  return all;
}

// Consecutive assignments under the same condition share one branch.
void Block::for_real_assignments(const std::vector<Assignment>& assignments,
                                 const std::function<void(std::size_t)>& body) {
  for (std::size_t first = 0, end = 0; first < assignments.size(); first = end) {
    while (end < assignments.size() && assignments[end].is_real.same_as(assignments[first].is_real)) ++end;
    when(assignments[first].is_real, [&] {
      for (std::size_t i = first; i < end; ++i) body(i);
    });
  }
}

void Block::run(const WorkItems& items, const Work& work) const {
  if (unrolls(items)) {
    const std::vector<Assignment> all = assignments(items);
    for_real_assignments(all, [&](std::size_t i) { work(all[i].line, all[i].item); });
    return;
  }
  Int::loop(frame_.code(), rounds(items), [&](const Int& round) {
    const Assignment mine = assignment(items, round);
    when(mine.is_real, [&] { work(mine.line, mine.item); });
  });
}

void Block::read_then_write(const WorkItems& items, const Read& read, const Write& write,
                            bool with_barrier) const {
  const std::vector<Assignment> all = assignments(items);
  std::vector<Points> held;
  held.reserve(all.size());
  for (const Assignment& mine : all) held.push_back(read(mine.line, mine.item));
  if (with_barrier) barrier();
  for_real_assignments(all, [&](std::size_t i) { write(all[i].line, all[i].item, held[i]); });
}

void Block::run_ahead(const WorkItems& items, const Read& read, const Write& write) const {
  if (items.points == 1 || unrolls(items)) {
    read_then_write(items, read, write, false);
  } else {
    run(items, [&](const Int& line, const Int& item) { write(line, item, read(line, item)); });
  }
}

void Block::run_across_barrier(const WorkItems& items, const Read& read, const Write& write) const {
  read_then_write(items, read, write, true);
}

}  // namespace weft::codegen
