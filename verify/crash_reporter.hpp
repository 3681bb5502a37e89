#pragma once

#include <functional>
#include <string>

#include "verify/record.hpp"

namespace weft::verify {

/// While it lives, a crash or a hang of this process is printed and recorded as a failure before the process
/// ends. It serves ranks that no supervisor watches. There is one at a time.
class CrashReporter {
 public:
  /// Without a path nothing is written to a file.
  CrashReporter(std::function<Record(const Outcome&)> record_of, const std::string& results_path, int rank,
                double timeout_seconds);
  CrashReporter(const CrashReporter&) = delete;
  CrashReporter& operator=(const CrashReporter&) = delete;
  ~CrashReporter();

  /// Records an error after which the device or MPI cannot be trusted, and ends the process.
  [[noreturn]] void fail_with(const std::string& cause) const;

 private:
  std::function<Record(const Outcome&)> record_of_;
};

}  // namespace weft::verify
