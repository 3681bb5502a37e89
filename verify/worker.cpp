#include "verify/worker.hpp"

#include <iostream>
#include <sstream>

#include "core/fail.hpp"
#include "device/device_state.hpp"

namespace weft::verify {
namespace {

// Empty at the end of the input.
std::string next_message(const Communicator& team) {
  std::string line;
  if (team.rank() == 0) std::getline(std::cin, line);
  team.sleeping_barrier();
  return team.broadcast(line, 0);
}

Device open_device(const WorkerSetup& worker, const Communicator& team) {
  if (team.handle() != MPI_COMM_NULL) return device_for_rank(team.handle(), worker.setup.backend);
  const std::vector<DeviceInfo> devices = usable_devices(worker.setup.backend);
  const DeviceInfo& chosen = devices[worker.device % devices.size()];
  return Device(chosen.backend, chosen.index);
}

}  // namespace

std::unique_ptr<ChildProcess> start_worker(const Request& request, int team_size, const WorkerSetup& setup) {
  std::vector<std::string> launcher;
  std::istringstream words(team_size == 0 ? "" : request.launcher);
  for (std::string word; words >> word; launcher.push_back(word)) {
    if (const std::size_t hole = word.find("{}"); hole != std::string::npos) {
      word.replace(hole, 2, std::to_string(team_size));
    }
  }
  const std::string flag(team_size == 0 ? kWorkerFlag : kTeamWorkerFlag);
  auto worker = std::make_unique<ChildProcess>(ChildProcess::Role::worker, launcher, std::vector{flag});
  worker->send(to_message(setup));
  return worker;
}

Machine probe_machine(const Request& request, int team_size, const WorkerSetup& setup) {
  for (const auto worker = start_worker(request, team_size, setup);;) {
    ChildProcess::listen({worker.get()});
    if (const std::optional<std::string> message = worker->next_answer()) {
      worker->close_input();
      worker->wait(kSecondsToEnd);
      return parse_message<Machine>(*message);
    }
    if (const auto loss = worker->loss(request.timeout_seconds)) throw UsageError(*loss);
  }
}

int serve(const Communicator& team, const DeviceForCase& device_for_case) {
  const bool answers = team.rank() == 0;
  const auto worker = parse_message<WorkerSetup>(next_message(team));
  const Device device = open_device(worker, team);
  Machine machine = describe_machine(device, worker.setup);
  if (worker.probes_transports) machine.transports = working_transports(device, team);
  if (answers) answer(to_message(machine));

  Checker checker(device, worker.setup, device_for_case);
  for (std::string message = next_message(team); !message.empty(); message = next_message(team)) {
    const auto [what, ends_batch] = parse_message<Assignment>(message);
    const Outcome outcome = checker.check(what, team);
    // The last answer tells the supervisor that the batch's memory is free.
    if (ends_batch) checker.forget_examples();
    if (answers) answer(to_message(outcome));
  }
  return 0;
}

}  // namespace weft::verify
