#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/results_file.hpp"
#include "verify/run_context.hpp"

// What the program prints and writes. Where a function returns an int, that is the exit status.
namespace weft::verify {

inline constexpr int kDone = 0;
inline constexpr int kFailed = 1;
inline constexpr int kBadUsage = 2;
inline constexpr int kAllSkipped = 3;
inline constexpr int kStoppedEarly = 4;

/// The results file, the counts and the progress of a run. Only one of its processes has a log.
class RunLog {
 public:
  /// Opens the results file, if the request names one.
  explicit RunLog(const RunContext& context);

  /// Counts the cases that the file shows as passed by one of the `builds`, or as failed unless those are to
  /// be retried, and announces the run. Each rank has a machine and a build. Returns for each case whether it
  /// is still to run.
  std::vector<char> start(const std::vector<Batch>& batches, const std::vector<Machine>& machines,
                          const std::vector<std::string>& builds);
  /// Now and then it also shows the progress, so call it often, even with no records.
  void add(const std::vector<Record>& records);
  /// Prints the summary, and writes the report and the plot.
  int conclude() const;

 private:
  std::vector<char> resume(const std::vector<Batch>& batches, const std::vector<std::string>& builds);
  [[nodiscard]] Index unfinished() const { return selected_ - tally_.total(); }

  const Request& request_;
  int jobs_;
  std::optional<ResultsFile> file_;
  /// What this run has added. The tally also includes the selected cases that earlier runs have settled.
  Results results_;
  Tally tally_;
  Index selected_ = 0;
  Stopwatch running_;
  Stopwatch since_progress_;
};

/// The cases for which `RunLog::start` has returned true.
std::vector<Batch> pending_batches(std::vector<Batch> batches, const std::vector<char>& is_pending);

int report_on_earlier_results(const Request& request);
int list_cases(const std::vector<Batch>& batches);

}  // namespace weft::verify
