#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/case.hpp"
#include "verify/reference.hpp"

// What a run finds out.
namespace weft::verify {

enum class Status { passed, failed, skipped };

inline Names names_of(Status) { return {"status", {"passed", "failed", "skipped"}}; }

struct Measurement {
  Errors errors{};
  /// From the call to the end of the wait for it.
  double seconds = 0;
};

struct Outcome {
  Status status = Status::failed;
  /// Why the case failed or was skipped.
  std::string cause{};
  std::optional<Measurement> forward{};
  std::optional<Measurement> inverse{};
  double plan_seconds = 0;
  /// The whole check, with planning and the reference.
  double seconds = 0;
  /// A skip that other cases may have caused by holding memory at that moment.
  bool short_of_memory = false;
};

struct Record {
  Case what{};
  Setup setup{};
  /// The name of the device.
  std::string device{};
  std::string repeat{};
  Outcome outcome{};
  /// A digest of the program, the device's name and its driver. Empty in older files.
  std::string build{};
};

/// A device, as a worker finds it.
struct Machine {
  std::string host{};
  DeviceInfo device{};
  Bytes free_memory = 0;
  Bytes shared_memory = 0;
  /// How many devices the ranks of the node choose among.
  int devices = 1;
  /// Filled in only when asked for.
  std::vector<Transport> transports{};
};

/// One start of the program.
struct Run {
  /// UTC, in ISO 8601.
  std::string started{};
  std::string command{};
  std::string weftfft{};
  std::string fftw{};
  std::string mpi{};
  /// One for each rank.
  std::vector<Machine> machines{};
};

struct Results {
  std::vector<Run> runs{};
  std::vector<Record> records{};
};

struct Tally {
  Index passed = 0;
  Index failed = 0;
  Index skipped = 0;

  void add(Status status) {
    ++(status == Status::passed ? passed : status == Status::failed ? failed : skipped);
  }
  [[nodiscard]] Index total() const { return passed + failed + skipped; }
};

/// A case is held to its tolerance in the L2 error, and without one to error_bound() in the largest error.
double bound_of(const Case& what);
double bounded_error(const Case& what, const Errors& errors);

/// The greater of each error over the two directions. Nothing if neither was measured.
std::optional<Errors> worst_errors(const Outcome& outcome);

/// "12 passed, 1 failed, 0 skipped"
std::string format_tally(const Tally& tally);

/// A line for a pass. The cause and the command that repeats the case follow for the others.
std::string format_record(const Record& record);

}  // namespace weft::verify
