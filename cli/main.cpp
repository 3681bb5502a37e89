#include <iostream>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/program.hpp"
#include "core/environment.hpp"
#include "core/fail.hpp"
#include "core/overloaded.hpp"

namespace weft::cli {
namespace {

void run_command(const Communicator& comm, const Words& arguments) {
  const CommandLine line = parse_arguments(arguments);
  const auto write = [&](const std::string& output) {
    if (comm.rank() != 0) return;
    if (!(std::cout << output << std::flush)) fail<IoError>("Cannot write to standard output.");
  };
  const auto print = [&](const auto& result) { write(line.json ? as_json(result) : as_text(result)); };
  const auto check = [&](const CheckRequest& request) {
    const CheckResult result = run(comm, request);
    print(result);
    require_pass(result.verdict);
  };
  std::visit(Overloaded{[&](const TextRequest& request) { write(request.text); },
                        [&](const PlanRequest& request) {
                          request.tilt ? print(run_tilted(request)) : print(run(request));
                        },
                        check, [&](const auto& request) { print(run(comm, request)); }},
             line.request);
}

// On a login node MPI may not start at all, so it is left alone wherever it can be.
bool needs_mpi(const Words& arguments) {
  if (!arguments.empty() && arguments.front() == "plan") return false;
  if (launched_as_rank()) return true;
  try {
    return !std::holds_alternative<TextRequest>(parse_arguments(arguments).request);
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  using namespace weft::cli;
  if (!needs_mpi({argv + 1, argv + argc}))
    return run_without_mpi(argc, argv, [](const Words& words) { run_command({}, words); });
  return run_program(argc, argv, run_command);
}
