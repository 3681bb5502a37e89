#include "verify/campaign.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <fstream>
#include <iostream>
#include <sstream>

#include "core/fail.hpp"
#include "device/device_state.hpp"
#include "device/digest.hpp"
#include "verify/crash_reporter.hpp"
#include "verify/ledger.hpp"
#include "verify/line_transform.hpp"
#include "verify/scratch_cache.hpp"
#include "verify/supervisor.hpp"

namespace weft::verify {
namespace {

volatile std::sig_atomic_t asked_to_stop = 0;

void stop_on_signals() {
  for (const int signal : {SIGINT, SIGTERM}) {
    if (std::signal(signal, [](int) { asked_to_stop = 1; }) == SIG_ERR) {
      fail<Error>("Cannot catch signal {}: {}.", signal, system_message());
    }
  }
}

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  check_mpi(MPI_Get_library_version(text.data(), &length), "MPI_Get_library_version");
  const std::string version = text.data();
  return version.substr(0, version.find_first_of(",\n"));
}

// The version does not tell builds apart, but the program's file does: the library is linked into it.
std::string build_of(const DeviceInfo& device) {
  std::ostringstream program;
  if (!(program << std::ifstream("/proc/self/exe", std::ios::binary).rdbuf()))
    fail<IoError>("Cannot read this program's file: {}.", system_message());
  return digest(fmt::format("{} {} {}", digest(program.view()), device.name, device.driver));
}

WorkerLaunch recipe_for(const Request& request, int device) {
  return {request.launcher, {request.setup, device}, request.timeout_seconds};
}

std::vector<Transport> working_transports(const Request& request, int ranks, const Team& world) {
  if (const Communicator* comm = world.comm()) {
    const Team team(comm->split(world.rank() < ranks ? 0 : 1).handle());
    const Device device = device_for_rank(team.comm()->handle(), request.setup.backend);
    const Machine machine = describe_machine(device, request.setup, team, true);
    return parse_message<Machine>(world.broadcast(to_message(machine))).transports;
  }
  WorkerLaunch launch = recipe_for(request, 0);
  launch.briefing.probe_transports = true;
  return survey(launch, ranks).transports;
}

class Campaign {
 public:
  Campaign(Request request, const Team& world, DeviceForCase device_for_case)
      : request_(std::move(request)),
        world_(world),
        node_(world.node()),
        device_for_case_(std::move(device_for_case)),
        machine_(find_machine()),
        build_(
            world.together([&] { return request_.results_path.empty() ? "" : build_of(machine_.device); })),
        capacity_(capacity_of(node_, machine_, request_.jobs,
                              request_.selection.spread.value_or(Spread{}).ranks,
                              request_.setup.mode == Mode::streamed)),
        ledger_(world, request_.results_path, request_.verbose) {
    // So that records and repeat commands name the back end even where the command line did not.
    request_.setup.backend = parse_backend(world.broadcast(std::string(name_of(machine_.device.backend))));
  }

  Conclusion run(std::vector<Batch> batches) {
    ledger_.resume(batches, request_.setup, build_, request_.retry_failed);
    announce();
    constexpr std::size_t kManyBatches = 500;
    if (batches.size() > kManyBatches) scratch_cache_.emplace();
    stop_on_signals();

    // Ranks cannot start a team within their job, so they form it themselves.
    std::vector<Batch> for_workers;
    std::vector<Batch> for_ranks;
    for (Batch& batch : batches) {
      (world_.comm() != nullptr && batch.front().spread ? for_ranks : for_workers)
          .push_back(std::move(batch));
    }
    run_in_workers(share_of(std::move(for_workers), {world_.rank(), world_.size()}));
    run_in_ranks(for_ranks);

    if (world_.rank() == 0) std::cout << ledger_.summary() << '\n';
    return {ledger_.tally(), ledger_.unfinished(), ledger_.results()};
  }

 private:
  [[nodiscard]] WorkerLaunch launch() const {
    return recipe_for(request_, request_.device.value_or(node_.rank()));
  }

  [[nodiscard]] Machine find_machine() const {
    return world_.together([&] {
      Machine machine = survey(launch(), 0);
      if (request_.device >= machine.devices) {
        fail<UsageError>("There is no device {}: the last is {}.", request_.device.value_or(0),
                         machine.devices - 1);
      }
      // All ranks of the node then share that one.
      if (request_.device) machine.devices = 1;
      return machine;
    });
  }

  void announce() {
    Run run{fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))), request_.command, version(),
            fftw_version_text(), mpi_version()};
    for (const std::string& machine : world_.gather(to_message(machine_))) {
      run.machines.push_back(parse_message<Machine>(machine));
    }
    world_.together([&] { ledger_.add(run); });
    if (world_.rank() != 0) return;
    std::cerr << fmt::format("Cases to run: {}. Device: {} ({}). Ranks: {}. Workers for each: {}.\n",
                             ledger_.unfinished(), machine_.device.name, name_of(machine_.device.backend),
                             world_.size(), capacity_.jobs);
  }

  [[nodiscard]] Record record_of(const Case& what, const Outcome& outcome) const {
    return {
        what,    request_.setup, machine_.device.name, repeat_command(request_.program, what, request_.setup),
        outcome, build_};
  }

  bool keep_going() {
    ledger_.attend();
    if (scratch_cache_) scratch_cache_->prune();
    const std::optional<double> limit = request_.time_limit_seconds;
    return asked_to_stop == 0 && !(limit && running_.seconds() > *limit);
  }

  void run_in_workers(std::vector<Batch> batches) {
    const Observer observer{
        [&](const Case& what, const Outcome& outcome) { ledger_.add(record_of(what, outcome)); },
        [&] { return keep_going(); }};
    try {
      supervise(std::move(batches), launch(), capacity_, observer);
      world_.rest([&] { ledger_.attend(); });
    } catch (const std::exception& error) {
      if (world_.size() == 1) throw;
      abandon(fmt::format("On rank {}: {}", world_.rank(), error.what()));
    }
  }

  void run_in_ranks(const std::vector<Batch>& batches) {
    if (batches.empty()) return;
    Checker checker(device_for_rank(world_.comm()->handle(), request_.setup.backend), request_.setup,
                    device_for_case_);
    for (const Batch& batch : batches) {
      const bool is_member = world_.rank() < team_size(batch.front());
      const Team team(world_.comm()->split(is_member ? 0 : 1).handle());
      for (const Case& what : batch) {
        if (!world_.comm()->all(keep_going())) return;
        const Outcome outcome = is_member ? check_in_team(checker, what, team) : Outcome{};
        world_.rest();
        world_.together([&] {
          if (world_.rank() == 0) ledger_.add(record_of(what, outcome));
        });
      }
    }
  }

  Outcome check_in_team(Checker& checker, const Case& what, const Team& team) {
    if (team.size() < team_size(what)) {
      return {.status = Status::skipped,
              .cause = fmt::format("It needs {} ranks, and this job has {}.", team_size(what), team.size())};
    }
    for (const std::string& shortfall : team.gather(capacity_.host_shortfall(what, 1).value_or(""))) {
      if (!shortfall.empty()) return {.status = Status::skipped, .cause = shortfall};
    }
    const CrashReporter crash_reporter([&](const Outcome& outcome) { return record_of(what, outcome); },
                                       request_.results_path, world_.rank(), request_.timeout_seconds);
    try {
      return checker.check(what, team);
    } catch (const UsageError& refusal) {
      // Planning refuses on all ranks alike, and harms nothing.
      return {.status = Status::failed, .cause = refusal.what()};
    } catch (const std::exception& error) {
      crash_reporter.fail_with(error.what());
    }
  }

  // The other ranks may be waiting for this one anywhere.
  [[noreturn]] static void abandon(const std::string& message) {
    std::cerr << message << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
    std::_Exit(1);
  }

  Stopwatch running_;
  Request request_;
  const Team& world_;
  Team node_;
  DeviceForCase device_for_case_;
  Machine machine_;
  std::string build_;
  Capacity capacity_;
  Ledger ledger_;
  std::optional<ScratchCache> scratch_cache_;
};

}  // namespace

std::vector<Batch> requested_batches(const Request& request, const Team& world) {
  Selection selection = request.selection;
  if (selection.spread && selection.every_grid && !selection.spread->transport) {
    selection.transports = working_transports(request, selection.spread->ranks, world);
  }
  std::vector<Batch> batches = select_batches(selection);
  if (batches.empty()) throw UsageError("No case is left after the filters and the shard.");
  return batches;
}

Conclusion run_campaign(const Request& request, const Team& world, const DeviceForCase& device_for_case) {
  std::vector<Batch> batches = requested_batches(request, world);
  return Campaign(request, world, device_for_case).run(std::move(batches));
}

}  // namespace weft::verify
