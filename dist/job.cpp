#include "dist/job.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "device/watch.hpp"
#include "device/workspace_state.hpp"
#include "dist/chooser.hpp"
#include "dist/chunk_pairs.hpp"
#include "dist/cost.hpp"
#include "dist/job_size.hpp"
#include "dist/overflow_split.hpp"
#include "dist/rank_budget.hpp"
#include "dist/retirement.hpp"
#include "transpose/agreement.hpp"
#include "transpose/log.hpp"
#include "transpose/monitors.hpp"
#include "transpose/names.hpp"
#include "transpose/node_compiler.hpp"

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

// A job without messages has tried no transport between nodes, so it assumes what the dry run does.
Transport transport_between_nodes(const Topology& topology, const Request& request, const Driver& driver) {
  const bool is_open = transport_for(request).value_or(Transport::peer) == Transport::peer;
  const bool suits_nccl = driver.has_pointers() && topology.ranks_on_device == 1;
  return !topology.has_messages() && is_open && suits_nccl ? Transport::nccl : topology.message_transport;
}

// For advice: nodes like this job's first, and ranks with this one's memory.
Cluster cluster_like(const Topology& topology, Transport between_nodes, const Limits& limits,
                     const Budget& budget, const MemoryUse& use) {
  return {.ranks = topology.ranks(),
          .ranks_per_node = static_cast<int>(std::ranges::count(topology.node_of, 0)),
          .limits = limits,
          .peer_within_nodes = topology.has_peer_groups(),
          .message_transport = between_nodes,
          .device_memory = budget.device_bytes(use),
          .host_memory = budget.host_bytes(use),
          .machine = typical_machine(topology)};
}

}  // namespace

Job::Job(Device device, const Communicator& world)
    : device_(std::move(device)), world_(world.handle()), name_(world_.broadcast(fresh_name(), 0)) {}

JobHandle Job::start(const Device& device, CallOrder* order, const Communicator& world,
                     const Request& request) {
  const Bytes room_for_nccl = 2 * traits_of(Transport::nccl).reserve;
  for (Findings findings{.may_time_links =
                             request.terms.memory_budget.value_or(room_for_nccl) >= room_for_nccl};
       ;) {
    free_retired_jobs(world);
    JobHandle job(new Job(device, world));
    job->network_ = std::make_unique<Network>(job->world_, device, transport_for(request), findings);
    job->transform_ = request.problem.transform;
    job->workspace_ = request.terms.workspace;
    const Budget budget = rank_budget(job->world_, job->network_->locality, device, request.terms);
    if (job->choose_graph(request, budget).is_staged) {
      for (const Transport better : {Transport::peer, Transport::nccl, Transport::mpi_device})
        findings.ruled_out.try_emplace(better, "the job fits its budget only by way of the host");
    } else if (job->open_messages(order, request, budget, findings) && job->set_up(findings)) {
      log_debug("{} {} {} ({})\n{}", name_of(device.info().backend), device.info().index, device.info().name,
                driver_of(device).identity(), job->report());
      return job;
    }
  }
}

void Job::accept_calls(const std::shared_ptr<CallOrder>& order) {
  agreement_.emplace(order, world_, graph_.title);
  calls_.emplace(
      order ? &order->monitor() : nullptr, *runner_, *links_,
      [this, workspace = shared_workspace()](const Failure& fault) {
        world_.keep_for_good();
        if (workspace != nullptr) workspace->is_spoiled = true;
        agreement().refuse_calls(
            {fault.kind, "An earlier call failed part-way, so this plan cannot run again. " + fault.message});
      });
}

Driver& Job::driver() const { return driver_of(device_); }

Candidate Job::choose_graph(const Request& request, const Budget& budget) {
  const Limits& limits = limits_of(device_);
  const Chooser chooser = together(world_, [&] {
    return Chooser(request, topology(), limits, world_.rank(), typical_machine(topology()));
  });
  const Judge judge{budget,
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
      const Cluster cluster = cluster_like(topology(), transport_between_nodes(topology(), request, driver()),
                                           limits, judge.budget, graph_.memory);
      fail<MemoryError>(
          "{}{}{}", refusal_text(graph_.title, ranks(), shortage), judge.budget.advice,
          request.problem.is_redistribution ? "" : where_it_fits(request, nearest.residence(), cluster));
    });
  }));
}

// NCCL opens before the plan allocates, since what it takes is known only afterwards.
bool Job::open_messages(CallOrder* order, const Request& request, const Budget& budget, Findings& findings) {
  cut_messages_at_splits(world_, graph_);
  const Transport transport = topology().message_transport;
  if (std::ranges::none_of(graph_.exchanges, &Exchange::needs_messages)) return true;
  if (graph_.signature.residence == Residence::host) {
    message_transport_ = make_direct_transport(world_, driver(), Residence::host);
  } else if (transport == Transport::mpi && request.uses_alltoallv) {
    message_transport_ = make_staged_transport(world_, network_->locality, driver(), graph_.exchanges, true);
    add_to_report("between nodes: MPI_Alltoallv");
  } else if (transport != Transport::nccl) {
    message_transport_ =
        make_message_transport(transport, world_, network_->locality, device_, graph_.exchanges, {});
  }
  if (message_transport_) return true;
  pair_chunks(graph_, [&](std::span<Index> values) { world_.maximize(values); });
  const auto stream = together(world_, [&] { return order->nccl_stream(device_); });
  const auto free_memory = [&] { return together(world_, [&] { return driver().free_memory(); }); };
  const Bytes free_before = free_memory();
  const std::string reason = obstacle(world_, [&] {
    message_transport_ =
        make_message_transport(transport, world_, network_->locality, device_, graph_.exchanges, stream);
  });
  if (!reason.empty()) {
    findings.ruled_out[transport] = reason;
    return false;
  }
  Bytes taken = (free_before - free_memory()) / network_->locality.device_mates.size();
  world_.maximize({&taken, 1});
  log_debug("NCCL took {}", format_bytes(std::max<Bytes>(taken, 0)));
  if (taken <= topology().reserve()) return true;
  graph_.memory.reserve += taken - topology().reserve();
  // Rounded up, so that a next try which takes a little more needs no third.
  findings.measured_reserve = round_up(taken, 64_MiB);
  return world_.all(budget.excess(needs_of(graph_)) == 0);
}

bool Job::set_up(Findings& findings) {
  const KernelTexts texts = together(world_, [&] { return kernels_of(device_, graph_); });
  const std::vector<Binary> binaries =
      compile_together(world_, network_->locality.machine, driver(), texts.programs);
  const PeerGroup* const peers = network_->peer_group.get();
  // Many MPIs cannot send memory that was allocated as a file, and a Workspace is none.
  const bool as_files = peers != nullptr && peers->sharing() == Sharing::as_files && !workspace_ &&
                        (!message_transport_ || topology().message_transport != Transport::mpi_device);
  together(world_, [&] {
    runner_ = std::make_unique<Runner>(device_, graph_.resources, texts, binaries, workspace_,
                                       as_files ? Sharing::as_files : Sharing::by_handles);
    links_ = std::make_unique<Links>(device_, *network_, graph_, *runner_, message_transport_.get());
  });
  if (const std::string reason = obstacle(world_, [&] { links_->map_peers(); }); !reason.empty()) {
    findings.ruled_out[Transport::peer] = reason;
    return false;
  }
  together(world_, [&] {
    executor_ = std::make_unique<Executor>(device_, graph_, *runner_, links_.get());
    // The first call finds the peers as the end of a call leaves them.
    links_->end_call({});
    driver().finish({});
  });
  shares_by_handles_ = !world_.all(peers == nullptr || as_files);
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

void Job::run(Direction direction, const std::function<Call()>& check, CallTerms terms,
              std::span<const std::unique_ptr<Event>> marks) {
  Call call;
  std::unique_lock<std::mutex> workspace_claim;
  const auto check_all = [&] {
    if (WorkspaceState* const workspace = shared_workspace()) workspace_claim = workspace->claim_for_ranks();
    call = check();
    if (ranks() > 1) refuse_capture(driver(), call.stream, "it involves other ranks");
  };
  if (terms.name.empty()) terms.name = graph_.call(direction).name;
  agreement().run(terms, check_all, [&] { calls_.value().queue([&] { executor_->run(call, marks); }); });
}

void Job::synchronize(Timeout timeout) {
  // A program whose threads take turns at MPI must count this wait as a call of it.
  std::optional<MpiCallScope> scope;
  if (is_watched() && provided_thread_level() >= MPI_THREAD_SERIALIZED) scope.emplace();
  agreement().check_usable();
  runner_->synchronize(timeout);
}

std::vector<Phase> Job::profile(Direction direction, const View& source, const View& target) {
  std::vector<Phase> phases = graph_.call(direction).phases;
  const std::vector<std::span<const Task>> stretches = graph_.call(direction).stretches();
  std::vector<std::unique_ptr<Event>> marks(stretches.size() + 1);
  run(
      direction,
      [&] {
        for (auto& mark : marks) mark = driver().make_event(Timing::on);
        return check_call(driver(), graph_.signature, direction, source, target, {});
      },
      {}, marks);
  marks.back()->wait();
  for (std::size_t i = 0; i < stretches.size(); ++i)
    phases[stretches[i].front().phase].seconds += marks[i + 1]->seconds_since(*marks[i]);
  return phases;
}

void Job::close() {
  const bool is_collective = !agreement().refuses_calls();
  if (is_collective)
    agreement().run({"close"}, [] {}, [&] { together(world_, [&] { runner_->synchronize({}); }); });
  agreement().refuse_calls({Failure::Kind::usage, std::string(kClosed)});
  free_own_part();
  if (!is_collective) return raise_announced_fault();
  // Memory is freed only once nobody has it mapped.
  world_.barrier();
  free_shared_part();
  world_.barrier();
}

bool Job::free_own_part() {
  calls_.reset();
  executor_.reset();
  links_.reset();
  if (!network_) return false;
  if (network_->peer_group) network_->peer_group->unmap();
  // To destroy an NCCL communicator may wait for its other ranks.
  std::unique_ptr<MessageTransport> nccl;
  if (topology().message_transport == Transport::nccl) nccl = std::move(message_transport_);
  message_transport_.reset();
  if (!topology().has_peer_groups() || !shares_by_handles_) free_shared_part();
  message_transport_ = std::move(nccl);
  return shares_by_handles_ || message_transport_;
}

void Job::free_shared_part() {
  message_transport_.reset();
  runner_.reset();
  network_->peer_group.reset();
  workspace_.reset();
  shares_by_handles_ = false;
}

void Job::end_calls() { agreement_.reset(); }

}  // namespace weft::detail
