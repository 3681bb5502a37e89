#pragma once

#include "core/stopwatch.hpp"
#include "verify/capacity.hpp"
#include "verify/json_lines.hpp"
#include "verify/request.hpp"

namespace weft::verify {

/// What one process of a run settles before its first case.
struct RunContext {
  /// Asks a worker about the device. From here on, SIGINT and SIGTERM only ask the run to stop.
  RunContext(Request asked, NodeShare node);

  [[nodiscard]] WorkerSetup worker_setup() const { return {request.setup, device}; }
  [[nodiscard]] Record record_of(const Case& what, const Outcome& outcome) const;
  /// After a signal, or the time limit.
  [[nodiscard]] bool must_stop() const;

  Stopwatch running;
  /// Its setup names the back end even where the command line did not, for records and repeat commands.
  Request request;
  int device;
  Machine machine;
  /// As in Record. Empty without a results file.
  std::string build;
  Capacity capacity;
};

/// After this, SIGINT and SIGTERM do not end the process, but make `stop_was_signalled` true.
void catch_stop_signals();
bool stop_was_signalled();

}  // namespace weft::verify
