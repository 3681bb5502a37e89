#include "tests/dist/paper_job.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "core/box.hpp"
#include "core/element.hpp"
#include "dist/cost.hpp"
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

// Where an element lies, in elements or slots: within its segment, if the segments are scattered.
struct Position {
  int segment = 0;
  Index value = 0;
  /// Only in a wire format.
  std::optional<Index> exponent{};
};

Position locate(const Addressing& addressing, const Shape& shape, Shape point) {
  Position location{.value = addressing.offset};
  Shape strides = addressing.strides;
  if (const auto& segments = addressing.segments) {
    const Partition parts{shape[segments->axis], segments->parts};
    const auto slots = [&] {
      const Index size = parts.size(location.segment);
      return addressing.wire.runs_along(segments->axis) ? slots_for_values(size) : size;
    };
    for (; point[segments->axis] >= parts.size(location.segment); ++location.segment) {
      point[segments->axis] -= parts.size(location.segment);
      if (!segments->scattered) location.value += (segments->interleaved ? 1 : slots()) * segments->slab;
    }
    for (std::size_t axis = 0; axis < shape.size(); ++axis) strides[axis] += segments->growth[axis] * slots();
  }
  const auto at = [&] {
    return std::inner_product(point.begin(), point.end(), strides.begin(), location.value);
  };
  if (addressing.wire) {
    Index& along = point[addressing.wire.axes.at(0)];
    const Index in_group = along % kGroupSize;
    along = along / kGroupSize * (kGroupSize + 1);
    location.exponent = at();
    along += 1 + in_group;
  }
  location.value = at();
  return location;
}

// Gives the memory of so many bytes at an offset.
using Reach = std::function<std::span<std::byte>(Bytes offset, Bytes bytes)>;

// On paper a mantissa is the number of an element in this list, and an exponent is 0. So a wire format loses
// nothing, and a slot that is read too early gives NaN.
class Ledger {
 public:
  Memory load(const Reach& reach, const Position& location, const WireFormat& wire, Element element) {
    const Bytes unit = wire.slot_bytes(element);
    const std::span slot = reach(location.value * unit, unit);
    if (!location.exponent) return {slot.begin(), slot.end()};
    std::uint16_t number = 0;
    std::memcpy(&number, slot.data(), sizeof number);
    const bool has_exponent = std::ranges::count(reach(*location.exponent * unit, unit), std::byte{}) == unit;
    return has_exponent && number < elements_.size() ? elements_[number]
                                                     : Memory(bytes_of(element), kGarbage);
  }

  void store(const Reach& reach, const Position& location, const WireFormat& wire, Element element,
             std::span<const std::byte> value) {
    const Bytes unit = wire.slot_bytes(element);
    const std::span slot = reach(location.value * unit, unit);
    if (!location.exponent) {
      std::ranges::copy(value, slot.begin());
      return;
    }
    require(elements_.size() < 0xffff, "The problem is too large for a wire format on paper.");
    const auto number = static_cast<std::uint16_t>(elements_.size());
    elements_.emplace_back(value.begin(), value.end());
    std::ranges::fill(slot, kGarbage);
    std::memcpy(slot.data(), &number, sizeof number);
    std::ranges::fill(reach(*location.exponent * unit, unit), std::byte{});
  }

 private:
  std::vector<Memory> elements_;
};

class PaperRank {
 public:
  PaperRank(const Graph& graph, Direction direction, const Values& values, std::vector<PaperRank>& all,
            Ledger& ledger)
      : graph_(graph),
        call_(graph.call(direction)),
        exchanges_(exchanges_of(call_)),
        overflow_(graph.resources.overflows.at(index_of(direction))),
        result_(graph.signature.target(direction).form),
        all_(all),
        ledger_(ledger),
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

  Reach reach(Place place, Bytes start = 0) {
    return
        [this, place, start](Bytes offset, Bytes bytes) { return element_at(place, start + offset, bytes); };
  }

  // What a rank receives from this one, and the buffer that it lies in.
  std::pair<const Segment&, BufferId> segment_at(int peer, const Exchange& exchange) {
    const PlacedExchange& theirs = all_[peer].exchanges_.at(exchange.number - 1);
    const Segment* segment = segment_of(all_[peer].graph_.exchanges[theirs.exchange].receives, exchange.rank);
    require(segment != nullptr, "A rank stores into one that expects nothing.");
    return {*segment, theirs.receive};
  }

  // A direct segment, in its receiver's memory.
  Reach reach_into(int peer, const Exchange& exchange) {
    return [this, peer, &exchange](Bytes offset, Bytes bytes) {
      const auto [segment, buffer_id] = segment_at(peer, exchange);
      require(offset < segment.range.bytes, "A store leaves its segment.");
      return all_[peer].element_at({buffer_id}, segment.range.offset + offset, bytes);
    };
  }

  Memory read(Place place, const Runs& runs, Bytes unit) {
    Memory bytes;
    for (Bytes done = 0; done < runs.total(); done += unit)
      std::ranges::copy(
          element_at(place, runs.offset + done / runs.bytes * runs.pitch + done % runs.bytes, unit),
          std::back_inserter(bytes));
    return bytes;
  }

  void write(Place place, const Runs& runs, Bytes unit, std::span<const std::byte> bytes) {
    require(std::ssize(bytes) == runs.total(), "A message has the wrong size.");
    for (Bytes done = 0; done < runs.total(); done += unit)
      std::ranges::copy(
          bytes.subspan(done, unit),
          element_at(place, runs.offset + done / runs.bytes * runs.pitch + done % runs.bytes, unit).begin());
  }

  static Runs chunk_of(const Exchange& exchange, const Segment& segment, int chunk) {
    return exchange.runs_of(segment, chunk, segment.pitch) + segment.range.offset;
  }

  bool run(const Launch& launch, const Task& task) {
    const PassStep& step = graph_.resources.passes[launch.pass];
    const Pass& pass = step.placed.pass;
    const auto part_of = [&](const Form& form) {
      Box part = whole(form.shape);
      if (!launch.lines) return part;
      part.start[step.plan.lines.slowest_axis] = step.part_of(*launch.lines).first;
      part.shape[step.plan.lines.slowest_axis] = step.part_of(*launch.lines).count;
      return part;
    };
    Memory bytes;
    for_each_point(part_of(pass.source), [&](const Shape& point) {
      std::ranges::copy(ledger_.load(reach(task.from), locate(pass.load, pass.source.shape, point),
                                     pass.load.wire, pass.source.element),
                        std::back_inserter(bytes));
    });

    const Form& input = pass.direction == Direction::forward ? pass.source : pass.target;
    Transform transform{part_of(input).shape, std::vector(input.shape.size(), Kind::none), input.element,
                        Norm::none};
    if (pass.role != PassRole::pack) transform.kinds[pass.axis] = pass.kind;
    if (pass.crop || pass.pad) {
      const Index kept = (pass.crop ? pass.target : pass.source).shape[pass.axis];
      transform.modes = transform.shape;
      transform.modes[pass.axis] = pass.kind == Kind::r2c ? 2 * kept - 1 : kept;
    }
    bytes = encode(reference_transform(transform, pass.direction, decode(bytes, pass.source.element)),
                   pass.target.element);

    std::span<const std::byte> rest(bytes);
    const Bytes unit = bytes_of(pass.target.element);
    const Exchange* exchange = launch.exchange ? &graph_.exchanges[*launch.exchange] : nullptr;
    for_each_point(part_of(pass.target), [&](const Shape& point) {
      const Position location = locate(pass.store, pass.target.shape, point);
      ledger_.store(exchange != nullptr ? reach_into(exchange->group.rank(location.segment), *exchange)
                                        : reach(task.to),
                    location, pass.store.wire, pass.target.element,
                    std::exchange(rest, rest.subspan(unit)).first(unit));
    });
    return true;
  }

  bool run(const Copy& copy, const Task& task) {
    const BoxCopies& copies = graph_.copies[copy.boxes];
    const std::optional<std::size_t> stored = graph_.stored_by(copies);
    const Exchange* exchange = stored ? &graph_.exchanges[*stored] : nullptr;
    const std::vector<BoxPiece> pieces = graph_.pieces_of(copies);
    const CopyKind& kind = copies.kind;
    const auto addressing_of = [&](const Holder& holder, bool is_packed) {
      if (!kind.wire || !is_packed) return Addressing{holder.element_strides()};
      return Addressing{.strides = dense_strides(kind.wire.slots_for(holder.box.shape)),
                        .wire = {kind.wire.bits, {kind.wire.axis_for(holder.box.shape)}}};
    };
    const auto locate_in = [](const Holder& holder, const Addressing& addressing, Shape point) {
      std::ranges::transform(point, holder.box.start, point.begin(), std::minus<>());
      return locate(addressing, holder.box.shape, std::move(point));
    };
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const BoxPiece& piece = pieces[i];
      const Addressing loaded = addressing_of(piece.from, kind.unpacks);
      const Addressing storing = addressing_of(piece.to, !kind.unpacks);
      const Reach source = reach(task.from, piece.from.offset);
      const Reach target = exchange != nullptr && exchange->sends[i].is_direct
                               ? reach_into(exchange->sends[i].peer, *exchange)
                               : reach(task.to, piece.to.offset);
      for_each_point(intersection(piece.from.box, piece.to.box), [&](const Shape& point) {
        ledger_.store(target, locate_in(piece.to, storing, point), storing.wire, kind.element,
                      ledger_.load(source, locate_in(piece.from, loaded, point), loaded.wire, kind.element));
      });
    }
    return true;
  }

  // A chunk spoils its place as early as it might. A peer that does not fetch it gets it at once, and any
  // other rank as late as it might.
  bool run(const Send& send, const Task& task) {
    const Exchange& exchange = graph_.exchanges[send.exchange];
    const BufferId shared = (exchange.is_fetched ? task.from : task.to).buffer;
    require(!exchange.has_direct_segments || shared == BufferId::workspace ||
                shared == BufferId::second_workspace,
            "Peers reach into the caller's array.");
    const Bytes unit = exchange.slot_bytes();
    for (const Segment& segment : exchange.sends) {
      if (exchange.stores && !exchange.is_message(segment)) continue;
      const Memory& chunk = outbox_[{exchange.number, send.chunk, segment.peer}] =
          read(task.from, chunk_of(exchange, segment, send.chunk), unit);
      if (segment.is_direct && segment.peer != exchange.rank && !exchange.is_fetched) {
        const auto [theirs, buffer_id] = segment_at(segment.peer, exchange);
        all_[segment.peer].write({buffer_id}, chunk_of(exchange, theirs, send.chunk), unit, chunk);
      } else {
        all_[segment.peer].inbox_[{exchange.number, send.chunk, exchange.rank}] = chunk;
      }
    }
    const int last = send.frees_all ? exchange.chunks.count - 1 : send.chunk;
    for (const Segment& segment : exchange.receives) {
      for (int chunk = send.chunk; chunk <= last && arrives_late(exchange, segment); ++chunk) {
        const Runs runs = chunk_of(exchange, segment, chunk);
        write(task.to, runs, unit, Memory(runs.total(), kGarbage));
      }
    }
    sent_[exchange.number] = send.chunk + 1;
    return true;
  }

  static bool arrives_late(const Exchange& exchange, const Segment& segment) {
    return exchange.is_message(segment) || exchange.is_fetched ||
           (segment.peer == exchange.rank && !exchange.stores);
  }

  bool run(const Receive& receive, const Task& task) {
    const Exchange& exchange = graph_.exchanges[receive.exchange];
    const Bytes unit = exchange.slot_bytes();
    // A message leaves only once its receiver has come to the same chunk.
    const auto has_sent = [&](const Segment& segment) {
      return all_[segment.peer].sent_[exchange.number] > receive.chunk;
    };
    if (!std::ranges::all_of(exchange.receives, has_sent) || !std::ranges::all_of(exchange.sends, has_sent))
      return false;
    for (const Segment& segment : exchange.receives) {
      if (!arrives_late(exchange, segment)) continue;
      write(task.to, chunk_of(exchange, segment, receive.chunk), unit,
            inbox_.extract({exchange.number, receive.chunk, segment.peer}).mapped());
    }
    for (const Segment& segment : exchange.sends) {
      const auto sent = outbox_.find({exchange.number, receive.chunk, segment.peer});
      require(sent == outbox_.end() ||
                  sent->second == read(task.from, chunk_of(exchange, segment, receive.chunk), unit),
              "A chunk has changed while it was under way.");
    }
    return true;
  }

  static bool run(const GriddingKernels& /*gridding*/, const Task& /*task*/) {
    throw std::logic_error("Points are not spread on paper.");
  }

  static bool run(const Evaluate& /*evaluate*/, const Task& /*task*/) {
    throw std::logic_error("Formulas do not run on paper.");
  }

  bool run(const ClearToSend& clear, const Task& /*task*/) {
    require(clear.through > std::exchange(cleared_, clear.through), "A flag goes backwards.");
    return true;
  }

  bool run(const AwaitClearToSend& await, const Task& /*task*/) {
    const Exchange& exchange = graph_.exchanges[await.exchange];
    return std::ranges::all_of(exchange.sends, [&](const Segment& segment) {
      return !segment.is_direct || all_[segment.peer].cleared_ >= exchange.number;
    });
  }

  const Graph& graph_;
  const CallGraph& call_;
  std::vector<PlacedExchange> exchanges_;
  Overflow overflow_;
  Form result_;
  std::vector<PaperRank>& all_;
  Ledger& ledger_;
  std::array<Memory, 5> buffers_;
  Memory host_overflow_;
  Messages inbox_;
  Messages outbox_;
  /// The flag of the peer protocol.
  int cleared_;
  /// By exchange, the chunks that have been sent.
  std::map<int, int> sent_;
  std::size_t next_ = 0;
};

}  // namespace

Graph graph_of(const Problem& problem, const Topology& topology, std::optional<Grid> grid, int rank,
               Candidate candidate, const Limits& limits, bool copies_between_peers) {
  Request request{.problem = problem, .grid = grid};
  if (!problem.is_redistribution) {
    const std::vector<Decomposition> ranked = rank_decompositions(problem, topology, grid);
    Decomposition best = *std::ranges::find(ranked, false, &Decomposition::copies_between_peers);
    best.copies_between_peers = copies_between_peers && may_copy_between_peers(best, topology);
    request.decomposition = describe(best);
  }
  candidate.placement = problem.placement;
  return Chooser(request, topology, limits, rank).lower(candidate, rank);
}

std::vector<Graph> all_graphs(const Problem& problem, const Topology& topology, std::optional<Grid> grid,
                              const Candidate& candidate, bool copies_between_peers) {
  std::vector<Graph> graphs;
  graphs.reserve(topology.ranks());
  for (int rank = 0; rank < topology.ranks(); ++rank)
    graphs.push_back(graph_of(problem, topology, grid, rank, candidate, {}, copies_between_peers));
  return graphs;
}

std::vector<Values> run_on_paper(const std::vector<Graph>& graphs, Direction direction,
                                 const std::vector<Values>& sources, Dice& dice) {
  Ledger ledger;
  std::vector<PaperRank> ranks;
  ranks.reserve(graphs.size());
  for (std::size_t i = 0; i < graphs.size(); ++i)
    ranks.emplace_back(graphs[i], direction, sources[i], ranks, ledger);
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
