#include "verify/run_context.hpp"

#include <csignal>
#include <fstream>
#include <sstream>

#include "core/fail.hpp"
#include "device/digest.hpp"
#include "verify/worker.hpp"

namespace weft::verify {
namespace {

volatile std::sig_atomic_t asked_to_stop = 0;

// The version does not tell builds apart, but the program's file does: the library is linked into it.
std::string build_of(const DeviceInfo& device) {
  std::ostringstream program;
  if (!(program << std::ifstream("/proc/self/exe", std::ios::binary).rdbuf()))
    fail<IoError>("Cannot read this program's file: {}.", system_message());
  return digest(fmt::format("{} {} {}", digest(program.view()), device.name, device.driver));
}

}  // namespace

RunContext::RunContext(Request asked, NodeShare node)
    : request(std::move(asked)),
      device(request.device.value_or(node.rank)),
      machine(probe_machine(request, 0, worker_setup())),
      build(request.results_path.empty() ? "" : build_of(machine.device)) {
  if (request.device >= machine.devices) {
    fail<UsageError>("There is no device {}: the last is {}.", device, machine.devices - 1);
  }
  // All ranks of the node then share that one.
  if (request.device) machine.devices = 1;
  request.setup.backend = machine.device.backend;
  capacity = capacity_of(node, machine, request.jobs, request.selection.spread.value_or(Spread{}).ranks,
                         request.setup.mode == Mode::streamed);
  catch_stop_signals();
}

Record RunContext::record_of(const Case& what, const Outcome& outcome) const {
  const std::string repeat = repeat_command(request.program, what, request.setup);
  return {what, request.setup, machine.device.name, repeat, outcome, build};
}

bool RunContext::must_stop() const {
  const std::optional<double> limit = request.time_limit_seconds;
  return stop_was_signalled() || (limit && running.seconds() > *limit);
}

void catch_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM}) {
    if (std::signal(signal, [](int) { asked_to_stop = 1; }) == SIG_ERR) {
      fail<Error>("Cannot catch signal {}: {}.", signal, system_message());
    }
  }
}

bool stop_was_signalled() { return asked_to_stop != 0; }

}  // namespace weft::verify
