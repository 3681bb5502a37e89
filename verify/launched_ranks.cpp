#include "verify/launched_ranks.hpp"

#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <iostream>
#include <sstream>

#include "transpose/agreement.hpp"
#include "verify/run_log.hpp"
#include "verify/scratch_cache.hpp"
#include "verify/supervisor.hpp"
#include "verify/worker.hpp"

namespace weft::verify {
namespace {

bool is_launched(const Communicator& world) { return world.handle() != MPI_COMM_NULL; }

int status_from_first_rank(const Communicator& world, const std::function<int()>& work) {
  return on_first_rank(world, [&] { return std::vector{work()}; }).front();
}

// The ranks meet a few times a second, to pass their records to the log and to learn of each other's errors.
void run_in_workers(std::vector<Batch> batches, const RunContext& context, const Communicator& world,
                    std::optional<RunLog>& log) {
  const double seconds_between_meetings = world.size() > 1 ? 0.25 : 0.001;
  Supervisor supervisor(context, share_of(std::move(batches), {world.rank(), world.size()}));
  while (!world.all(supervisor.is_done())) {
    std::vector<Record> mine;
    together(world, [&] {
      for (const Stopwatch stopwatch; stopwatch.seconds() < seconds_between_meetings;) {
        std::ranges::move(supervisor.step(), std::back_inserter(mine));
      }
    });
    const std::vector<std::string> by_rank = world.gather_text(to_message(mine));
    together(world, [&] {
      if (!log) return;
      for (const std::string& records : by_rank) log->add(parse_message<std::vector<Record>>(records));
    });
  }
}

Outcome check_in_team(Checker& checker, const Case& what, const RunContext& context,
                      const Communicator& team) {
  if (team.size() < team_size(what)) {
    return {Status::skipped,
            fmt::format("It needs {} ranks, and this job has {}.", team_size(what), team.size())};
  }
  for (const std::string& shortfall :
       team.gather_text(context.capacity.host_shortfall(what, 1).value_or(""))) {
    if (!shortfall.empty()) return {Status::skipped, shortfall};
  }
  // A hang holds up all ranks, and the first should be the one to tell.
  constexpr double kHeadStart = 10;
  const double timeout = context.request.timeout_seconds + (team.rank() == 0 ? 0 : kHeadStart);
  answer(to_message(
      CaseUnderWay{context.record_of(what, {}), team.rank(), timeout, context.request.results_path}));
  Outcome outcome;
  try {
    outcome = checker.check(what, team);
  } catch (const UsageError& refusal) {
    // Planning refuses on all ranks alike, and harms nothing.
    outcome = {Status::failed, refusal.what()};
  } catch (const std::exception& error) {
    // Neither the device nor MPI can be trusted any more.
    exit_with_error(error);
  }
  answer("");
  return outcome;
}

// Ranks cannot start a team within their job, so the first ones form it themselves.
void run_in_teams(const std::vector<Batch>& batches, const RunContext& context, const Communicator& world,
                  std::optional<RunLog>& log, const DeviceForCase& device_for_case) {
  if (batches.empty()) return;
  const Setup& setup = context.request.setup;
  Checker checker(device_for_rank(world.handle(), setup.backend), setup, device_for_case);
  for (const Batch& batch : batches) {
    const bool is_member = world.rank() < team_size(batch.front());
    const Communicator team = world.split(is_member ? 0 : 1);
    for (const Case& what : batch) {
      if (!world.all(!context.must_stop())) return;
      const Outcome outcome = is_member ? check_in_team(checker, what, context, team) : Outcome{};
      world.sleeping_barrier();
      together(world, [&] {
        if (log) log->add({context.record_of(what, outcome)});
      });
    }
  }
}

int run_cases(const Request& request, std::vector<Batch> batches, const Communicator& world,
              const DeviceForCase& device_for_case) {
  const NodeShare node = share_of_node(world);
  RunContext context = together(world, [&] { return RunContext(request, node); });
  context.request.setup.backend = world.gather(context.machine.device.backend).front();
  const std::vector<std::string> builds = world.gather_text(context.build);
  std::vector<Machine> machines;
  for (const std::string& machine : world.gather_text(to_message(context.machine))) {
    machines.push_back(parse_message<Machine>(machine));
  }

  std::optional<RunLog> log;
  const std::vector<char> is_pending =
      on_first_rank(world, [&] { return log.emplace(context).start(batches, machines, builds); });
  batches = pending_batches(std::move(batches), is_pending);
  const ScratchCache cache(batches.size());

  std::vector<Batch> local;
  std::vector<Batch> distributed;
  for (Batch& batch : batches)
    (batch.front().spread && is_launched(world) ? distributed : local).push_back(std::move(batch));
  run_in_workers(std::move(local), context, world, log);
  run_in_teams(distributed, context, world, log, device_for_case);
  return status_from_first_rank(world, [&] { return log->conclude(); });
}

}  // namespace

int run_as_rank(std::span<const char* const> arguments, const Communicator& world,
                const DeviceForCase& device_for_case) {
  std::ostringstream unread;
  std::optional<Request> request = together(world, [&] {
    return parse_request(arguments, is_launched(world) ? std::optional(world.size()) : std::nullopt,
                         world.rank() == 0 ? std::cout : unread);
  });
  if (!request) return kDone;
  if (!request->earlier_results.empty()) {
    return status_from_first_rank(world, [&] { return report_on_earlier_results(*request); });
  }
  Selection& selection = request->selection;
  if (selection.wants_every_transport() && !is_launched(world)) {
    const WorkerSetup worker{.setup = request->setup, .probes_transports = true};
    selection.transports = probe_machine(*request, selection.spread->ranks, worker).transports;
  } else if (selection.wants_every_transport()) {
    const Communicator team = world.split(world.rank() < selection.spread->ranks ? 0 : 1);
    auto transports = working_transports(device_for_rank(team.handle(), request->setup.backend), team);
    selection.transports = on_first_rank(world, [&] { return transports; });
  }
  std::vector<Batch> batches = select_batches(selection);
  if (request->list) return status_from_first_rank(world, [&] { return list_cases(batches); });
  return run_cases(*request, std::move(batches), world, device_for_case);
}

int supervise_rank(std::span<const char* const> arguments) {
  catch_stop_signals();
  std::vector<std::string> its_arguments{std::string(kRankFlag)};
  its_arguments.insert(its_arguments.end(), arguments.begin(), arguments.end());
  ChildProcess rank(ChildProcess::Role::rank, {}, its_arguments);
  std::optional<CaseUnderWay> under_way;
  std::optional<std::string> loss;
  for (bool told_to_stop = false; !loss;) {
    if (stop_was_signalled() && !std::exchange(told_to_stop, true)) rank.signal(SIGTERM);
    ChildProcess::listen({&rank});
    // An empty answer ends the case.
    while (const std::optional<std::string> message = rank.next_answer()) {
      under_way = message->empty() ? std::nullopt : std::optional(parse_message<CaseUnderWay>(*message));
    }
    rank.set_name(under_way ? fmt::format("Rank {}", under_way->rank) : "A rank");
    loss = rank.loss(under_way ? under_way->timeout_seconds : INFINITY);
  }
  if (!under_way) {
    if (const std::optional<int> status = rank.exit_status()) return *status;
    throw Error(*loss);
  }
  Record& record = under_way->record;
  record.outcome = {.status = Status::failed, .cause = *loss, .seconds = rank.silent_seconds()};
  // Rank 0 holds the file's lock, but waits for this rank, and so writes nothing meanwhile.
  if (!under_way->results_path.empty()) {
    std::ofstream(under_way->results_path, std::ios::app) << to_line(record) + '\n';
  }
  std::cout << format_record(record)
            << "An MPI job cannot outlive a rank. The same command resumes after this case.\n"
            << std::flush;
  return kFailed;
}

}  // namespace weft::verify
