#include "dist/job.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "core/fail.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "dist/retirement.hpp"
#include "dist/straddle.hpp"
#include "transpose/agreement.hpp"
#include "transpose/names.hpp"
#include "transpose/vigil.hpp"

namespace weft::detail {
namespace {

std::string fresh_name() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}{:08x}", entropy(), entropy(), entropy());
}

std::optional<Transport> transport_for(const JobRequest& request) {
  if (request.terms.residence == Residence::device) return request.transport;
  if (request.transport.value_or(Transport::mpi) != Transport::mpi) {
    fail<UsageError>("The transport {} is not available: host arrays travel by mpi.",
                     name_of(*request.transport));
  }
  return Transport::mpi;
}

// What the least of some ranks sees, shared out among them.
Bytes share_of(const Communicator& ranks, Bytes seen) {
  return std::ranges::min(ranks.gather(seen)) / ranks.size();
}

}  // namespace

Job::Job(Device device, const Communicator& world)
    : device_(std::move(device)), world_(world.handle()), name_(world_.broadcast(fresh_name(), 0)) {}

JobHandle Job::start(const Device& device, const Communicator& world, const JobRequest& request) {
  for (RuledOut ruled_out;;) {
    free_retired_jobs(world);
    JobHandle job(new Job(device, world));
    job->network_ = std::make_unique<Network>(job->world_, device, transport_for(request), ruled_out);
    job->plan(request);
    job->executor_ = std::make_unique<Executor>(device, job->world_, *job->network_, job->schedule_,
                                                request.terms.workspace);
    // If a transport fails after all, planning starts again without it.
    const auto works = [&](Transport transport, const std::function<void()>& set_up) {
      const std::string reason = obstacle(job->world_, set_up);
      if (!reason.empty()) ruled_out[transport] = reason;
      return reason.empty();
    };
    if (!works(Transport::peer, [&] { job->executor_->map_peers(); })) continue;
    job->executor_->equip();
    const auto hire = [&] { job->executor_->hire_courier(); };
    if (job->wiring().courier != Transport::nccl) {
      hire();
    } else if (!works(Transport::nccl, hire)) {
      continue;
    }
    return job;
  }
}

Driver& Job::driver() const { return driver_of(device_); }

void Job::plan(const JobRequest& request) {
  const Topology& topology = network_->topology;
  const Limits& limits = limits_of(device_);
  const std::vector<Way> ways = together(world_, [&] { return ways_for(request.terms); });
  const Bytes device_free =
      share_of(topology.device_mates, together(world_, [&] { return driver().free_memory(); }));
  const Bytes host_free = share_of(topology.machine, together(world_, available_host_memory));
  Budget budget = budget_of(request.terms, device_free, host_free, limits);
  budget.device_sharers = topology.device_mates.size();
  budget.host_sharers = topology.machine.size();
  const auto plan_one = [&](const Way& way) {
    together(world_, [&] { schedule_ = request.plan(wiring(), world_.rank(), limits, way); });
    return needs_of(schedule_.signature, schedule_.inventory, schedule_.memory);
  };
  const std::string shortage =
      plan_within(budget, ways, plan_one, [&](bool mine) { return world_.all(mine); }).shortage;
  // Only the first rank that falls short works out the advice, since only its message is passed on.
  const std::vector<char> falls_short = world_.gather(static_cast<char>(!shortage.empty()));
  together(world_, [&] {
    if (std::ranges::find(falls_short, 1) - falls_short.begin() == world_.rank()) {
      fail<MemoryError>("{}{}", refusal_text(schedule_.title, ranks(), shortage),
                        request.advise ? request.advise(wiring(), budget, schedule_.memory) : "");
    }
    for (const Direction direction : kDirections)
      phases_.at(index_of(direction)) = phases_of(schedule_, direction);
  });
  cut_messages_at_seams(world_, schedule_);
}

// One reduction tells whether any rank's arguments are wrong, and whether all go the same way.
void Job::agree_on_call(Direction direction, const std::exception_ptr& failure) const {
  constexpr unsigned kFailed = 1;
  constexpr unsigned kForward = 2;
  constexpr unsigned kInverse = 4;
  unsigned facts = (failure ? kFailed : 0U) | (direction == Direction::forward ? kForward : kInverse);
  if (ranks() > 1) {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &facts, 1, MPI_UNSIGNED, MPI_BOR, world_.handle()),
              "MPI_Allreduce");
  }
  if ((facts & kFailed) != 0) share_failure(world_, failure);
  if (facts == (kForward | kInverse))
    fail<UsageError>("Some ranks called {}() and others {}().", schedule_.calls[0], schedule_.calls[1]);
}

void Job::run(Direction direction, const std::function<Call()>& check,
              std::span<const std::unique_ptr<Event>> marks) {
  Call call;
  agree_on_call(direction, failure_of([&] {
                  if (has_failed_)
                    fail<DeviceError>("An earlier call failed part-way, so this plan cannot run again.");
                  call = check();
                }));

  // Where the host waits for other ranks, one that fails tells them at their next checkpoint.
  bool all_know = !wiring().has_messages() || !traits_of(wiring().courier).blocks_host;
  const Checkpoint checkpoint = [this, &all_know](Event& event) {
    all_know = true;
    wait_together(world_, [&](std::chrono::milliseconds time) { return reached_within(event, time); });
    all_know = false;
  };
  has_failed_ = true;
  const std::exception_ptr failure = failure_of([&] {
    Timeline timeline(phases_.at(index_of(direction)), call.stream, marks);
    executor_->run(call, timeline, checkpoint);
  });
  if (!all_know) share_failure(world_, failure);
  if (failure) std::rethrow_exception(failure);
  has_failed_ = false;
}

std::vector<Phase> Job::profile(Direction direction, const View& source, const View& target) {
  std::vector<Phase> phases = phases_.at(index_of(direction));
  std::vector<std::unique_ptr<Event>> marks(phases.size() + 1);
  run(
      direction,
      [&] {
        for (auto& mark : marks) mark = driver().make_event(Timing::on);
        return check_call(driver(), schedule_.signature, direction, source, target, {});
      },
      marks);
  // No agreement on a fault here: the other ranks' devices may be waiting for the one that failed.
  marks.back()->wait();
  for (std::size_t i = 0; i < phases.size(); ++i) phases[i].seconds = marks[i + 1]->seconds_since(*marks[i]);
  return phases;
}

bool Job::is_entangled() const {
  return network_ &&
         (wiring().has_islands() || (wiring().has_messages() && wiring().courier == Transport::nccl));
}

bool Job::settles() {
  if (!executor_) return true;
  // A call that is stuck costs this wait only once.
  constexpr std::chrono::seconds kPatience{10};
  if (!std::exchange(has_been_awaited_, true)) failure_of([&] { synchronize(kPatience); });
  return executor_->runner().is_idle();
}

void Job::unmap_peers() const {
  if (network_->island) network_->island->unmap();
}

}  // namespace weft::detail
