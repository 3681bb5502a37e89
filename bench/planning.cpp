// Times the making of a LocalPlan on a device that is open already. Run it with an empty WEFTFFT_CACHE_DIR
// for the time with compiling, and again for the time without.
//
//   weftfft-planning-speed [SHAPE [KIND]]
#include <fmt/format.h>

#include <weftfft/local_plan.hpp>

#include "bench/measuring.hpp"
#include "cli/program.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"

namespace weft {
namespace {

void run(const cli::Words& words) {
  if (words.size() > 2) fail<UsageError>("Usage: weftfft-planning-speed [SHAPE [KIND]]");
  const Transform transform{parse_shape(words.empty() ? "512x512x512" : words[0]),
                            parse_kinds(words.size() > 1 ? words[1] : "c2c")};
  const Device device;
  std::optional<LocalPlan> plan;
  const double seconds = seconds_for(device, [&] { plan.emplace(device, transform); });
  fmt::print("{} on {}: planned in {:.1f} ms\n", describe(checked(transform)), device.info().name,
             1e3 * seconds);
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) { return weft::cli::run_without_mpi(argc, argv, weft::run); }
