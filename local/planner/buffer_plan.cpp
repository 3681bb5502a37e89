#include "local/planner/buffer_plan.hpp"

#include <algorithm>
#include <span>
#include <tuple>

#include "core/element.hpp"
#include "core/fail.hpp"

namespace weft {
namespace {

// One way in which the data can lie, and the memory that it then spans.
struct Storage {
  Addressing addressing{};
  Bytes bytes = 0;
};

// The data between two steps, and the step that led there.
struct Stop {
  enum class After { exchange, direct_store, unpacking, pass, packing } after = After::exchange;
  const Stage* stage = nullptr;
  const Pass* pass = nullptr;
  Form form{};
  std::vector<Storage> choices{};
  /// Other ranks reach this memory, so they must have mapped it.
  bool is_read_by_peers = false;
  bool is_written_by_peers = false;
};

// A path to a stop. Of those that agree in all that matters later, only the best is kept.
struct Arrival {
  BufferId buffer_id;
  const Storage* storage;
  BufferId came_from;
  std::array<Bytes, 2> workspace{};
  Bytes overflow = 0;
  /// For each buffer, how many of the stage's passes must end before an exchange can receive into it.
  std::array<std::ptrdiff_t, 4> passes_before_free{};
  /// What the exchange before the stage sends from, while the passes still overlap that exchange.
  std::optional<BufferId> being_sent{};
  /// The passes that could overlap an exchange, and do not.
  std::ptrdiff_t exposed = 0;
  /// The passes that pad or crop into another buffer. In place, fused passes would save a trip.
  int moves = 0;
  std::size_t previous = 0;
  /// The passes that overlap an exchange and take all of a workspace, which the field before may still use.
  int spread = 0;

  [[nodiscard]] auto state() const {
    return std::tie(buffer_id, storage, came_from, workspace, overflow, passes_before_free, being_sent);
  }
  [[nodiscard]] Bytes bytes() const { return workspace[0] + workspace[1] + overflow; }
  [[nodiscard]] auto cost(const ArrayConstraints& constraints) const {
    const Bytes counted = bytes() - std::min(overflow, small_overflow(constraints.workspace_for_overlap));
    return std::tuple(std::max(counted, constraints.workspace_for_overlap), exposed, bytes(), workspace[1],
                      overflow, moves, spread);
  }
};

bool is_workspace(BufferId buffer_id) {
  return buffer_id == BufferId::workspace || buffer_id == BufferId::second_workspace;
}

Form end_form(const Stage& stage) { return stage.passes.empty() ? stage.form : stage.passes.back().target; }

Storage storage_of(const Form& form, const Addressing& addressing) {
  return {addressing, bytes_of(form, addressing)};
}

// The smallest form that holds what any pass but the last gives in these elements.
Form enclosing(Form form, const Stage& stage) {
  for (const Pass& pass : std::span(stage.passes).first(stage.passes.size() - 1)) {
    if (pass.target.element == form.element)
      std::ranges::transform(form.shape, pass.target.shape, form.shape.begin(), std::ranges::max);
  }
  return form;
}

Stop stop_after(const Pass& pass, const Stage& stage) {
  const Form& form = pass.target;
  Stop stop{Stop::After::pass, &stage, &pass, form, {storage_of(form, stage.end)}};
  if (&pass == &stage.passes.back()) return stop;
  // A pass can work in place only if both its ends lie alike.
  stop.choices = {storage_of(form, dense(form.shape))};
  if (form == end_form(stage) && !stage.direct_store && !stage.end.wire)
    stop.choices.push_back(storage_of(form, stage.end));
  if (form == stage.form && !stage.start.wire) stop.choices.push_back(storage_of(form, stage.start));
  if (const Form larger = enclosing(form, stage); larger != form)
    stop.choices.push_back(storage_of(larger, dense(larger.shape)));
  return stop;
}

std::vector<Stop> stops_of(const std::vector<Stage>& stages) {
  using enum Stop::After;
  std::vector<Stop> stops;
  const auto give_to_peers = [](Stop& stop, Bytes bytes) {
    stop.is_written_by_peers = true;
    stop.choices.front().bytes = bytes;
  };
  const Stage* before = nullptr;
  for (const Stage& stage : stages) {
    const auto add_segments = [&](Stop::After after, const PackedSegments& segments, Element element) {
      Stop& stop = stops.emplace_back(Stop{after, &stage});
      stop.form.element = element;
      stop.choices.emplace_back().bytes = segments.bytes;
      stop.choices.front().addressing.wire = segments.wire;
    };
    const Stop::After arrival = before != nullptr && before->direct_store ? direct_store : exchange;
    const std::size_t first = stops.size();
    if (stage.unpacks) add_segments(arrival, *stage.unpacks, stage.form.element);
    stops.push_back({stage.unpacks ? unpacking : arrival,
                     &stage,
                     nullptr,
                     stage.form,
                     {storage_of(stage.form, stage.start)}});
    if (before != nullptr && before->peer_copy) give_to_peers(stops[first], *before->peer_copy);
    for (const Pass& each : stage.passes) stops.push_back(stop_after(each, stage));
    if (stage.packs) add_segments(packing, *stage.packs, end_form(stage).element);
    if (stage.direct_store) give_to_peers(stops.back(), *stage.direct_store);
    if (stage.peer_fetch) {
      stops.back().is_read_by_peers = true;
      stops.back().choices.front().bytes = *stage.peer_fetch;
    }
    before = &stage;
  }
  return stops;
}

Bytes overflowing_bytes(const Arrival& arrival, const ArrayConstraints& constraints) {
  const bool may = constraints.may_overflow && arrival.buffer_id == BufferId::target;
  return may ? std::max<Bytes>(0, arrival.storage->bytes - constraints.target_room) : 0;
}

// Counts the passes that the step from `from` keeps from overlapping an exchange.
void track_overlap(const Stop& stop, const Arrival& from, Arrival& next) {
  const Stage& stage = *stop.stage;
  const auto passes_before_free = [&](BufferId buffer_id) -> std::ptrdiff_t& {
    return next.passes_before_free.at(static_cast<std::size_t>(buffer_id));
  };
  if (stop.pass == nullptr) {
    next.exposed += passes_before_free(next.buffer_id);
    next.passes_before_free = {};
    next.being_sent = stage.overlaps_previous ? std::optional(from.buffer_id) : std::nullopt;
    return;
  }
  const auto takes_all = [](const std::optional<Overlap>& overlap, const Form& form, const Arrival& end) {
    return overlap &&
           !(overlap->takes_turns && slowest_pitch(form, end.storage->addressing, overlap->axis) > 0);
  };
  const std::ptrdiff_t earlier = stop.pass - stage.passes.data();
  if (takes_all(stage.overlaps_next, stop.pass->source, from))
    passes_before_free(from.buffer_id) = earlier + 1;
  if (takes_all(stage.overlaps_next, stop.form, next)) {
    passes_before_free(next.buffer_id) = earlier + 1;
    next.spread += is_workspace(next.buffer_id) ? 1 : 0;
  }
  if (next.being_sent != next.buffer_id || !takes_all(stage.overlaps_previous, stop.form, next)) return;
  next.exposed += std::ssize(stage.passes) - earlier;
  next.being_sent.reset();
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
    const auto cost = [&](const Arrival& arrival) { return arrival.cost(constraints_); };
    std::vector<Arrival> path(stops_.size(), std::ranges::min(reached.back(), {}, cost));
    for (std::size_t i = stops_.size() - 1; i > 0; --i) path[i - 1] = reached[i - 1][path[i].previous];
    return path;
  }

 private:
  [[nodiscard]] bool in_place() const { return constraints_.placement == Placement::in_place; }

  [[nodiscard]] bool can_rest(const Stop& stop, BufferId buffer_id, const Storage& storage) const {
    const auto lies_as = [&](const Stop& end) {
      return stop.form == end.form && storage.addressing == end.choices.front().addressing;
    };
    const bool as_source = lies_as(stops_.front());
    const bool as_target = lies_as(stops_.back());
    // Only the caller's own layouts have gaps that must stay as they are.
    const bool is_compact = !(as_source || as_target) || storage.addressing == dense(stop.form.shape);
    // An overflow buffer is there to save the second workspace, or beside that for the sake of overlap.
    if (buffer_id == BufferId::second_workspace && constraints_.may_overflow &&
        constraints_.workspace_for_overlap == 0)
      return false;
    if (is_workspace(buffer_id)) return is_compact;
    if (stop.is_read_by_peers || stop.is_written_by_peers) return false;
    if (buffer_id == BufferId::source) {
      return constraints_.placement == Placement::overwrite_input &&
             (as_source || (is_compact && storage.bytes <= constraints_.source_room));
    }
    return as_target || (in_place() && as_source) ||
           (is_compact && (constraints_.may_overflow || storage.bytes <= constraints_.target_room));
  }

  static bool can_move(const Stop& stop, const Arrival& from, BufferId buffer_id, const Storage& storage) {
    if (stop.after == Stop::After::direct_store) return from.buffer_id == buffer_id;
    if (from.buffer_id != buffer_id) return true;
    if (stop.pass == nullptr || stop.is_written_by_peers) return false;
    Pass pass = *stop.pass;
    pass.load = from.storage->addressing;
    pass.store = storage.addressing;
    return works_in_place(pass);
  }

  [[nodiscard]] Arrival step(const Stop& stop, const Arrival& from, BufferId buffer_id,
                             const Storage& storage) const {
    Arrival next = from;
    next.buffer_id = buffer_id;
    next.storage = &storage;
    next.came_from = from.buffer_id;
    next.overflow = std::max(from.overflow, overflowing_bytes(next, constraints_));
    if (is_workspace(buffer_id)) {
      Bytes& size = next.workspace.at(workspace_number(buffer_id));
      size = std::max(size, storage.bytes);
    }
    if (stop.pass != nullptr && (stop.pass->pad || stop.pass->crop) && from.buffer_id != buffer_id)
      ++next.moves;
    track_overlap(stop, from, next);
    return next;
  }

  [[nodiscard]] std::vector<Arrival> arrivals(const Stop& stop, const std::vector<Arrival>& before) const {
    std::vector<Arrival> found;
    for (const BufferId buffer_id :
         {BufferId::target, BufferId::source, BufferId::workspace, BufferId::second_workspace}) {
      for (const Storage& storage : stop.choices) {
        if (!can_rest(stop, buffer_id, storage)) continue;
        for (std::size_t i = 0; i < before.size(); ++i) {
          if (!can_move(stop, before[i], buffer_id, storage)) continue;
          Arrival next = step(stop, before[i], buffer_id, storage);
          next.previous = i;
          const auto rival = std::ranges::find(found, next.state(), &Arrival::state);
          if (rival == found.end()) {
            found.push_back(next);
          } else if (next.cost(constraints_) < rival->cost(constraints_)) {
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
  const auto slot_bytes_at = [&](std::size_t i) {
    return path[i].storage->addressing.wire.slot_bytes(stops[i].form.element);
  };
  const auto addressing_at = [&](std::size_t i) {
    Addressing addressing = path[i].storage->addressing;
    if (overflowing_bytes(path[i], constraints) > 0)
      addressing.split_offset = constraints.target_room / slot_bytes_at(i);
    return addressing;
  };
  BufferPlan buffer_plan{.workspace = path.back().workspace,
                         .overflow = {constraints.target_room, path.back().overflow}};
  for (std::size_t i = 0; i < stops.size(); ++i) {
    const Stop::After after = stops[i].after;
    const BufferId buffer_id = path[i].buffer_id;
    buffer_plan.overflow.head =
        std::max(buffer_plan.overflow.head, constraints.target_room % slot_bytes_at(i));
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
  const Arrival& end = path.back();
  if (constraints.may_overflow &&
      (end.workspace[1] > 0 || (end.exposed > 0 && constraints.workspace_for_overlap > 0))) {
    const std::vector<Arrival> overflowing = Search(stops, constraints).cheapest();
    if (!overflowing.empty() && (overflowing.back().cost(constraints) < end.cost(constraints) ||
                                 (end.workspace[1] > 0 && end.bytes() > constraints.most_workspace)))
      return plan_along(stops, overflowing, constraints);
  }
  return plan_along(stops, path, plain);
}

std::vector<Stage> with_copy_after(std::vector<Stage> stages, std::size_t stage) {
  std::vector<Pass>& passes = stages[stage].passes;
  passes.push_back(stages[stage].end.wire ? packing_pass(passes.back()) : copy_pass(end_form(stages[stage])));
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
