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

Index Block::rounds(const Jobs& jobs) const {
  return ceil_div(jobs.count * frame_.tile().lines, frame_.tile().threads);
}

// More unrolling costs compile time and gains nothing. A convolution or a turn has twice the stages, and
// waits less for memory.
bool Block::unrolls(const Jobs& jobs) const {
  const PassPlan& pass = frame_.pass();
  const Index most_points =
      pass.method.is_convolution() || pass.lines.way_back ? kLargestRadix / 2 : kLargestRadix;
  return rounds(jobs) == 1 || rounds(jobs) * jobs.points <= most_points;
}

// Threads with nothing left to do repeat the last job as far as its reads, which needs no branch.
Block::Turn Block::turn(const Jobs& jobs, const Int& round) const {
  const Index total = jobs.count * frame_.tile().lines;
  const Int wanted = frame_.thread() + round * frame_.tile().threads;
  const Int number = min(wanted, total - 1);
  const Int lane = number % jobs.lanes;
  const Int line = lane + number / (jobs.lanes * jobs.count) * jobs.lanes;
  const Bool is_left = wanted < total;
  return {line, number / jobs.lanes % jobs.count, is_left & (line < last_ + 1)};
}

std::vector<Block::Turn> Block::turns(const Jobs& jobs) const {
  std::vector<Turn> all;
  all.reserve(rounds(jobs));
  for (Index round = 0; round < rounds(jobs); ++round) all.push_back(turn(jobs, round));
  return all;
}

// Consecutive turns under the same condition share one branch.
void Block::for_real_turns(const std::vector<Turn>& turns, const std::function<void(std::size_t)>& body) {
  for (std::size_t first = 0, end = 0; first < turns.size(); first = end) {
    while (end < turns.size() && turns[end].is_real.same_as(turns[first].is_real)) ++end;
    when(turns[first].is_real, [&] {
      for (std::size_t i = first; i < end; ++i) body(i);
    });
  }
}

void Block::run(const Jobs& jobs, const Work& work) const {
  if (unrolls(jobs)) {
    const std::vector<Turn> all = turns(jobs);
    for_real_turns(all, [&](std::size_t i) { work(all[i].line, all[i].job); });
    return;
  }
  Int::loop(frame_.code(), rounds(jobs), [&](const Int& round) {
    const Turn mine = turn(jobs, round);
    when(mine.is_real, [&] { work(mine.line, mine.job); });
  });
}

void Block::read_then_write(const Jobs& jobs, const Read& read, const Write& write, bool with_barrier) const {
  const std::vector<Turn> all = turns(jobs);
  std::vector<Points> held;
  held.reserve(all.size());
  for (const Turn& mine : all) held.push_back(read(mine.line, mine.job));
  if (with_barrier) barrier();
  for_real_turns(all, [&](std::size_t i) { write(all[i].line, all[i].job, held[i]); });
}

void Block::run_ahead(const Jobs& jobs, const Read& read, const Write& write) const {
  if (jobs.points == 1 || unrolls(jobs)) {
    read_then_write(jobs, read, write, false);
  } else {
    run(jobs, [&](const Int& line, const Int& job) { write(line, job, read(line, job)); });
  }
}

void Block::run_across_barrier(const Jobs& jobs, const Read& read, const Write& write) const {
  read_then_write(jobs, read, write, true);
}

}  // namespace weft::codegen
