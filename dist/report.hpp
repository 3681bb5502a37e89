#pragma once

#include <string>
#include <vector>

#include "dist/schedule.hpp"

namespace weft {

/// A stretch of a call that can be timed: a pass, a copy or an exchange.
struct Phase {
  std::string name;
  /// Loaded and stored by a pass or a copy; sent to other ranks by an exchange.
  Bytes bytes = 0;
  bool is_exchange = false;
  double seconds = 0;
};

/// In the order in which a call goes through them, with no times.
std::vector<Phase> phases_of(const Schedule& schedule, Direction direction);

std::string describe(const Schedule& schedule, const Topology& topology);

/// `shortage` is a Budget's.
std::string refusal_text(const std::string& title, int ranks, const std::string& shortage);

}  // namespace weft
