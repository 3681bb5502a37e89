#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>

#include "bench/rivals/case_times.hpp"
#include "bench/rivals/set_limit.hpp"
#include "cli/program.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"

namespace weft::bench {
namespace {

struct Request {
  std::string table;
  std::optional<std::string> backend;
  std::string rivals = "best";
  std::vector<std::string> limits;
  bool inverse = false;
  std::optional<std::uint64_t> seed;
};

CaseTimes run_case(const Device& device, verify::OuterProbe& probe, const SpeedCase& what,
                   const Request& request) {
  const Transform transform = what.transform();
  Comparison comparison(device, probe, transform, request.inverse ? Direction::inverse : Direction::forward);
  const auto run = [&](std::string_view name, const std::vector<Variant>& variants) {
    Result result = comparison.best_of(variants);
    for (const std::string& fault : result.faults)
      std::cerr << fmt::format("{}: {}: {}\n", format_case(what), name, fault);
    return result;
  };
  const auto wanted = [&](std::vector<Variant> variants) {
    if (request.rivals != "best")
      variants.resize(std::min<std::size_t>(variants.size(), request.rivals == "none" ? 0 : 1));
    return variants;
  };
  // A rival that ruins the context comes last, so that it cannot be taken for a fault of ours.
  CaseTimes row{.what = what,
                .copy_milliseconds = comparison.copy_milliseconds(),
                .weft = run("weftfft", {comparison.weft_variant()})};
  if constexpr (WEFTFFT_WITH_CUFFT)
    row.cufft = run("cuFFT", wanted(cufft_variants(device, transform, comparison.data())));
  if constexpr (WEFTFFT_WITH_VKFFT)
    row.vkfft = run("VkFFT", wanted(vkfft_variants(device, transform, comparison.data())));
  return row;
}

void run_table(const Request& request) {
  std::ifstream file(request.table);
  if (!file) fail<UsageError>("Cannot read the table '{}'.", request.table);
  const std::vector<SpeedCase> cases = read_cases(file);
  const Device plain(request.backend ? std::optional(parse_name<Backend>(*request.backend)) : std::nullopt);
  Limits limits = limits_of(plain);
  for (const std::string& setting : request.limits) set_limit(limits, setting);
  const Device device = with_limits(plain, limits);
  verify::OuterProbe probe(device);
  std::cout << fmt::format("# {} transforms in place on {}, {}\n{}\t{}\n",
                           request.inverse ? "Inverse" : "Forward", device.info().name, device.info().driver,
                           kCaseHeader, kResultHeader);
  std::vector<CaseTimes> table;
  for (const SpeedCase& what : cases) {
    driver_of(device).while_current([&] { table.push_back(run_case(device, probe, what, request)); });
    std::cout << format_row(table.back()) << '\n' << std::flush;
  }
  std::cout << summarise(table);
  if (std::ranges::any_of(table, [](const CaseTimes& each) { return !each.weft.faults.empty(); }))
    fail<Error>("weftfft has failed in the cases above.");
}

void run(const cli::Words& words) {
  Request request;
  CLI::App app("Times weftfft, cuFFT and VkFFT on a table of cases, and checks their results.",
               "weftfft-rivals");
  CLI::Option* table =
      app.add_option("table", request.table, "Its columns: group, kind, precision, batch, shape");
  app.add_option("--backend", request.backend, "cuda, or opencl, where weftfft runs alone");
  app.add_option("--rivals", request.rivals, "Their best settings, their default ones, or none of them")
      ->check(CLI::IsMember({"best", "default", "none"}));
  app.add_option("--limit", request.limits, "Change what steers the planner, as in fusion_bytes=6MiB")
      ->allow_extra_args(false);
  app.add_flag("--inverse", request.inverse, "Time the inverse transforms");
  app.add_option("--draw", request.seed, "Print a table of random cases from this seed")->excludes(table);
  try {
    app.parse(cli::Words(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return fmt::print("{}", app.help());
  } catch (const CLI::ParseError& error) {
    fail<UsageError>("{}. See 'weftfft-rivals --help'.", error.what());
  }
  if (!request.seed) return run_table(request);
  std::cout << kCaseHeader << '\n';
  for (const SpeedCase& what : draw_cases(*request.seed)) std::cout << format_case(what) << '\n';
}

}  // namespace
}  // namespace weft::bench

int main(int argc, char** argv) { return weft::cli::run_without_mpi(argc, argv, weft::bench::run); }
