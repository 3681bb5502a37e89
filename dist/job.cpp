#include "dist/job.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "core/fail.hpp"
#include "core/host_memory.hpp"
#include "core/process_memory.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "device/workspace_state.hpp"
#include "dist/overflow_split.hpp"
#include "dist/retirement.hpp"
#include "transpose/agreement.hpp"
#include "transpose/names.hpp"
#include "transpose/timed_wait.hpp"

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
    job->workspace_ = request.terms.workspace;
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
    const auto hire = [&] { job->executor_->open_transport(); };
    if (job->topology().message_transport != Transport::nccl) {
      hire();
    } else if (!works(Transport::nccl, hire)) {
      continue;
    }
    return job;
  }
}

Driver& Job::driver() const { return driver_of(device_); }

void Job::plan(const JobRequest& request) {
  const Locality& locality = network_->locality;
  const Limits& limits = limits_of(device_);
  const std::vector<Candidate> candidates = together(world_, [&] { return candidates_for(request.terms); });
  const Bytes device_free =
      share_of(locality.device_mates, together(world_, [&] { return driver().free_memory(); }));
  const Bytes host_share = share_of(locality.machine, together(world_, available_host_memory));
  const HostAllowance host = together(world_, [&] { return host_allowance(host_share); });
  Budget budget = budget_of(request.terms, device_free, host.bytes, limits);
  budget.device_sharers = locality.device_mates.size();
  budget.host_sharers = locality.machine.size();
  const auto plan_one = [&](const Candidate& candidate) {
    together(world_, [&] { schedule_ = request.plan(topology(), world_.rank(), limits, candidate); });
    return needs_of(schedule_.signature, schedule_.resources, schedule_.memory);
  };
  const std::string shortage =
      plan_within(budget, candidates, plan_one, [&](bool mine) { return world_.all(mine); }).shortage;
  // Only the first rank that falls short works out the advice, since only its message is passed on.
  const std::vector<char> falls_short = world_.gather(static_cast<char>(!shortage.empty()));
  together(world_, [&] {
    if (std::ranges::find(falls_short, 1) - falls_short.begin() == world_.rank()) {
      fail<MemoryError>("{}{}{}", refusal_text(schedule_.title, ranks(), shortage), host.advice,
                        request.advise ? request.advise(topology(), budget, schedule_.memory) : "");
    }
    for (const Direction direction : kDirections)
      phases_.at(index_of(direction)) = phases_of(schedule_, direction);
  });
  cut_messages_at_splits(world_, schedule_);
}

WorkspaceState* Job::shared_workspace() const {
  return workspace_ && ranks() > 1 ? &WorkspaceState::of(*workspace_, device_) : nullptr;
}

void Job::run(Direction direction, const std::function<Call()>& check, std::string_view parameters,
              std::span<const std::unique_ptr<Event>> marks) {
  Call call;
  std::unique_lock<std::mutex> workspace_claim;
  const auto check_all = [&] {
    if (has_failed_) fail<DeviceError>("An earlier call failed part-way, so this plan cannot run again.");
    if (WorkspaceState* const workspace = shared_workspace()) workspace_claim = workspace->claim_for_ranks();
    call = check();
  };
  agreement().run({schedule_.calls.at(index_of(direction)), parameters}, check_all,
                  [&] { execute(call, marks); });
}

void Job::execute(const Call& call, std::span<const std::unique_ptr<Event>> marks) {
  // Where the host waits for other ranks, one that fails tells them at their next checkpoint.
  bool all_know = !topology().has_messages() || !traits_of(topology().message_transport).blocks_host;
  const Checkpoint checkpoint = [this, &all_know](Event& event) {
    all_know = true;
    wait_together(world_, [&](std::chrono::milliseconds time) { return reached_within(event, time); });
    all_know = false;
  };
  const std::exception_ptr local_failure = failure_of([&] {
    Timeline timeline(phases_.at(index_of(call.direction)), call.stream, marks);
    executor_->run(call, timeline, checkpoint);
  });
  const std::exception_ptr failure =
      all_know ? local_failure : failure_of([&] { share_failure(world_, local_failure); });
  if (!failure) return;
  has_failed_ = true;
  if (WorkspaceState* const workspace = shared_workspace()) workspace->is_spoiled = true;
  std::rethrow_exception(failure);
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
      {}, marks);
  // No agreement on a fault here: the other ranks' devices may be waiting for the one that failed.
  marks.back()->wait();
  for (std::size_t i = 0; i < phases.size(); ++i) phases[i].seconds = marks[i + 1]->seconds_since(*marks[i]);
  return phases;
}

bool Job::is_entangled() const {
  return network_ && (topology().has_peer_groups() ||
                      (topology().has_messages() && topology().message_transport == Transport::nccl));
}

bool Job::settles() {
  if (!executor_) return true;
  // A call that is stuck costs this wait only once.
  constexpr std::chrono::seconds kPatience{10};
  if (!std::exchange(has_been_awaited_, true)) failure_of([&] { synchronize(kPatience); });
  return executor_->runner().is_idle();
}

void Job::unmap_peers() const {
  if (network_->peer_group) network_->peer_group->unmap();
}

}  // namespace weft::detail
