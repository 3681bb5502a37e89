#include "verify/request.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <filesystem>

#include "core/fail.hpp"
#include "core/number_text.hpp"
#include "core/shell.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"
#include "device/device_state.hpp"
#include "transpose/names.hpp"

namespace weft::verify {
namespace {

constexpr double kMostSeconds = 1e9;
constexpr int kMostProcesses = 1'000'000;

// An option whose text `parse` reads, so that values are written, and refused, as in the library.
template <class Target, class Parse>
CLI::Option* add_option(CLI::App& app, const std::string& name, const std::string& form, Target& target,
                        Parse parse, const std::string& help) {
  const auto take = [name, &target, parse](const std::string& text) {
    try {
      target = parse(text);
    } catch (const UsageError& error) {
      fail<UsageError>("{}: {}", name, error.what());
    }
  };
  return app.add_option_function<std::string>(name, take, help)->type_name(form);
}

// Values with commas between them. A value that is given twice counts once.
template <class Parse>
auto list_of(Parse parse) {
  return [parse](std::string_view text) {
    std::vector<decltype(parse(text))> items;
    for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
      end = std::min(text.size(), text.find(',', start));
      const auto item = parse(text.substr(start, end - start));
      if (std::ranges::count(items, item) == 0) items.push_back(item);
    }
    return items;
  };
}

template <class Number>
auto number_in(Number least, Number most = std::numeric_limits<Number>::max()) {
  return [least, most](std::string_view text) {
    const std::optional<Number> number = read_number<Number>(text);
    const bool in_range = number >= least && number <= most;  // false for nothing, and for NaN
    if (!in_range) {
      fail<UsageError>("'{}' is not a {}number from {} to {}.", text,
                       std::is_integral_v<Number> ? "whole " : "", least, most);
    }
    return *number;
  };
}

std::string parse_path(std::string_view text) {
  if (text.empty()) throw UsageError("The file's name is empty.");
  return std::string(text);
}

std::string parse_launcher(std::string_view text) {
  if (text.find("{}") == std::string_view::npos) {
    fail<UsageError>("'{}' has no {{}} for the number of ranks, as in 'srun --mpi=pmix -n {{}}'.", text);
  }
  return std::string(text);
}

void add_case_flags(CLI::App& app, Request& request) {
  Selection& selection = request.selection;
  app.option_defaults()->group("Cases");
  CLI::Option* shape =
      add_option(app, "--shape", "NxN...", selection.shape, parse_shape, "One shape in place of a suite");
  const auto for_suites = [&](CLI::Option* option) { return option->excludes(shape); };
  for_suites(add_option(app, "--suite", "quick|hard|wire|full", selection.suite, parse_name<Suite>,
                        "The default is quick"));
  add_option(app, "--kind", "KIND,...", selection.kinds, parse_kinds,
             "Only these kinds. With --shape: one kind, or one for each axis (c2c)");
  add_option(app, "--modes", "NxN...", selection.modes, parse_shape, "With --shape: keep only these modes")
      ->needs(shape);
  add_option(app, "--precision", "f32|f64,...", selection.precisions, list_of(parse_precision),
             "Only these (with --shape: f32)");
  add_option(app, "--placement", "PLACEMENT,...", selection.placements, list_of(parse_name<Placement>),
             "Only in-place, or out-of-place (the default with --shape)");
  add_option(app, "--norm", "NORM,...", selection.norms, list_of(parse_name<Norm>),
             "Only these (with --shape: backward)");
  for_suites(add_option(app, "--dims", "N,...", selection.dimensions, list_of(number_in<Index>(1, kMaxAxes)),
                        "Only these numbers of axes"));
  for_suites(add_option(app, "--range", "A-B", selection.longest_axis, parse_range,
                        "Only where the longest axis is in this range"));
  const auto keep_smooth = [&](bool smooth) { return [&selection, smooth] { selection.smooth = smooth; }; };
  CLI::Option* smooth = for_suites(app.add_flag_callback("--smooth", keep_smooth(true),
                                                         "Only where no length has a prime factor above 13"));
  for_suites(app.add_flag_callback("--non-smooth", keep_smooth(false), "Only where one has"))
      ->excludes(smooth);
  for_suites(add_option(app, "--min-size", "SIZE", selection.array_bytes.least, parse_bytes,
                        "Only arrays of at least this size"));
  for_suites(add_option(app, "--max-size", "SIZE", selection.array_bytes.most, parse_bytes,
                        "Only arrays of at most this size"));
  CLI::Option* sample = add_option(app, "--sample", "N", selection.sample, number_in<Index>(1),
                                   "A uniform sample of the cases");
  add_option(app, "--seed", "S", selection.seed, number_in<std::uint64_t>(0), "Picks the sample (1)")
      ->needs(sample);
  add_option(app, "--shard", "I/N", selection.shard, parse_shard, "One of N shares, for a job array");
  add_option(app, "--data", "NAME", selection.data, parse_name<Data>,
             "random or outer (chosen by size), offset, spike, tiny, huge or items");
  app.add_flag("--list", request.list, "Print a line for each case, and run none");
}

void add_device_flags(CLI::App& app, Request& request) {
  Setup& setup = request.setup;
  app.option_defaults()->group("Device");
  add_option(app, "--backend", "cuda|opencl", setup.backend, parse_name<Backend>,
             "By default CUDA, if it has a GPU");
  add_option(app, "--device", "N", request.device, number_in(0),
             "Which of the back end's devices (0; ranks take turns)");
  add_option(app, "--shared-memory", "SIZE", setup.shared_memory, parse_bytes,
             "Plan as if a block had only this much");
  add_option(app, "--memory-budget", "SIZE", setup.memory_budget, parse_bytes,
             "The plans' budget on the device; what cannot keep to it is skipped");
  add_option(app, "--mode", "fast|lean|streamed", setup.mode, parse_name<Mode>,
             "How the plans keep to it (fast, else lean)");
  app.add_flag_callback(
      "--no-guard-bands", [&] { setup.guard_bands = false; },
      "Bare arrays, so that a sanitizer sees their ends");
}

void add_rank_flags(CLI::App& app, Request& request, Spread& spread) {
  app.option_defaults()->group("Across ranks");
  app.add_flag("--distributed", request.selection.every_grid,
               "Run each case across all ranks, over every grid and transport");
  add_option(app, "--ranks", "N", spread.ranks, number_in(1, kMostProcesses),
             "Run each case across this many ranks");
  add_option(app, "--grid", "PxQ", spread.grid, parse_grid, "Only this grid");
  add_option(app, "--transport", "NAME", spread.transport, parse_name<Transport>, "Only this transport");
  add_option(app, "--tolerance", "ERROR", request.selection.tolerance, number_in(0.0, 1.0),
             "Plan with this tolerance, and hold the L2 error to it");
  add_option(app, "--launcher", "WORDS", request.launcher, parse_launcher,
             fmt::format("Starts ranks when not under mpirun ({})", request.launcher));
}

void add_run_flags(CLI::App& app, Request& request) {
  app.option_defaults()->group("Running");
  add_option(app, "--jobs", "N", request.jobs, number_in(1, kMostProcesses),
             "Worker processes for each rank (its cores)");
  add_option(app, "--timeout", "SECONDS", request.timeout_seconds, number_in(0.001, kMostSeconds),
             fmt::format("A case that takes longer fails as hung ({})", request.timeout_seconds));
  add_option(app, "--time-limit", "SECONDS", request.time_limit_seconds, number_in(0.001, kMostSeconds),
             "Stop after this long; the same command resumes");
  app.add_flag("--retry-failed", request.retry_failed, "When resuming, run the failed cases again");
  app.add_flag("--verbose", request.verbose, "Print the cases that pass too");

  app.option_defaults()->group("Files");
  add_option(app, "--results", "FILE", request.results_path, parse_path,
             "JSON Lines to add to and resume from (for a suite: weftfft-verify.jsonl)");
  add_option(app, "--report", "FILE.html", request.report_path, parse_path, "Write a page about the results");
  add_option(app, "--plot", "FILE.svg", request.plot_path, parse_path,
             "Write that page's plots as one picture");
  app.add_option("RESULTS", request.earlier_results, "Results files to report on, in place of a run");
}

void check_report_only(const CLI::App& app, const Request& request) {
  for (const CLI::Option* option : app.parse_order()) {
    const std::string name = option->get_name();
    if (name != "RESULTS" && name != "--report" && name != "--plot") {
      fail<UsageError>(
          "{} is for a run, but '{}' asks for a report on earlier results. A run takes --results FILE.", name,
          request.earlier_results.front());
    }
  }
}

// A mistake here should not come to light only after hours.
void check_outputs(const Request& request) {
  namespace fs = std::filesystem;
  std::vector<std::string> taken = request.earlier_results;
  if (!request.results_path.empty()) taken.push_back(request.results_path);
  for (const std::string& path : {request.report_path, request.plot_path}) {
    if (path.empty()) continue;
    const auto is_same = [&](const std::string& other) {
      return fs::weakly_canonical(fs::absolute(other)) == fs::weakly_canonical(fs::absolute(path));
    };
    if (path.ends_with(".jsonl") || std::ranges::any_of(taken, is_same)) {
      fail<UsageError>("Writing to {} would replace results or another output. Name a new file.", path);
    }
    if (!fs::is_directory(fs::absolute(path).parent_path()) || fs::is_directory(path)) {
      fail<UsageError>("Cannot write to {}: it must be a file in a folder that exists.", path);
    }
    taken.push_back(path);
  }
}

Index ranks_in(Grid grid) { return Index{grid.p} * grid.q; }

std::optional<Spread> settled_spread(const CLI::App& app, Spread spread, std::optional<int> launched_ranks) {
  if (app.count("--ranks") == 0) {
    if (spread.grid) {
      spread.ranks = static_cast<int>(std::min<Index>(ranks_in(*spread.grid), kMostProcesses));
    } else if (app.count("--distributed") + app.count("--transport") == 0) {
      return {};
    } else if (launched_ranks) {
      spread.ranks = *launched_ranks;
    } else {
      throw UsageError("There are no ranks to run across. Start this under mpirun, or give --ranks N.");
    }
  }
  if (spread.grid && ranks_in(*spread.grid) != spread.ranks) {
    fail<UsageError>("The grid {} does not have {} ranks.", format_grid(*spread.grid), spread.ranks);
  }
  if (launched_ranks && spread.ranks > *launched_ranks) {
    fail<UsageError>("The cases need {} ranks, and this job has {}.", spread.ranks, *launched_ranks);
  }
  if (app.count("--device") > 0)
    throw UsageError("--device does not go with cases across ranks, which share out the devices.");
  return spread;
}

std::string default_results_path(const Selection& selection) {
  if (selection.shape) return {};
  const auto [index, count] = selection.shard;
  return count == 1 ? "weftfft-verify.jsonl" : fmt::format("weftfft-verify-{}-of-{}.jsonl", index, count);
}

}  // namespace

std::optional<Request> parse_request(std::span<const char* const> arguments,
                                     std::optional<int> launched_ranks, std::ostream& out) {
  Request request{.program = arguments.front()};
  for (const char* argument : arguments)
    request.command += (request.command.empty() ? "" : " ") + shell_quoted(argument);

  CLI::App app("Checks weftfft's transforms on this machine against FFTW in long double.", "weftfft-verify");
  app.set_version_flag("--version", std::string("weftfft-verify ") + version());
  app.footer(
      "Exit status: 0 cases ran and none failed, 1 a case or the run failed, 2 bad usage,\n"
      "3 every case was skipped, 4 stopped early with no failure.");
  app.get_formatter()->column_width(34);
  Spread spread;
  add_case_flags(app, request);
  add_device_flags(app, request);
  add_rank_flags(app, request, spread);
  add_run_flags(app, request);
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::Success& answer) {
    app.exit(answer, out);
    return {};
  } catch (const CLI::ParseError& error) {
    fail<UsageError>("{}. See --help.", error.what());
  }

  if (!request.earlier_results.empty()) {
    check_report_only(app, request);
  } else if (request.results_path.empty()) {
    request.results_path = default_results_path(request.selection);
  }
  check_outputs(request);
  request.selection.spread = settled_spread(app, spread, launched_ranks);
  request.verbose = request.verbose || request.selection.shape;
  return request;
}

}  // namespace weft::verify
