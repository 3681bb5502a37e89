#pragma once

#include <weftfft/reconstruct.hpp>

#include "transpose/agreement.hpp"

namespace weft::tomo {

/// Tells the caller's function how far this rank has come. That function may throw, to end the
/// reconstruction.
class WorkMeter {
 public:
  /// The communicator must outlive it.
  WorkMeter(const Communicator& comm, ProgressReport report) : comm_(comm), report_(std::move(report)) {}

  /// Collective. With a total of 0, the stage has only its name.
  void start(std::string stage, Index total = 0) {
    stage_ = std::move(stage);
    total_ = total;
    done_ = 0;
    note_.clear();
    together(comm_, [&] { advance(0); });
  }

  /// Only within together().
  void advance(Index units) {
    done_ = std::min(done_ + units, total_);
    if (report_) report_(note_.empty() ? stage_ : stage_ + ", " + note_, done_, total_);
  }

  /// The same. The stage is reported with this after its name, until the next note.
  void note(std::string text) { note_ = std::move(text); }

  /// The same. A rank with a smaller share than the total allows for is then done too.
  void finish() {
    if (done_ < total_) advance(total_ - done_);
  }

 private:
  const Communicator& comm_;
  ProgressReport report_;
  std::string stage_;
  std::string note_;
  Index total_ = 0;
  Index done_ = 0;
};

}  // namespace weft::tomo
