#include "local/planner/route.hpp"

#include <algorithm>
#include <tuple>

#include "core/element.hpp"
#include "core/fail.hpp"

namespace weft {
namespace {

// The data between two steps, and the step that led there.
struct Stop {
  enum class After { exchange, landing, unpacking, pass, packing } after = After::exchange;
  const Pass* pass = nullptr;
  Form form{};
  std::vector<Addressing> choices{};
  Bytes bytes = 0;
  /// Other ranks store here, so it must be memory that they have mapped.
  bool is_landing = false;
  bool receives_early = false;
};

// A way to a stop. Of those that agree in all that matters later, only the best is kept.
struct Arrival {
  Home home;
  const Addressing* addressing;
  Home came_from;
  std::array<Bytes, 2> workspace{};
  Bytes spill = 0;
  int lost_overlaps = 0;
  std::size_t previous = 0;

  [[nodiscard]] auto state() const { return std::tie(home, addressing, came_from, workspace, spill); }
  [[nodiscard]] Bytes bytes() const { return workspace[0] + workspace[1] + spill; }
  [[nodiscard]] auto cost() const { return std::tuple(bytes(), workspace[1], lost_overlaps, spill); }
};

bool is_workspace(Home home) { return home == Home::workspace || home == Home::second_workspace; }

Form end_form(const Leg& leg) { return leg.passes.empty() ? leg.form : leg.passes.back().target; }

Stop segments_stop(Stop::After after, Bytes bytes) {
  return {.after = after, .choices = {Addressing{}}, .bytes = bytes};
}

Stop stop_after(const Pass& pass, const Leg& leg) {
  Stop stop{.after = Stop::After::pass,
            .pass = &pass,
            .form = pass.target,
            .choices = {leg.end},
            .bytes = pass.target.bytes()};
  if (&pass == &leg.passes.back()) return stop;
  // A pass can work in place only if both its ends lie alike.
  stop.choices = {dense(stop.form.shape)};
  if (stop.form == end_form(leg) && !leg.landing) stop.choices.push_back(leg.end);
  if (stop.form == leg.form) stop.choices.push_back(leg.start);
  return stop;
}

std::vector<Stop> stops_of(const std::vector<Leg>& legs) {
  using enum Stop::After;
  std::vector<Stop> stops;
  const Leg* before = nullptr;
  for (const Leg& leg : legs) {
    const Stop::After arrival = before != nullptr && before->landing ? landing : exchange;
    const std::size_t first = stops.size();
    if (leg.unpacks) stops.push_back(segments_stop(arrival, *leg.unpacks));
    stops.push_back({.after = leg.unpacks ? unpacking : arrival,
                     .form = leg.form,
                     .choices = {leg.start},
                     .bytes = leg.form.bytes(),
                     .receives_early = before != nullptr && before->receives_early});
    if (before != nullptr && before->berth) {
      stops[first].is_landing = true;
      stops[first].bytes = *before->berth;
    }
    for (const Pass& each : leg.passes) stops.push_back(stop_after(each, leg));
    if (leg.packs) stops.push_back(segments_stop(packing, *leg.packs));
    if (leg.landing) {
      stops.back().is_landing = true;
      stops.back().bytes = *leg.landing;
    }
    before = &leg;
  }
  return stops;
}

Bytes spilt(const Stop& stop, Home home, const Lodging& lodging) {
  const bool may = lodging.may_spill && home == Home::target;
  return may ? std::max<Bytes>(0, stop.bytes - lodging.target_room) : 0;
}

class Search {
 public:
  Search(const std::vector<Stop>& stops, const Lodging& lodging) : stops_(stops), lodging_(lodging) {}

  /// An arrival for each stop; none if the target cannot be reached.
  [[nodiscard]] std::vector<Arrival> cheapest() const {
    const Home origin = in_place() ? Home::target : Home::source;
    std::vector<std::vector<Arrival>> reached{{{origin, stops_.front().choices.data(), origin}}};
    for (std::size_t i = 1; i < stops_.size(); ++i) reached.push_back(arrivals(stops_[i], reached.back()));

    std::erase_if(reached.back(), [](const Arrival& arrival) { return arrival.home != Home::target; });
    if (reached.back().empty()) return {};
    std::vector<Arrival> way(stops_.size(), std::ranges::min(reached.back(), {}, &Arrival::cost));
    for (std::size_t i = stops_.size() - 1; i > 0; --i) way[i - 1] = reached[i - 1][way[i].previous];
    return way;
  }

 private:
  [[nodiscard]] bool in_place() const { return lodging_.placement == Placement::in_place; }

  [[nodiscard]] bool can_rest(const Stop& stop, Home home, const Addressing& addressing) const {
    const auto lies_as = [&](const Stop& end) {
      return stop.form == end.form && addressing == end.choices.front();
    };
    const bool as_source = lies_as(stops_.front());
    const bool as_target = lies_as(stops_.back());
    // Only the caller's own layouts have gaps.
    const bool is_compact = !(as_source || as_target) || addressing == dense(stop.form.shape);
    // A spill is there to save the second workspace.
    if (home == Home::second_workspace && lodging_.may_spill) return false;
    if (is_workspace(home)) return is_compact;
    if (stop.is_landing) return false;
    if (home == Home::source) {
      return lodging_.placement == Placement::overwrite_input &&
             (as_source || (is_compact && stop.bytes <= lodging_.source_room));
    }
    return as_target || (in_place() && as_source) ||
           (is_compact && (lodging_.may_spill || stop.bytes <= lodging_.target_room));
  }

  static bool can_move(const Stop& stop, const Arrival& from, Home home, const Addressing& addressing) {
    if (stop.after == Stop::After::landing) return from.home == home;
    if (from.home != home) return true;
    if (stop.pass == nullptr || stop.is_landing) return false;
    Pass pass = *stop.pass;
    pass.load = *from.addressing;
    pass.store = addressing;
    return works_in_place(pass);
  }

  [[nodiscard]] Arrival step(const Stop& stop, const Arrival& from, Home home,
                             const Addressing& addressing) const {
    Arrival next{home,
                 &addressing,
                 from.home,
                 from.workspace,
                 std::max(from.spill, spilt(stop, home, lodging_)),
                 from.lost_overlaps};
    if (is_workspace(home)) {
      Bytes& size = next.workspace.at(workspace_number(home));
      size = std::max(size, stop.bytes);
    }
    if (stop.after == Stop::After::exchange && stop.receives_early && from.came_from == home)
      ++next.lost_overlaps;
    return next;
  }

  [[nodiscard]] std::vector<Arrival> arrivals(const Stop& stop, const std::vector<Arrival>& before) const {
    std::vector<Arrival> found;
    for (const Home home : {Home::target, Home::source, Home::workspace, Home::second_workspace}) {
      for (const Addressing& addressing : stop.choices) {
        if (!can_rest(stop, home, addressing)) continue;
        for (std::size_t i = 0; i < before.size(); ++i) {
          if (!can_move(stop, before[i], home, addressing)) continue;
          Arrival next = step(stop, before[i], home, addressing);
          next.previous = i;
          const auto rival = std::ranges::find(found, next.state(), &Arrival::state);
          if (rival == found.end()) {
            found.push_back(next);
          } else if (next.cost() < rival->cost()) {
            *rival = next;
          }
        }
      }
    }
    return found;
  }

  const std::vector<Stop>& stops_;
  const Lodging& lodging_;
};

Route route_along(const std::vector<Stop>& stops, const std::vector<Arrival>& way, const Lodging& lodging) {
  using enum Stop::After;
  const auto addressing_at = [&](std::size_t i) {
    Addressing addressing = *way[i].addressing;
    if (spilt(stops[i], way[i].home, lodging) > 0)
      addressing.seam = lodging.target_room / bytes_of(stops[i].form.element);
    return addressing;
  };
  Route route{.workspace = way.back().workspace, .spill = {lodging.target_room, way.back().spill}};
  for (std::size_t i = 0; i < stops.size(); ++i) {
    const Stop::After after = stops[i].after;
    const Home home = way[i].home;
    route.spill.head = std::max(route.spill.head, lodging.target_room % bytes_of(stops[i].form.element));
    if (after == exchange || after == landing) route.legs.push_back({.start = home});
    RoutedLeg& leg = route.legs.back();
    if (after == unpacking) leg.after_unpacking = home;
    if (after == packing) leg.before_packing = way[i].came_from;
    if (after == pass) {
      leg.passes.push_back({*stops[i].pass, way[i].came_from, home});
      leg.passes.back().pass.load = addressing_at(i - 1);
      leg.passes.back().pass.store = addressing_at(i);
    }
    leg.end = home;
  }
  return route;
}

std::optional<Route> route_through(const std::vector<Leg>& legs, const Lodging& lodging) {
  const std::vector<Stop> stops = stops_of(legs);
  Lodging plain = lodging;
  plain.may_spill = false;
  const std::vector<Arrival> way = Search(stops, plain).cheapest();
  if (way.empty()) return std::nullopt;
  if (lodging.may_spill && way.back().workspace[1] > 0) {
    const std::vector<Arrival> spilling = Search(stops, lodging).cheapest();
    const Bytes with_second = way.back().bytes();
    if (!spilling.empty() && (spilling.back().bytes() <= with_second || with_second > lodging.most_workspace))
      return route_along(stops, spilling, lodging);
  }
  return route_along(stops, way, plain);
}

std::vector<Leg> with_copy_after(std::vector<Leg> legs, std::size_t leg) {
  legs[leg].passes.push_back(copy_pass(end_form(legs[leg])));
  return legs;
}

// One with one workspace, and so many copies after the legs before `end`.
std::optional<Route> route_with_copies(const std::vector<Leg>& legs, const Lodging& lodging,
                                       std::size_t copies, std::size_t end) {
  if (copies == 0) {
    std::optional<Route> route = route_through(legs, lodging);
    return route && route->workspace[1] == 0 ? route : std::nullopt;
  }
  while (end-- > 0) {
    if (auto route = route_with_copies(with_copy_after(legs, end), lodging, copies - 1, end)) return route;
  }
  return std::nullopt;
}

}  // namespace

Route find_route(std::vector<Leg> legs, const Lodging& lodging) {
  for (Leg& leg : legs) {
    if (leg.passes.empty() && leg.start != leg.end) leg.passes.push_back(copy_pass(leg.form));
  }
  std::optional<Route> route = route_through(legs, lodging);
  if (!route) route = route_through(with_copy_after(legs, legs.size() - 1), lodging);
  if (!route) fail<Error>("Internal error: no way leads from the source array to the target.");

  const auto [first, second] = route->workspace;
  if (second == 0 || first + second <= lodging.most_workspace) return *route;
  for (std::size_t copies = 1; copies <= legs.size(); ++copies) {
    if (auto copying = route_with_copies(legs, lodging, copies, legs.size())) return *copying;
  }
  return *route;
}

}  // namespace weft
