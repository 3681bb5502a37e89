#include "cli/check/timed_calls.hpp"

#include <vector>

#include "cli/measurement.hpp"
#include "core/stopwatch.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {

double median_seconds(const Communicator& comm, const std::function<void()>& work) {
  constexpr std::size_t kMostRuns = 15;
  constexpr double kEnoughSeconds = 0.2;
  together(comm, work);  // The first run may open connections and touch pages.
  std::vector<double> seconds;
  const Stopwatch all_runs;
  while (comm.all(seconds.empty() || (seconds.size() < kMostRuns && all_runs.seconds() < kEnoughSeconds))) {
    together(comm, [&] {
      const Stopwatch watch;
      work();
      seconds.push_back(watch.seconds());
    });
  }
  return spread_of(seconds).median;
}

}  // namespace weft::cli
