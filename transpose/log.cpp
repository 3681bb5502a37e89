#include "transpose/log.hpp"

#include <iostream>
#include <sstream>

#include "core/environment.hpp"
#include "core/stopwatch.hpp"
#include "transpose/communicator.hpp"

namespace weft {

bool is_logging() {
  static const bool is_on = [] {
    const std::string level = environment("WEFTFFT_LOG");
    if (!level.empty() && level != "debug")
      std::cerr << fmt::format("weftfft: WEFTFFT_LOG is '{}', and its only level is 'debug'.\n", level);
    return level == "debug";
  }();
  return is_on;
}

void write_log(std::string_view text) {
  static const Stopwatch running;
  // The first line comes from the making of a plan, when MPI runs. Later ones may not.
  static const int rank = [] {
    int number = 0;
    check_mpi(MPI_Comm_rank(MPI_COMM_WORLD, &number), "MPI_Comm_rank");
    return number;
  }();
  std::string all;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);)
    all += fmt::format("weftfft[{}] {:.6f} {}\n", rank, running.seconds(), line);
  std::cerr << all;  // In one write, which launchers pass on unbroken.
}

}  // namespace weft
