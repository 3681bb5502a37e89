#include "tests/dist/paper_job.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include "core/box.hpp"
#include "core/element.hpp"
#include "tests/support/values.hpp"

namespace weft {
namespace {

using Memory = std::vector<std::byte>;

// As floats, these bytes are NaN.
constexpr std::byte kGarbage{0xff};

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

template <class Visit>
void for_each_point(const Box& box, const Visit& visit) {
  Shape point(box.shape.size());
  for (Index flat = 0; flat < box.size(); ++flat) {
    Index rest = flat;
    for (std::size_t axis = point.size(); axis-- > 0; rest /= box.shape[axis])
      point[axis] = box.start[axis] + rest % box.shape[axis];
    visit(point);
  }
}

// The segment that holds a point, and the point's place in elements: within it, if the segments are
// scattered.
std::pair<int, Index> locate(const Addressing& addressing, const Shape& shape, Shape point) {
  Index place = addressing.offset;
  Shape strides = addressing.strides;
  int segment = 0;
  if (const auto& segments = addressing.segments) {
    const Partition parts{shape[segments->axis], segments->parts};
    while (point[segments->axis] >= parts.start(segment) + parts.size(segment)) ++segment;
    point[segments->axis] -= parts.start(segment);
    if (!segments->scattered) place += parts.start(segment) * product(shape) / shape[segments->axis];
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      strides[axis] += segments->growth[axis] * parts.size(segment);
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) place += point[axis] * strides[axis];
  return {segment, place};
}

class PaperRank {
 public:
  PaperRank(const Graph& graph, Direction direction, const Values& values, std::vector<PaperRank>& all,
            bool receives_early)
      : graph_(graph),
        call_(graph.call(direction)),
        exchanges_(exchanges_of(call_)),
        overflow_(graph.resources.overflows.at(index_of(direction))),
        result_(graph.signature.target(direction).form),
        all_(all),
        receives_early_(receives_early),
        cleared_(graph.cleared_at_end) {
    const Resources& resources = graph.resources;
    const bool in_place = graph.signature.placement == Placement::in_place;
    buffer(in_place ? BufferId::target : BufferId::source) =
        encode(values, graph.signature.source(direction).form.element);
    buffer(BufferId::target).resize(in_place ? graph.signature.capacity() : result_.bytes(), kGarbage);
    buffer(BufferId::workspace).resize(resources.buffers()[0], kGarbage);
    buffer(BufferId::second_workspace).resize(resources.buffers()[1], kGarbage);
    buffer(BufferId::host_workspace).resize(resources.host_workspace, kGarbage);
    host_overflow_.resize(resources.host_overflow_bytes(), kGarbage);
  }

  [[nodiscard]] bool is_done() const { return next_ == call_.tasks.size(); }

  /// Whether any task could run.
  bool run_until_blocked() {
    const std::size_t first = next_;
    while (!is_done() && std::visit([&](const auto& action) { return run(action, call_.tasks[next_]); },
                                    call_.tasks[next_].action))
      ++next_;
    return next_ > first;
  }

  Values result() {
    require(inbox_.empty(), "A message is not received.");
    return decode(std::span(buffer(BufferId::target)).first(result_.bytes()), result_.element);
  }

 private:
  // By exchange, chunk and the other rank.
  using Messages = std::map<std::tuple<int, int, int>, Memory>;

  Memory& buffer(BufferId id) { return buffers_.at(static_cast<std::size_t>(id)); }

  std::span<std::byte> element_at(Place place, Bytes offset, Bytes bytes) {
    Memory* memory = &buffer(place.buffer);
    offset += place.offset;
    if (place.buffer == BufferId::target && overflow_.bytes > 0 && offset + bytes > overflow_.room) {
      memory = overflow_.is_on_host ? &host_overflow_ : &buffer(BufferId::workspace);
      offset += overflow_.start() - overflow_.room;
    }
    require(offset >= 0 && offset + bytes <= std::ssize(*memory), "An access leaves its buffer.");
    return std::span(*memory).subspan(offset, bytes);
  }

  // An element of a direct segment, in its receiver's memory.
  std::span<std::byte> element_in(int peer, const Exchange& exchange, Bytes offset) {
    PaperRank& other = all_[peer];
    const PlacedExchange& theirs = other.exchanges_.at(exchange.number - 1);
    const Segment* segment = segment_of(other.graph_.exchanges[theirs.exchange].receives, exchange.rank);
    require(segment != nullptr && offset < segment->range.bytes, "A store leaves its segment.");
    return other.element_at({theirs.receive}, segment->range.offset + offset, exchange.element_bytes);
  }

  Memory read(Place place, ByteRange range, Bytes unit) {
    Memory bytes;
    for (Bytes done = 0; done < range.bytes; done += unit)
      std::ranges::copy(element_at(place, range.offset + done, unit), std::back_inserter(bytes));
    return bytes;
  }

  void write(Place place, ByteRange range, Bytes unit, std::span<const std::byte> bytes) {
    require(std::ssize(bytes) == range.bytes, "A message has the wrong size.");
    for (Bytes done = 0; done < range.bytes; done += unit)
      std::ranges::copy(bytes.subspan(done, unit), element_at(place, range.offset + done, unit).begin());
  }

  bool all_near(const Exchange& exchange, int PaperRank::* flag) {
    const auto has_raised = [&](const Segment& segment) {
      return !segment.is_direct || segment.peer == exchange.rank ||
             all_[segment.peer].*flag >= exchange.number;
    };
    return std::ranges::all_of(flag == &PaperRank::cleared_ ? exchange.sends : exchange.receives, has_raised);
  }

  bool run(const Launch& launch, const Task& task) {
    const PassStep& step = graph_.resources.passes[launch.pass];
    const Pass& pass = step.placed.pass;
    const auto part_of = [&](const Form& form) {
      Box part = whole(form.shape);
      if (!launch.lines) return part;
      const int axis = slowest_batch_axis(pass);
      const Index lines = step.plan.lines.count() / form.shape[axis];
      part.start[axis] = launch.lines->first / lines;
      part.shape[axis] = launch.lines->count / lines;
      return part;
    };
    if (part_of(pass.source).size() == 0) return true;
    Memory bytes;
    Bytes unit = bytes_of(pass.source.element);
    for_each_point(part_of(pass.source), [&](const Shape& point) {
      const Index place = locate(pass.load, pass.source.shape, point).second;
      std::ranges::copy(element_at(task.from, place * unit, unit), std::back_inserter(bytes));
    });
    const Form& input = pass.direction == Direction::forward ? pass.source : pass.target;
    Transform transform{part_of(input).shape, std::vector(input.shape.size(), Kind::none), input.element,
                        Norm::none};
    transform.kinds[pass.axis] = pass.kind;
    if (pass.crop || pass.pad) {
      const Index kept = (pass.crop ? pass.target : pass.source).shape[pass.axis];
      transform.modes = transform.shape;
      transform.modes[pass.axis] = pass.kind == Kind::r2c ? 2 * kept - 1 : kept;
    }
    bytes = encode(reference_transform(transform, pass.direction, decode(bytes, pass.source.element)),
                   pass.target.element);
    unit = bytes_of(pass.target.element);
    auto next = bytes.begin();
    for_each_point(part_of(pass.target), [&](const Shape& point) {
      const auto [segment, place] = locate(pass.store, pass.target.shape, point);
      const Exchange* exchange = launch.exchange ? &graph_.exchanges[*launch.exchange] : nullptr;
      const std::span to = exchange != nullptr
                               ? element_in(exchange->group.rank(segment), *exchange, place * unit)
                               : element_at(task.to, place * unit, unit);
      next = std::ranges::copy_n(next, unit, to.begin()).in;
    });
    return true;
  }

  bool run(const Copy& copy, const Task& task) {
    const BoxCopies& copies = graph_.copies[copy.boxes];
    const std::optional<std::size_t> stored = graph_.stored_by(copies);
    const Exchange* exchange = stored ? &graph_.exchanges[*stored] : nullptr;
    const std::vector<BoxPiece> pieces = graph_.pieces_of(copies);
    const Bytes unit = copies.element_bytes;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const Loops loops = loops_of(pieces[i], unit);
      const Segment* direct =
          exchange != nullptr && exchange->sends[i].is_direct ? &exchange->sends[i] : nullptr;
      for (Index flat = 0; flat < loops.count; ++flat) {
        Bytes from = loops.from;
        Bytes to = loops.to;
        for (Index axis = 0, rest = flat; axis < loops.axis_count; rest /= loops.axes.at(axis++).extent) {
          from += rest % loops.axes.at(axis).extent * loops.axes.at(axis).from;
          to += rest % loops.axes.at(axis).extent * loops.axes.at(axis).to;
        }
        const std::span target = direct != nullptr
                                     ? element_in(direct->peer, *exchange, to - direct->range.offset)
                                     : element_at(task.to, to, unit);
        std::ranges::copy(element_at(task.from, from, unit), target.begin());
      }
    }
    return true;
  }

  bool run(const Send& send, const Task& task) {
    const Exchange& exchange = graph_.exchanges[send.exchange];
    exchange.for_each_message(exchange.sends, send.chunk, [&](int peer, ByteRange range) {
      all_[peer].inbox_[{exchange.number, send.chunk, exchange.rank}] =
          outbox_[{exchange.number, send.chunk, peer}] = read(task.from, range, exchange.element_bytes);
    });
    exchange.for_each_message(exchange.receives, send.chunk, [&](int, ByteRange range) {
      if (receives_early_) write(task.to, range, exchange.element_bytes, Memory(range.bytes, kGarbage));
    });
    return true;
  }

  bool run(const Deliver& delivery, const Task& task) {
    const Exchange& exchange = graph_.exchanges[delivery.exchange];
    const Bytes unit = exchange.element_bytes;
    for (const Segment& segment : exchange.sends) {
      if (exchange.stores || (!segment.is_direct && segment.peer != exchange.rank)) continue;
      for (Bytes done = 0; done < segment.range.bytes; done += unit) {
        std::ranges::copy(element_at(task.from, segment.range.offset + done, unit),
                          element_in(segment.peer, exchange, done).begin());
      }
    }
    delivered_ = exchange.number;
    return true;
  }

  bool run(const Receive& receive, const Task& task) {
    const Exchange& exchange = graph_.exchanges[receive.exchange];
    bool has_arrived = all_near(exchange, &PaperRank::delivered_);
    exchange.for_each_message(exchange.receives, receive.chunk, [&](int peer, ByteRange) {
      has_arrived = has_arrived && inbox_.contains({exchange.number, receive.chunk, peer});
    });
    if (!has_arrived) return false;
    exchange.for_each_message(exchange.receives, receive.chunk, [&](int peer, ByteRange range) {
      write(task.to, range, exchange.element_bytes,
            inbox_.extract({exchange.number, receive.chunk, peer}).mapped());
    });
    exchange.for_each_message(exchange.sends, receive.chunk, [&](int peer, ByteRange range) {
      require(outbox_.at({exchange.number, receive.chunk, peer}) ==
                  read(task.from, range, exchange.element_bytes),
              "A message has changed while it was under way.");
    });
    return true;
  }

  bool run(const ClearToSend& clear, const Task& /*task*/) {
    require(clear.through > std::exchange(cleared_, clear.through), "A flag goes backwards.");
    return true;
  }

  bool run(const AwaitClearToSend& await, const Task& /*task*/) {
    return all_near(graph_.exchanges[await.exchange], &PaperRank::cleared_);
  }

  const Graph& graph_;
  const CallGraph& call_;
  std::vector<PlacedExchange> exchanges_;
  Overflow overflow_;
  Form result_;
  std::vector<PaperRank>& all_;
  bool receives_early_;
  std::array<Memory, 5> buffers_;
  Memory host_overflow_;
  Messages inbox_;
  Messages outbox_;
  /// The flags of the peer protocol.
  int cleared_;
  int delivered_ = 0;
  std::size_t next_ = 0;
};

}  // namespace

Graph graph_of(const Problem& problem, const Topology& topology, std::optional<Grid> grid, int rank,
               Candidate candidate, const Limits& limits) {
  const Request request{.problem = problem, .grid = grid};
  candidate.placement = problem.placement;
  return Chooser(request, topology, limits, rank).lower(candidate, rank);
}

std::vector<Graph> all_graphs(const Problem& problem, const Topology& topology, std::optional<Grid> grid,
                              const Candidate& candidate) {
  std::vector<Graph> graphs;
  graphs.reserve(topology.ranks());
  for (int rank = 0; rank < topology.ranks(); ++rank)
    graphs.push_back(graph_of(problem, topology, grid, rank, candidate));
  return graphs;
}

std::vector<Values> run_on_paper(const std::vector<Graph>& graphs, const Topology& topology,
                                 Direction direction, const std::vector<Values>& sources, Dice& dice) {
  std::vector<PaperRank> ranks;
  ranks.reserve(graphs.size());
  for (std::size_t i = 0; i < graphs.size(); ++i)
    ranks.emplace_back(graphs[i], direction, sources[i], ranks,
                       traits_of(topology.message_transport).receives_early);
  while (!std::ranges::all_of(ranks, &PaperRank::is_done)) {
    const Index first = dice.between(0, std::ssize(ranks) - 1);
    Index blocked = 0;
    while (!ranks[(first + blocked) % std::ssize(ranks)].run_until_blocked())
      require(++blocked < std::ssize(ranks), "The ranks wait for each other.");
  }
  std::vector<Values> results(ranks.size());
  std::ranges::transform(ranks, results.begin(), &PaperRank::result);
  return results;
}

}  // namespace weft
