#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "cli/check/examine.hpp"
#include "cli/check/machine_file.hpp"
#include "cli/commands.hpp"
#include "io/temporary_file.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {
namespace {

// The file of --save. It is opened before the trials, and gets its name only when it is whole.
class SavedReport {
 public:
  explicit SavedReport(const std::filesystem::path& file)
      : file_(file), partial_(fmt::format("{}.{}.partial", file.string(), getpid())) {
    namespace fs = std::filesystem;
    std::error_code unknown;
    if (fs::exists(file, unknown) &&
        !(fs::is_regular_file(file, unknown) && (fs::is_empty(file, unknown) || is_machine_file(file))))
      fail<UsageError>("'{}' exists and is no result of a check, so --save leaves it alone.", file.string());
    stream_.open(partial_.path());
    if (!stream_) fail<UsageError>("Cannot create '{}': {}.", file.string(), std::strerror(errno));
  }

  void write(const std::string& text) {
    stream_ << text;
    stream_.close();
    if (!stream_ || std::rename(partial_.path().c_str(), file_.c_str()) != 0)
      fail<IoError>("Cannot write '{}': {}.", file_.string(), std::strerror(errno));
  }

 private:
  std::filesystem::path file_;
  TemporaryFile partial_;
  std::ofstream stream_;
};

}  // namespace

void declare(Flags& flags, CheckRequest& request) {
  add_backend(flags, request.backend);
  flags.value("--save", "FILE", request.save, file_parser("--save"),
              "Write the JSON to this file too, for 'weftfft plan --machine'");
}

CheckResult run(const Communicator& comm, const CheckRequest& request) {
  std::optional<SavedReport> saved;
  on_first_rank(comm, [&] {
    if (request.save) saved.emplace(*request.save);
  });
  Progress progress(comm.rank());
  CheckResult result{examine(comm, device_for_rank(comm.handle(), request.backend), progress)};
  result.verdict = verdict_on(result.findings);
  on_first_rank(comm, [&] {
    if (saved) saved->write(as_json(result));
  });
  return result;
}

}  // namespace weft::cli
