#include <iostream>
#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/program.hpp"
#include "core/environment.hpp"
#include "core/fail.hpp"
#include "core/overloaded.hpp"
#include "io/file_locks.hpp"

namespace weft::cli {
namespace {

void print(const std::string& output) {
  if (!(std::cout << output << std::flush)) fail<IoError>("Cannot write to standard output.");
}

// Only a dry run and the help do without `comm`.
std::string output_of(const std::vector<std::string>& arguments, const Communicator* comm) {
  const CommandLine line = parse_arguments(arguments);
  const auto printed = [&](const auto& result) { return line.json ? as_json(result) : as_text(result); };
  return std::visit(Overloaded{[](const TextRequest& request) { return request.text; },
                               [&](const PlanRequest& request) { return printed(run(request)); },
                               [&](const auto& request) { return printed(run(*comm, request)); }},
                    line.request);
}

void run_on_ranks(const Communicator& comm, const std::vector<std::string>& arguments) {
  const std::string output = output_of(arguments, &comm);
  if (comm.rank() == 0) print(output);
}

// On a login node MPI may not start at all, so it is left alone wherever it can be.
bool needs_mpi(const std::vector<std::string>& arguments) {
  if (!arguments.empty() && arguments.front() == "plan") return false;
  if (launched_as_rank()) return true;
  try {
    return !std::holds_alternative<TextRequest>(parse_arguments(arguments).request);
  } catch (const UsageError&) {
    return false;
  }
}

int run_without_mpi(const std::vector<std::string>& arguments) {
  try {
    take_over_file_locks();
    print(output_of(arguments, nullptr));
    return 0;
  } catch (const std::exception&) {
    const Verdict verdict = verdict_on(std::current_exception());
    report(verdict.message);
    return verdict.status;
  }
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (!weft::cli::needs_mpi(arguments)) return weft::cli::run_without_mpi(arguments);
  return weft::cli::run_program(argc, argv, weft::cli::run_on_ranks);
}
