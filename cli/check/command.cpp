#include "cli/check/examine.hpp"
#include "cli/check/machine_file.hpp"
#include "cli/commands.hpp"
#include "cli/saved_file.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {

void declare(Flags& flags, CheckRequest& request) {
  add_backend(flags, request.backend);
  flags.value("--save", "FILE", request.save, file_parser("--save"),
              "Write the JSON to this file too, for 'weftfft plan --machine'");
}

CheckResult run(const Communicator& comm, const CheckRequest& request) {
  std::optional<SavedFile> saved;
  on_first_rank(comm, [&] {
    if (request.save)
      saved.emplace(*request.save, is_machine_file, "is no result of a check, so --save leaves it alone.");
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
