#include "cli/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/commands.hpp"
#include "core/fail.hpp"

namespace weft::cli {
namespace {

void add_flag(CLI::App& command, const Flag& flag) {
  if (flag.placeholder.empty()) {
    command.add_flag_callback(flag.name, [take = flag.take] { take({}); }, flag.help);
    return;
  }
  const auto store = [take = flag.take](const CLI::results_t& texts) {
    take(texts.front());
    return true;
  };
  command.add_option(flag.name, CLI::callback_t(store), flag.help)
      ->type_name(flag.placeholder)
      ->expected(1)
      ->required(flag.is_required);
}

template <class Request>
void offer(CLI::App& program, CommandLine& line, const std::string& name, const std::string& summary) {
  const auto request = std::make_shared<Request>();
  Flags flags;
  declare(flags, *request);
  flags.toggle("--json", line.json, true, "Print the result as JSON");
  CLI::App& command = *program.add_subcommand(name, summary);
  for (const Flag& flag : flags.all) add_flag(command, flag);
  command.callback([&line, request] { line.request = *request; });
}

[[noreturn]] void explain(const CLI::App& program, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  if (!chosen.empty()) {
    fail<UsageError>("{}. See 'weftfft {} --help'.", error.what(), chosen.front()->get_name());
  }
  std::vector<std::string> commands;
  for (const CLI::App* command : program.get_subcommands({})) commands.push_back(command->get_name());
  const std::vector<std::string> unknown = program.remaining();
  fail<UsageError>(
      "{} Choose from: {}. See 'weftfft --help'.",
      unknown.empty() ? "Name a command." : fmt::format("Unknown command '{}'.", unknown.front()),
      fmt::join(commands, ", "));
}

}  // namespace

CommandLine parse_arguments(const std::vector<std::string>& arguments) {
  CLI::App program("FFTs, DCTs and DSTs of volumes that are spread over GPUs. Run it alone or under mpirun.",
                   "weftfft");
  program.set_version_flag("--version", std::string("weftfft ") + version(), "Print the version and exit");
  program.require_subcommand(1);
  program.footer(
      "Exit status: 0 done, 1 failed while running, 2 bad usage or input, 3 does not fit in memory.");

  CommandLine line;
  offer<TransformRequest>(program, line, "transform", "Transform a dataset in an HDF5 file");
  offer<ReconstructRequest>(program, line, "reconstruct", "Reconstruct the slices of a tomographic scan");
  offer<PlanRequest>(program, line, "plan", "Tell what a job would do and need, with no GPU and no mpirun");
  offer<BenchRequest>(program, line, "bench", "Time a transform of random data, and check it");
  offer<DevicesRequest>(program, line, "devices", "Show each rank's device, and why a back end is missing");
  offer<CheckRequest>(program, line, "check",
                      "Try a new machine's devices and links, and say what to change");

  try {
    program.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.request = TextRequest{program.help()}};
  } catch (const CLI::CallForVersion& version) {
    return {.request = TextRequest{fmt::format("{}\n", version.what())}};
  } catch (const CLI::ParseError& error) {
    explain(program, error);
  }
  return line;
}

}  // namespace weft::cli
