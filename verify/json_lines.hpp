#pragma once

#include <string>
#include <string_view>

#include "verify/record.hpp"

// Values as single lines of JSON, for results files and for the messages between processes.
namespace weft::verify {

/// How each line of a results file begins.
inline constexpr std::string_view kLineStart = "{\"format\":";

std::string to_line(const Run& run);
std::string to_line(const Record& record);

/// Adds the line's run or record, and passes over a type of line that a later release added. False for
/// damaged JSON. Throws UsageError for JSON of any other format.
bool read_results_line(std::string_view line, Results& results);

/// What a worker is told first.
struct WorkerSetup {
  Setup setup{};
  /// Picks the device, counting round those that there are.
  int device = 0;
  bool probes_transports = false;
};

/// A case for a worker.
struct Assignment {
  Case what{};
  bool ends_batch = false;
};

/// What a launched rank tells its parent before a case: all that it takes to record a crash or a hang.
struct CaseUnderWay {
  Record record{};
  int rank = 0;
  double timeout_seconds = 0;
  std::string results_path{};
};

/// One of those three, a Machine, an Outcome or some Records, on the way between two processes of one build.
template <class Message>
std::string to_message(const Message& message);
template <class Message>
Message parse_message(std::string_view line);

}  // namespace weft::verify
