#include "dist/job.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "core/fail.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "device/workspace_state.hpp"
#include "dist/chooser.hpp"
#include "dist/job_size.hpp"
#include "dist/overflow_split.hpp"
#include "dist/retirement.hpp"
#include "transpose/agreement.hpp"
#include "transpose/names.hpp"
#include "transpose/node_compiler.hpp"
#include "transpose/timed_wait.hpp"

namespace weft::detail {
namespace {

std::string fresh_name() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}{:08x}", entropy(), entropy(), entropy());
}

std::optional<Transport> transport_for(const Request& request) {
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

// For advice: nodes like this job's first, and ranks with this one's memory.
Cluster cluster_like(const Topology& topology, const Limits& limits, const Budget& budget,
                     const MemoryUse& use) {
  return {.ranks = topology.ranks(),
          .ranks_per_node = static_cast<int>(std::ranges::count(topology.node_of, 0)),
          .limits = limits,
          .peer_within_nodes = topology.has_peer_groups(),
          .message_transport = topology.message_transport,
          .device_memory = budget.device_bytes(use),
          .host_memory = budget.host_bytes(use)};
}

}  // namespace

Job::Job(Device device, const Communicator& world)
    : device_(std::move(device)), world_(world.handle()), name_(world_.broadcast(fresh_name(), 0)) {}

JobHandle Job::start(const Device& device, const Communicator& world, const Request& request) {
  for (RuledOut ruled_out;;) {
    free_retired_jobs(world);
    JobHandle job(new Job(device, world));
    job->network_ = std::make_unique<Network>(job->world_, device, transport_for(request), ruled_out);
    job->workspace_ = request.terms.workspace;
    if (job->choose_graph(request).is_staged) {
      for (const Transport better : {Transport::peer, Transport::nccl, Transport::mpi_device})
        ruled_out.try_emplace(better, "the job fits its budget only by way of the host");
    } else if (job->set_up(ruled_out)) {
      return job;
    }
  }
}

Driver& Job::driver() const { return driver_of(device_); }

Budget Job::budget_for(const MemoryTerms& terms) const {
  const Locality& locality = network_->locality;
  const Bytes host_share = share_of(locality.machine, together(world_, available_host_memory));
  const HostAllowance host = together(world_, [&] { return host_allowance(host_share); });
  const Bytes device_free =
      share_of(locality.device_mates, together(world_, [&] { return driver().free_memory(); }));
  Budget budget = budget_of(terms, device_free, host, limits_of(device_));
  budget.device_sharers = locality.device_mates.size();
  budget.host_sharers = locality.machine.size();
  return budget;
}

Candidate Job::choose_graph(const Request& request) {
  const Limits& limits = limits_of(device_);
  const Chooser chooser =
      together(world_, [&] { return Chooser(request, topology(), limits, world_.rank()); });
  const Judge judge{budget_for(request.terms),
                    [&](const Candidate& candidate) {
                      together(world_, [&] { graph_ = chooser.lower(candidate, world_.rank()); });
                      return needs_of(graph_);
                    },
                    [&](std::span<Bytes> figures) { world_.maximize(figures); }};
  if (const std::optional<Candidate> chosen = choose(chooser.candidates(), judge)) {
    decomposition_ = chooser.decomposition(*chosen);
    return *chosen;
  }
  throw MemoryError(chooser.refusal(judge, [&](const Candidate& nearest) {
    const std::string shortage = judge.budget.shortage(judge.needs(nearest));
    // Only the first rank that falls short works out the advice, since only its message is passed on.
    const std::vector<char> falls_short = world_.gather(static_cast<char>(!shortage.empty()));
    return obstacle(world_, [&] {
      if (std::ranges::find(falls_short, 1) - falls_short.begin() != world_.rank()) return;
      const Cluster cluster = cluster_like(topology(), limits, judge.budget, graph_.memory);
      fail<MemoryError>(
          "{}{}{}", refusal_text(graph_.title, ranks(), shortage), judge.budget.advice,
          request.problem.is_redistribution ? "" : where_it_fits(request, nearest.residence(), cluster));
    });
  }));
}

bool Job::set_up(RuledOut& ruled_out) {
  cut_messages_at_splits(world_, graph_);
  const KernelTexts texts = together(world_, [&] { return kernels_of(device_, graph_); });
  const std::vector<Binary> binaries =
      compile_together(world_, network_->locality.machine, driver(), texts.programs);
  // Where the host waits for other ranks, one that fails tells them at their next checkpoint.
  const Checkpoint checkpoint = [this](Event& event) {
    all_know_ = true;
    wait_together(world_, [&](std::chrono::milliseconds time) { return reached_within(event, time); });
    all_know_ = false;
  };
  together(world_, [&] {
    runner_ = std::make_unique<Runner>(device_, graph_.resources, texts, binaries, workspace_);
    links_ = std::make_unique<Links>(device_, world_, *network_, graph_, *runner_, checkpoint);
  });
  const auto works = [&](Transport transport, const std::function<void()>& step) {
    const std::string reason = obstacle(world_, step);
    if (!reason.empty()) ruled_out[transport] = reason;
    return reason.empty();
  };
  if (!works(Transport::peer, [&] { links_->map_peers(); })) return false;
  together(world_, [&] {
    executor_ = std::make_unique<Executor>(device_, graph_, *runner_, links_.get());
    // The first call finds the peers as the end of a call leaves them.
    links_->end_call({});
    driver().finish({});
  });
  if (topology().message_transport == Transport::nccl)
    return works(Transport::nccl, [&] { links_->open_message_transport(); });
  links_->open_message_transport();
  return true;
}

std::string Job::report() const {
  std::string setting = fmt::format("ranks: {}\n", ranks());
  if (!decomposition_.stages.empty())
    setting += fmt::format("grid, and the axes that it cuts in turn: {}\n", describe(decomposition_));
  setting += fmt::format("transport: {}\n", describe(topology()));
  for (const std::string& reason : topology().reasons) setting += fmt::format("  {}\n", reason);
  return describe(graph_, setting) + note_;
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
  agreement().run({graph_.call(direction).name, parameters}, check_all, [&] { execute(call, marks); });
}

void Job::execute(const Call& call, std::span<const std::unique_ptr<Event>> marks) {
  all_know_ = !topology().has_messages() || !traits_of(topology().message_transport).blocks_host;
  const std::exception_ptr local_failure = failure_of([&] { executor_->run(call, marks); });
  const std::exception_ptr failure =
      all_know_ ? local_failure : failure_of([&] { share_failure(world_, local_failure); });
  if (!failure) return;
  has_failed_ = true;
  if (WorkspaceState* const workspace = shared_workspace()) workspace->is_spoiled = true;
  std::rethrow_exception(failure);
}

std::vector<Phase> Job::profile(Direction direction, const View& source, const View& target) {
  std::vector<Phase> phases = graph_.call(direction).phases;
  std::vector<std::unique_ptr<Event>> marks(phases.size() + 1);
  run(
      direction,
      [&] {
        for (auto& mark : marks) mark = driver().make_event(Timing::on);
        return check_call(driver(), graph_.signature, direction, source, target, {});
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
  return runner_->is_idle();
}

void Job::unmap_peers() const {
  if (network_->peer_group) network_->peer_group->unmap();
}

}  // namespace weft::detail
