#include "graph/builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/text.hpp"

namespace weft {

namespace {

CopyKind kind_for(const Exchange& exchange, std::span<const Holder> holders, bool unpacks) {
  const bool transposes = !exchange.wire && !holders.empty() && !holders.front().strides.empty() &&
                          holders.front().strides.back() != 1;
  return {exchange.element, exchange.wire, unpacks, transposes ? CopyAction::transpose : CopyAction::assign};
}

// Of the parts that two pieces have in one array. Each part is the box of the piece's source.
bool meet(const BoxPiece& a, const BoxPiece& b) {
  for (std::size_t axis = 0; axis < a.to.box.shape.size(); ++axis) {
    const Index distance =
        (a.from.box.start[axis] - a.to.box.start[axis]) - (b.from.box.start[axis] - b.to.box.start[axis]);
    if (distance >= b.from.box.shape[axis] || -distance >= a.from.box.shape[axis]) return false;
  }
  return true;
}

}  // namespace

Holder holder_of(const Box& box, const Addressing& addressing, Element element) {
  if (addressing == dense(box.shape)) return {box};
  return {box, addressing.offset * bytes_of(element), addressing.strides};
}

GraphBuilder::GraphBuilder(Graph& graph, Direction direction, const Limits& limits)
    : graph_(graph), call_(graph.calls.at(index_of(direction))), direction_(direction), limits_(limits) {}

void GraphBuilder::begin_pass(std::size_t pass) {
  const std::span<const PassStep> fused = graph_.resources.run_with(pass);
  begin(
      {describe(fused), fused.front().placed.pass.source.bytes() + fused.back().placed.pass.target.bytes()});
}

void GraphBuilder::begin_exchange(std::span<const Exchange> rounds, std::string_view manner) {
  Bytes stored = 0;
  Bytes sent = 0;
  for (const Exchange& round : rounds) {
    for (const Segment& segment : round.sends) {
      if (segment.peer != round.rank) (segment.is_direct ? stored : sent) += segment.range.bytes;
    }
  }
  const Exchange& first = rounds.front();
  const int bits = first.wire.bits;
  begin({.name = fmt::format("exchange among {} ranks: {} {} peers, {} sent{}{}", first.group.size,
                             format_bytes(stored), first.copies_between_peers() ? "copied to" : "stored into",
                             format_bytes(sent), manner,
                             bits > 0 ? fmt::format(", with {}-bit mantissas", bits) : ""),
         .bytes = stored + sent,
         .is_exchange = true,
         .wire_bits = bits});
}

std::size_t GraphBuilder::add(Task task) {
  task.phase = call_.phases.size() - 1;
  call_.tasks.push_back(std::move(task));
  return call_.tasks.size() - 1;
}

std::size_t GraphBuilder::add(BoxCopies copies) {
  graph_.copies.push_back(std::move(copies));
  return graph_.copies.size() - 1;
}

std::size_t GraphBuilder::add_launch(Launch launch, Bytes from_offset, Bytes to_offset,
                                     std::optional<std::size_t> after) {
  const std::span<const PassStep> fused = graph_.resources.run_with(launch.pass);
  return add({.action = std::move(launch),
              .from = {fused.front().placed.from, from_offset},
              .to = {fused.back().placed.to, to_offset},
              .after = after});
}

void GraphBuilder::add_passes(std::span<const std::size_t> passes) {
  for (const std::size_t pass : passes) {
    begin_pass(pass);
    add_launch({pass});
  }
}

PlacedExchange GraphBuilder::add_exchange(Exchange exchange, BufferId send, BufferId receive) {
  exchange.number = ++exchanges_;
  graph_.exchanges.push_back(std::move(exchange));
  return {graph_.exchanges.size() - 1, send, receive};
}

Lane GraphBuilder::packing_lane() const { return graph_.mode == Mode::streamed ? Lane::host : Lane::compute; }

void GraphBuilder::add_pack(const PlacedExchange& placed, BufferId array, std::span<const Holder> holders) {
  const Exchange& exchange = graph_.exchanges[placed.exchange];
  if (exchange.stores_into_peers()) await_peers(placed);
  const SegmentCopies segments{placed.exchange, true, {holders.begin(), holders.end()}};
  const CopyKind kind = kind_for(exchange, holders, false);
  add({Copy{add(BoxCopies{kind, segments})}, {array}, {placed.send}, packing_lane()});
}

void GraphBuilder::add_unpack(const PlacedExchange& placed, BufferId array, std::span<const Holder> holders) {
  const Exchange& exchange = graph_.exchanges[placed.exchange];
  const SegmentCopies segments{placed.exchange, false, {holders.begin(), holders.end()}};
  const CopyKind kind = kind_for(exchange, holders, true);
  add({Copy{add(BoxCopies{kind, segments})}, {placed.receive}, {array}, packing_lane()});
}

void GraphBuilder::add_sums(Element element, BufferId from, const std::vector<BoxPiece>& pieces,
                            BufferId array) {
  std::vector<std::vector<BoxPiece>> launches;
  for (const BoxPiece& piece : pieces) {
    const auto has_room = [&](const std::vector<BoxPiece>& launch) {
      return std::ranges::none_of(launch, [&](const BoxPiece& other) { return meet(piece, other); });
    };
    const auto found = std::ranges::find_if(launches, has_room);
    (found != launches.end() ? *found : launches.emplace_back()).push_back(piece);
  }
  for (std::vector<BoxPiece>& launch : launches)
    add({Copy{add(BoxCopies{{.element = element, .action = CopyAction::add}, std::move(launch)})},
         {from},
         {array}});
}

void GraphBuilder::add_clearing(Element element, std::vector<BoxPiece> pieces, BufferId array) {
  for (BoxPiece& piece : pieces) {
    const Box part = intersection(piece.from.box, piece.to.box);
    piece.from = {part, 0, Shape(part.shape.size(), 0)};
  }
  add({Copy{add(BoxCopies{{.element = element, .action = CopyAction::clear}, std::move(pieces)})},
       {array},
       {array}});
}

void GraphBuilder::await_peers(const PlacedExchange& placed) {
  add({.action = AwaitClearToSend{placed.exchange}, .to = {placed.receive}});
}

void GraphBuilder::add_sends(const PlacedExchange& placed) {
  const Exchange& exchange = graph_.exchanges[placed.exchange];
  if (exchange.copies_to_peers()) await_peers(placed);
  for (int chunk = 0; chunk < exchange.chunks.count; ++chunk)
    add({Send{placed.exchange, chunk}, {placed.send}, {placed.receive}});
}

void GraphBuilder::add_receives(const PlacedExchange& placed) {
  for (int chunk = 0; chunk < graph_.exchanges[placed.exchange].chunks.count; ++chunk)
    add({Receive{placed.exchange, chunk}, {placed.send}, {placed.receive}});
}

}  // namespace weft
