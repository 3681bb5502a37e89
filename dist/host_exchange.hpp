#pragma once

#include <cstddef>
#include <vector>

#include "dist/schedule.hpp"
#include "transpose/requests.hpp"

namespace weft {

/// Carries out exchanges in rounds between host arrays, by MPI alone. Its arguments must outlive it.
class HostExchange {
 public:
  HostExchange(const Communicator& world, const Schedule& schedule);

  /// Collective.
  void run(const ExchangeInRounds::Round& round, const Store& from, const Store& to);

 private:
  const Schedule& schedule_;
  /// What arrives, and after it what leaves.
  std::vector<std::byte> buffer_;
  Requests requests_;
};

}  // namespace weft
