#include "local/piecewise/runner.hpp"

#include "core/then_always.hpp"
#include "device/device_state.hpp"

namespace weft {

PiecewiseRunner::PiecewiseRunner(const Device& device, const Resources& resources, const Runner& runner)
    : driver_(driver_of(device)), resources_(resources), runner_(runner) {
  if (resources.residence == Residence::host) {
    up_ = driver_.make_side_stream();
    down_ = driver_.make_side_stream();
    for (Slot& slot : slots_)
      slot = {driver_.make_event(Timing::off), driver_.make_event(Timing::off),
              driver_.make_event(Timing::off)};
    return;
  }
  for (const PiecewisePass& piecewise : resources.piecewise_passes) {
    std::vector<Copies>& copies = copies_.emplace_back();
    for (const PiecewisePass::Pattern& pattern : piecewise.patterns) {
      copies.push_back({runner.box_copy(piecewise.gathered_element, pattern.gather),
                        runner.box_copy(piecewise.scattered_element, pattern.scatter)});
    }
  }
}

Call PiecewiseRunner::buffers_of(const PiecewisePass& piecewise, Index slot, const Call& call) const {
  return {call.direction, runner_.address(BufferId::workspace) + slot * aligned(piecewise.buffers[0]),
          runner_.address(BufferId::second_workspace) + slot * aligned(piecewise.buffers[1]), call.stream};
}

void PiecewiseRunner::run_on_device(std::size_t position, const Call& call) const {
  const PiecewisePass& piecewise = resources_.piecewise_passes[position];
  const Call buffers = buffers_of(piecewise, 0, call);
  for (const PiecewisePass::Round& round : piecewise.rounds) {
    const Copies& copies = copies_[position][round.pattern];
    copies.gather.run(call.stream, runner_.store(piecewise.from, call) + round.gather_offset, buffers.source);
    for (const std::size_t pass : piecewise.passes) runner_.run(pass, buffers);
    copies.scatter.run(call.stream, runner_.address(piecewise.result, buffers),
                       runner_.store(BufferId::target, call) + round.scatter_offset);
  }
}

void PiecewiseRunner::queue_from_host(const PiecewisePass& piecewise, const Call& call) const {
  const auto load = [&](Index number) {
    const PiecewisePass::Round& round = piecewise.rounds[number];
    const Slot& slot = slots_.at(number % piecewise.slots);
    const Call buffers = buffers_of(piecewise, number % piecewise.slots, call);
    slot.emptied->hold(up_->stream());
    for (const BoxPiece& piece : piecewise.patterns[round.pattern].gather) {
      for_each_rows(runner_.store(piecewise.from, call) + round.gather_offset, piece,
                    piecewise.gathered_element, [&](std::byte* host, Bytes place, const Rows& rows) {
                      driver_.upload_rows(up_->stream(), buffers.source + place, host, rows);
                    });
    }
    slot.loaded->record(up_->stream());
    slot.loaded->hold(call.stream);
    for (const std::size_t pass : piecewise.passes) runner_.run(pass, buffers);
    slot.transformed->record(call.stream);
  };
  const auto unload = [&](Index number) {
    const PiecewisePass::Round& round = piecewise.rounds[number];
    const Slot& slot = slots_.at(number % piecewise.slots);
    const Address result =
        runner_.address(piecewise.result, buffers_of(piecewise, number % piecewise.slots, call));
    slot.transformed->hold(down_->stream());
    for (const BoxPiece& piece : piecewise.patterns[round.pattern].scatter) {
      for_each_rows(runner_.store(BufferId::target, call) + round.scatter_offset, piece.flipped(),
                    piecewise.scattered_element, [&](std::byte* host, Bytes place, const Rows& rows) {
                      driver_.download_rows(down_->stream(), host, result + place, rows);
                    });
    }
    slot.emptied->record(down_->stream());
  };
  // A copy to memory that is not pinned stops the host, so the next piece is set going before it.
  load(0);
  for (Index number = 0; number < std::ssize(piecewise.rounds); ++number) {
    if (number + 1 < std::ssize(piecewise.rounds)) load(number + 1);
    unload(number);
  }
}

void PiecewiseRunner::run(const LocalStep& step, const Call& call) const {
  if (const auto* pass = std::get_if<RunPass>(&step)) return runner_.run(pass->pass, call);
  const std::size_t position = std::get<RunPiecewise>(step).piecewise;
  if (resources_.residence == Residence::device) return run_on_device(position, call);

  // The caller may free the arrays after an error, so no copy may be left under way.
  const auto drain = [&] {
    then_always([&] { driver_.finish(up_->stream()); }, [&] { driver_.finish(down_->stream()); });
  };
  driver_.finish(call.stream);
  then_always([&] { queue_from_host(resources_.piecewise_passes[position], call); }, drain);
}

}  // namespace weft
