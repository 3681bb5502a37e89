#pragma once

#include <memory>
#include <string_view>

#include "verify/checker.hpp"
#include "verify/child_process.hpp"
#include "verify/json_lines.hpp"
#include "verify/request.hpp"

// A worker reads a WorkerSetup and answers with a Machine. Then it reads one Assignment after another, and
// answers each with an Outcome. A team is a worker of several ranks, whose first reads and answers for all.
namespace weft::verify {

/// The only argument of a lone worker, and of a rank in a team.
inline constexpr std::string_view kWorkerFlag = "--internal-worker";
inline constexpr std::string_view kTeamWorkerFlag = "--internal-team-worker";

/// A `team_size` of 0 gives a lone worker.
std::unique_ptr<ChildProcess> start_worker(const Request& request, int team_size, const WorkerSetup& setup);

/// How long an idle worker may take to end, once its input is closed.
inline constexpr double kSecondsToEnd = 10;

/// Asks a short-lived worker about its device. Throws UsageError, with the worker's words, if it cannot
/// start.
Machine probe_machine(const Request& request, int team_size, const WorkerSetup& setup);

/// The worker's own end, which returns the exit status when its input ends.
int serve(const Communicator& team, const DeviceForCase& device_for_case);

}  // namespace weft::verify
