#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/results_file.hpp"
#include "verify/selection.hpp"
#include "verify/stopwatch.hpp"
#include "verify/team.hpp"

namespace weft::verify {

/// Keeps the books of a run. Every rank has one, and passes its records to rank 0's, which alone writes the
/// file, prints and counts.
class Ledger {
 public:
  /// Collective. Without a path there is no file. Passes are printed only if `verbose`.
  Ledger(const Team& world, const std::string& path, bool verbose);

  /// Collective. Drops the cases that the file shows as passed by the `build` of one of the ranks, or as
  /// failed unless `retry_failed`.
  void resume(std::vector<Batch>& batches, const Setup& setup, const std::string& build, bool retry_failed);

  void add(const Run& run);
  void add(const Record& record);

  /// Takes in the other ranks' records and shows the progress. They wait for it, so call it often.
  void attend();

  /// These count on rank 0 only, and include the selected cases that earlier runs have settled.
  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] Index unfinished() const { return selected_ - tally_.total(); }
  [[nodiscard]] std::string summary() const;
  /// What this run has added.
  [[nodiscard]] const Results& results() const { return results_; }

 private:
  std::string mark_settled(const std::vector<Batch>& batches, const Setup& setup,
                           const std::vector<std::string>& builds, bool retry_failed);

  const Team& world_;
  bool verbose_;
  std::optional<ResultsFile> file_;
  Results results_;
  Tally tally_;
  Index selected_ = 0;
  Stopwatch running_;
  Stopwatch since_progress_;
};

}  // namespace weft::verify
