#pragma once

#include <array>
#include <limits>
#include <optional>
#include <vector>

#include "local/pass.hpp"
#include "local/planner/spill.hpp"

namespace weft {

/// Where data can rest between steps. In place, the one array is the target.
enum class Home { source, target, workspace, second_workspace };

constexpr int workspace_number(Home home) { return home == Home::second_workspace ? 1 : 0; }

/// The passes between two exchanges, perhaps none, and how the data lies before and after them.
struct Leg {
  Form form{};
  Addressing start{};
  Addressing end{};
  std::vector<Pass> passes{};
  /// The bytes of segments that a box copy takes the data out of before the passes, or puts it into after
  /// them.
  std::optional<Bytes> unpacks{};
  std::optional<Bytes> packs{};
  /// The leg's last step is the exchange too. It needs this much workspace, where the next leg finds its
  /// data.
  std::optional<Bytes> landing{};
  /// Or else peers copy into this much workspace, after the leg's last step.
  std::optional<Bytes> berth{};
  /// The exchange can overlap the last pass, if it does not receive into the memory that the pass reads.
  bool receives_early = false;
};

/// What may be done with the caller's arrays.
struct Lodging {
  Placement placement = Placement::out_of_place;
  /// The bytes that may hold anything on the way. An array with gaps, which must stay untouched, has none.
  Bytes source_room = 0;
  Bytes target_room = 0;
  /// Where that saves a second workspace, what is too much for the target may go on in a spill.
  bool may_spill = false;
  /// Past this, a second workspace is worth a copy pass.
  Bytes most_workspace = std::numeric_limits<Bytes>::max();
};

struct RoutedPass {
  Pass pass;
  Home from;
  Home to;
};

struct RoutedLeg {
  Home start = Home::source;
  Home after_unpacking = Home::source;
  std::vector<RoutedPass> passes{};
  Home before_packing = Home::source;
  Home end = Home::source;
};

struct Route {
  std::vector<RoutedLeg> legs{};
  std::array<Bytes, 2> workspace{};
  /// It is yet to be settled.
  Spill spill{};
};

/// Gives the data a home and an addressing after each step, with as little workspace as it can. It adds a
/// copy pass only where there is no other way, or none within `most_workspace`.
Route find_route(std::vector<Leg> legs, const Lodging& lodging);

}  // namespace weft
