#include "graph/executor.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "core/element.hpp"
#include "core/failure.hpp"
#include "device/device_state.hpp"
#include "device/profiler.hpp"

namespace weft {

KernelTexts kernels_of(const Device& device, const Graph& graph) {
  std::vector<CopyKind> kinds;
  std::vector<KernelSource> copy_kernels;
  for (const BoxCopies& copies : graph.copies) {
    if (graph.mode == Mode::streamed || std::ranges::count(kinds, copies.kind) > 0) continue;
    copy_kernels.push_back(box_copy_kernel(kinds.emplace_back(copies.kind), limits_of(device)));
  }
  return generate_kernels(device, graph.resources, copy_kernels);
}

Executor::Executor(const Device& device, const Graph& graph, const Runner& runner,
                   TransportBackend* transport)
    : driver_(driver_of(device)), graph_(graph), runner_(runner), transport_(transport) {
  for (const Direction direction : kDirections) {
    stretches_.at(index_of(direction)) = graph.call(direction).stretches();
    assign_events(direction);
  }
  if (graph.mode == Mode::streamed) {
    upload_ = driver_.make_side_stream();
    download_ = driver_.make_side_stream();
    return;
  }
  for (const BoxCopies& copies : graph.copies) {
    std::vector<BoxPiece> pieces = graph.pieces_of(copies);
    if (const std::optional<std::size_t> exchange = graph.stored_by(copies)) {
      const std::vector<Bytes> places = transport->places(*exchange);
      for (std::size_t i = 0; i < places.size(); ++i) pieces[i].to.offset = places[i];
      const Exchange& stored = graph.exchanges[*exchange];
      std::ranges::rotate(pieces,
                          std::next(pieces.begin(), static_cast<Index>(stored.first_visit(stored.sends))));
    }
    copy_kernels_.push_back(runner.box_copy(copies.kind, pieces));
  }
  for (const std::size_t position : stored_by_passes(graph)) {
    const Exchange& exchange = graph.exchanges[position];
    const std::vector<Bytes> places = transport->places(position);
    std::vector<Bytes> by_member(exchange.group.size);
    for (std::size_t i = 0; i < places.size(); ++i)
      by_member[exchange.group.member(exchange.sends[i].peer)] = places[i];
    place_tables_[position] = allocate_holding(driver_, std::as_bytes(std::span(by_member)));
  }
}

// Backwards, an event is taken at the last task that waits for it, and is free again before it is recorded.
void Executor::assign_events(Direction direction) {
  const std::vector<Task>& tasks = graph_.call(direction).tasks;
  std::vector<Event*>& ends = ends_.at(index_of(direction));
  ends.resize(tasks.size());
  std::vector<Event*> free;
  for (std::size_t i = tasks.size(); i-- > 0;) {
    if (ends[i] != nullptr) free.push_back(ends[i]);
    const std::optional<std::size_t> awaited = tasks[i].after;
    if (!awaited || ends[*awaited] != nullptr) continue;
    if (free.empty()) free.push_back(events_.emplace_back(driver_.make_event(Timing::off)).get());
    ends[*awaited] = free.back();
    free.pop_back();
  }
}

Stream Executor::stream_of(Lane lane, const Call& call) const {
  if (lane == Lane::upload) return upload_->stream();
  return lane == Lane::download ? download_->stream() : call.stream;
}

Store Executor::store_at(Place place, const Call& call) const {
  return runner_.store(place.buffer, call) + place.offset;
}

void Executor::copy_rows(const Task& task, const BoxCopies& copies, const Call& call) const {
  const bool leaves_array = task.from.buffer == BufferId::source || task.from.buffer == BufferId::target;
  const Store array = store_at(leaves_array ? task.from : task.to, call);
  const Address buffer = store_at(leaves_array ? task.to : task.from, call).start;
  const Stream stream = stream_of(task.lane, call);
  const auto copy = [&](std::byte* host, Bytes place, const Rows& rows) {
    if (task.lane == Lane::upload) return driver_.upload_rows(stream, buffer + place, host, rows);
    if (task.lane == Lane::download) return driver_.download_rows(stream, host, buffer + place, rows);
    for (Index row = 0; row < rows.count; ++row) {
      std::byte* const in_array = host + row * rows.host_pitch;
      std::byte* const in_buffer = pointer_to(buffer) + place + row * rows.device_pitch;
      std::memcpy(leaves_array ? in_buffer : in_array, leaves_array ? in_array : in_buffer, rows.bytes);
    }
  };
  for (const BoxPiece& piece : graph_.pieces_of(copies))
    for_each_rows(array, leaves_array ? piece : piece.flipped(), bytes_of(copies.kind.element), copy);
}

void Executor::run(const Task& task, const Call& call, bool is_early) const {
  if (std::holds_alternative<Evaluate>(task.action)) return runner_.evaluate(call);
  const Store from = store_at(task.from, call);
  const Store to = store_at(task.to, call);
  if (std::holds_alternative<GriddingKernels>(task.action)) return call.gridding(to.start);
  if (const auto* launch = std::get_if<Launch>(&task.action)) {
    const Address places = launch->exchange ? place_tables_.at(*launch->exchange)->address() : Address{};
    return runner_.run(*launch, {from.start, to.start, places}, call);
  }
  const auto* copy = std::get_if<Copy>(&task.action);
  if (copy == nullptr) return transport_->run(task, from, to, call.stream, is_early);
  if (task.lane == Lane::compute) return copy_kernels_[copy->boxes].run(call.stream, from, to);
  copy_rows(task, graph_.copies[copy->boxes], call);
}

void Executor::drain(const Call& call) const {
  if (graph_.mode != Mode::streamed) return;
  // The caller may free the arrays after an error, so no copy may be left under way.
  run_each([&] { driver_.finish(call.stream); }, [&] { driver_.finish(upload_->stream()); },
           [&] { driver_.finish(download_->stream()); });
}

void Executor::run(const Call& call, Interval tasks, bool is_early,
                   std::span<const std::unique_ptr<Event>> marks) const {
  const CallGraph& graph = graph_.call(call.direction);
  const std::vector<Event*>& ends = ends_.at(index_of(call.direction));
  const auto queue = [&](Index first, Index end) {
    for (Index i = first; i < end; ++i) {
      const Task& task = graph.tasks[i];
      const Stream stream = stream_of(task.lane, call);
      if (task.after) ends[*task.after]->hold(stream);
      run(task, call, is_early);
      if (ends[i] != nullptr) ends[i]->record(stream);
    }
  };
  const std::vector<std::span<const Task>>& stretches = stretches_.at(index_of(call.direction));
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    const Index start = stretches[i].data() - graph.tasks.data();
    const Index first = std::max(start, tasks.first);
    const Index end = std::min(start + std::ssize(stretches[i]), tasks.end());
    if (first >= end) continue;
    begin_profiler_range(graph.phases[stretches[i].front().phase].name);
    run_each([&] { queue(first, end); }, [&] { drain(call); }, end_profiler_range);
    if (!marks.empty()) marks[i + 1]->record(call.stream);
  }
}

void Executor::run(const Call& call, std::span<const std::unique_ptr<Event>> marks) const {
  const CallGraph& graph = graph_.call(call.direction);
  const auto early = static_cast<Index>(graph.early_tasks);
  const auto late = static_cast<Index>(graph.late_tasks);
  const Index all = std::ssize(graph.tasks);
  runner_.call(call.stream, [&] {
    drain(call);
    if (!marks.empty()) marks.front()->record(call.stream);
    Call field = call;
    Call next = call;
    Index done = 0;
    for (const auto& arrays : call.later_fields) {
      std::tie(next.source, next.target) = arrays;
      run(field, {done, all - late - done}, false, {});
      run(next, {0, early}, true, {});
      run(field, {all - late, late}, false, {});
      if (transport_ != nullptr) transport_->end_call(call.stream);
      std::tie(field.source, field.target) = arrays;
      done = early;
    }
    run(field, {done, all - done}, false, marks);
    if (transport_ != nullptr) transport_->end_call(call.stream);
  });
}

}  // namespace weft
