#include "local/planner/buffer_plan.hpp"

#include <algorithm>
#include <tuple>

#include "core/element.hpp"
#include "core/fail.hpp"

namespace weft {
namespace {

// The data between two steps, and the step that led there.
struct Stop {
  enum class After { exchange, direct_store, unpacking, pass, packing } after = After::exchange;
  const Pass* pass = nullptr;
  Form form{};
  std::vector<Addressing> choices{};
  Bytes bytes = 0;
  /// Other ranks store here, so it must be memory that they have mapped.
  bool is_written_by_peers = false;
  bool receives_early = false;
};

// A path to a stop. Of those that agree in all that matters later, only the best is kept.
struct Arrival {
  BufferId buffer_id;
  const Addressing* addressing;
  BufferId came_from;
  std::array<Bytes, 2> workspace{};
  Bytes overflow = 0;
  int lost_overlaps = 0;
  std::size_t previous = 0;

  [[nodiscard]] auto state() const { return std::tie(buffer_id, addressing, came_from, workspace, overflow); }
  [[nodiscard]] Bytes bytes() const { return workspace[0] + workspace[1] + overflow; }
  [[nodiscard]] auto cost() const { return std::tuple(bytes(), workspace[1], lost_overlaps, overflow); }
};

bool is_workspace(BufferId buffer_id) {
  return buffer_id == BufferId::workspace || buffer_id == BufferId::second_workspace;
}

Form end_form(const Stage& stage) { return stage.passes.empty() ? stage.form : stage.passes.back().target; }

Stop segments_stop(Stop::After after, Bytes bytes) {
  return {.after = after, .choices = {Addressing{}}, .bytes = bytes};
}

Stop stop_after(const Pass& pass, const Stage& stage) {
  Stop stop{.after = Stop::After::pass,
            .pass = &pass,
            .form = pass.target,
            .choices = {stage.end},
            .bytes = pass.target.bytes()};
  if (&pass == &stage.passes.back()) return stop;
  // A pass can work in place only if both its ends lie alike.
  stop.choices = {dense(stop.form.shape)};
  if (stop.form == end_form(stage) && !stage.direct_store) stop.choices.push_back(stage.end);
  if (stop.form == stage.form) stop.choices.push_back(stage.start);
  return stop;
}

std::vector<Stop> stops_of(const std::vector<Stage>& stages) {
  using enum Stop::After;
  std::vector<Stop> stops;
  const Stage* before = nullptr;
  for (const Stage& stage : stages) {
    const Stop::After arrival = before != nullptr && before->direct_store ? direct_store : exchange;
    const std::size_t first = stops.size();
    if (stage.unpacks) stops.push_back(segments_stop(arrival, *stage.unpacks));
    stops.push_back({.after = stage.unpacks ? unpacking : arrival,
                     .form = stage.form,
                     .choices = {stage.start},
                     .bytes = stage.form.bytes(),
                     .receives_early = before != nullptr && before->receives_early});
    if (before != nullptr && before->peer_copy) {
      stops[first].is_written_by_peers = true;
      stops[first].bytes = *before->peer_copy;
    }
    for (const Pass& each : stage.passes) stops.push_back(stop_after(each, stage));
    if (stage.packs) stops.push_back(segments_stop(packing, *stage.packs));
    if (stage.direct_store) {
      stops.back().is_written_by_peers = true;
      stops.back().bytes = *stage.direct_store;
    }
    before = &stage;
  }
  return stops;
}

Bytes overflowing_bytes(const Stop& stop, BufferId buffer_id, const ArrayConstraints& constraints) {
  const bool may = constraints.may_overflow && buffer_id == BufferId::target;
  return may ? std::max<Bytes>(0, stop.bytes - constraints.target_room) : 0;
}

class Search {
 public:
  Search(const std::vector<Stop>& stops, const ArrayConstraints& constraints)
      : stops_(stops), constraints_(constraints) {}

  /// An arrival for each stop; none if the target cannot be reached.
  [[nodiscard]] std::vector<Arrival> cheapest() const {
    const BufferId origin = in_place() ? BufferId::target : BufferId::source;
    std::vector<std::vector<Arrival>> reached{{{origin, stops_.front().choices.data(), origin}}};
    for (std::size_t i = 1; i < stops_.size(); ++i) reached.push_back(arrivals(stops_[i], reached.back()));

    std::erase_if(reached.back(),
                  [](const Arrival& arrival) { return arrival.buffer_id != BufferId::target; });
    if (reached.back().empty()) return {};
    std::vector<Arrival> path(stops_.size(), std::ranges::min(reached.back(), {}, &Arrival::cost));
    for (std::size_t i = stops_.size() - 1; i > 0; --i) path[i - 1] = reached[i - 1][path[i].previous];
    return path;
  }

 private:
  [[nodiscard]] bool in_place() const { return constraints_.placement == Placement::in_place; }

  [[nodiscard]] bool can_rest(const Stop& stop, BufferId buffer_id, const Addressing& addressing) const {
    const auto lies_as = [&](const Stop& end) {
      return stop.form == end.form && addressing == end.choices.front();
    };
    const bool as_source = lies_as(stops_.front());
    const bool as_target = lies_as(stops_.back());
    // Only the caller's own layouts have gaps.
    const bool is_compact = !(as_source || as_target) || addressing == dense(stop.form.shape);
    // An overflow buffer is there to save the second workspace.
    if (buffer_id == BufferId::second_workspace && constraints_.may_overflow) return false;
    if (is_workspace(buffer_id)) return is_compact;
    if (stop.is_written_by_peers) return false;
    if (buffer_id == BufferId::source) {
      return constraints_.placement == Placement::overwrite_input &&
             (as_source || (is_compact && stop.bytes <= constraints_.source_room));
    }
    return as_target || (in_place() && as_source) ||
           (is_compact && (constraints_.may_overflow || stop.bytes <= constraints_.target_room));
  }

  static bool can_move(const Stop& stop, const Arrival& from, BufferId buffer_id,
                       const Addressing& addressing) {
    if (stop.after == Stop::After::direct_store) return from.buffer_id == buffer_id;
    if (from.buffer_id != buffer_id) return true;
    if (stop.pass == nullptr || stop.is_written_by_peers) return false;
    Pass pass = *stop.pass;
    pass.load = *from.addressing;
    pass.store = addressing;
    return works_in_place(pass);
  }

  [[nodiscard]] Arrival step(const Stop& stop, const Arrival& from, BufferId buffer_id,
                             const Addressing& addressing) const {
    Arrival next{buffer_id,
                 &addressing,
                 from.buffer_id,
                 from.workspace,
                 std::max(from.overflow, overflowing_bytes(stop, buffer_id, constraints_)),
                 from.lost_overlaps};
    if (is_workspace(buffer_id)) {
      Bytes& size = next.workspace.at(workspace_number(buffer_id));
      size = std::max(size, stop.bytes);
    }
    if (stop.after == Stop::After::exchange && stop.receives_early && from.came_from == buffer_id)
      ++next.lost_overlaps;
    return next;
  }

  [[nodiscard]] std::vector<Arrival> arrivals(const Stop& stop, const std::vector<Arrival>& before) const {
    std::vector<Arrival> found;
    for (const BufferId buffer_id :
         {BufferId::target, BufferId::source, BufferId::workspace, BufferId::second_workspace}) {
      for (const Addressing& addressing : stop.choices) {
        if (!can_rest(stop, buffer_id, addressing)) continue;
        for (std::size_t i = 0; i < before.size(); ++i) {
          if (!can_move(stop, before[i], buffer_id, addressing)) continue;
          Arrival next = step(stop, before[i], buffer_id, addressing);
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
  const ArrayConstraints& constraints_;
};

BufferPlan plan_along(const std::vector<Stop>& stops, const std::vector<Arrival>& path,
                      const ArrayConstraints& constraints) {
  using enum Stop::After;
  const auto addressing_at = [&](std::size_t i) {
    Addressing addressing = *path[i].addressing;
    if (overflowing_bytes(stops[i], path[i].buffer_id, constraints) > 0)
      addressing.split_offset = constraints.target_room / bytes_of(stops[i].form.element);
    return addressing;
  };
  BufferPlan buffer_plan{.workspace = path.back().workspace,
                         .overflow = {constraints.target_room, path.back().overflow}};
  for (std::size_t i = 0; i < stops.size(); ++i) {
    const Stop::After after = stops[i].after;
    const BufferId buffer_id = path[i].buffer_id;
    buffer_plan.overflow.head =
        std::max(buffer_plan.overflow.head, constraints.target_room % bytes_of(stops[i].form.element));
    if (after == exchange || after == direct_store) buffer_plan.stages.push_back({.start = buffer_id});
    PlacedStage& stage = buffer_plan.stages.back();
    if (after == unpacking) stage.after_unpacking = buffer_id;
    if (after == packing) stage.before_packing = path[i].came_from;
    if (after == pass) {
      stage.passes.push_back({*stops[i].pass, path[i].came_from, buffer_id});
      stage.passes.back().pass.load = addressing_at(i - 1);
      stage.passes.back().pass.store = addressing_at(i);
    }
    stage.end = buffer_id;
  }
  return buffer_plan;
}

std::optional<BufferPlan> plan_through(const std::vector<Stage>& stages,
                                       const ArrayConstraints& constraints) {
  const std::vector<Stop> stops = stops_of(stages);
  ArrayConstraints plain = constraints;
  plain.may_overflow = false;
  const std::vector<Arrival> path = Search(stops, plain).cheapest();
  if (path.empty()) return std::nullopt;
  if (constraints.may_overflow && path.back().workspace[1] > 0) {
    const std::vector<Arrival> overflowing = Search(stops, constraints).cheapest();
    const Bytes with_second = path.back().bytes();
    if (!overflowing.empty() &&
        (overflowing.back().bytes() <= with_second || with_second > constraints.most_workspace))
      return plan_along(stops, overflowing, constraints);
  }
  return plan_along(stops, path, plain);
}

std::vector<Stage> with_copy_after(std::vector<Stage> stages, std::size_t stage) {
  stages[stage].passes.push_back(copy_pass(end_form(stages[stage])));
  return stages;
}

// One with one workspace, and so many copies after the stages before `end`.
std::optional<BufferPlan> plan_with_copies(const std::vector<Stage>& stages,
                                           const ArrayConstraints& constraints, std::size_t copies,
                                           std::size_t end) {
  if (copies == 0) {
    std::optional<BufferPlan> buffer_plan = plan_through(stages, constraints);
    return buffer_plan && buffer_plan->workspace[1] == 0 ? buffer_plan : std::nullopt;
  }
  while (end-- > 0) {
    if (auto buffer_plan = plan_with_copies(with_copy_after(stages, end), constraints, copies - 1, end))
      return buffer_plan;
  }
  return std::nullopt;
}

}  // namespace

BufferPlan plan_buffers(std::vector<Stage> stages, const ArrayConstraints& constraints) {
  for (Stage& stage : stages) {
    if (stage.passes.empty() && stage.start != stage.end) stage.passes.push_back(copy_pass(stage.form));
  }
  std::optional<BufferPlan> buffer_plan = plan_through(stages, constraints);
  if (!buffer_plan) buffer_plan = plan_through(with_copy_after(stages, stages.size() - 1), constraints);
  if (!buffer_plan) fail<Error>("Internal error: no way leads from the source array to the target.");

  const auto [first, second] = buffer_plan->workspace;
  if (second == 0 || first + second <= constraints.most_workspace) return *buffer_plan;
  for (std::size_t copies = 1; copies <= stages.size(); ++copies) {
    if (auto copying = plan_with_copies(stages, constraints, copies, stages.size())) return *copying;
  }
  return *buffer_plan;
}

}  // namespace weft
