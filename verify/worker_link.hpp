#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "verify/child_process.hpp"
#include "verify/json_lines.hpp"
#include "verify/stopwatch.hpp"

namespace weft::verify {

/// How to start workers, and how long to wait for them.
struct WorkerLaunch {
  /// The words that start a team, with {} for the number of ranks. The program follows them.
  std::string launcher;
  Briefing briefing;
  /// For starting, and for each case.
  double timeout_seconds = 0;
};

/// The supervisor's end of one worker process, or of one team of them.
class WorkerLink {
 public:
  /// A `team_size` of 0 gives a lone worker.
  WorkerLink(const WorkerLaunch& launch, int team_size);

  [[nodiscard]] int team_size() const { return team_size_; }
  [[nodiscard]] int descriptor() const { return process_ ? process_->output_descriptor() : -1; }
  /// Nothing until the worker has opened its device.
  [[nodiscard]] const std::optional<Machine>& machine() const { return machine_; }

  void assign(const Batch& batch);
  /// Takes in what the worker has printed, and passes all but its answers on to stderr.
  void listen();
  /// The answers, in the order of the cases.
  std::optional<Outcome> next_outcome();
  /// Why no more answers will come: the worker has ended, or its time is up.
  [[nodiscard]] std::optional<std::string> loss() const;

  /// Lets an idle worker end by itself, which a sanitizer needs for its report.
  void dismiss();
  void await_end();

 private:
  void take_line(std::string_view line);

  int team_size_;
  double timeout_seconds_;
  std::optional<ChildProcess> process_;
  std::optional<std::string> ending_;
  std::optional<Machine> machine_;
  std::deque<Outcome> outcomes_;
  std::string unfinished_line_;
  /// The start of what it has printed since its last answer.
  std::string remarks_;
  Stopwatch silence_;
};

/// Sleeps until one of the workers prints, or for a moment.
void await_any(const std::vector<int>& descriptors);

/// Asks a short-lived worker about its device. Throws UsageError, with the worker's words, if it cannot
/// start.
Machine survey(const WorkerLaunch& launch, int team_size);

/// The cause of a case that took too long.
std::string timed_out(double timeout_seconds);

}  // namespace weft::verify
