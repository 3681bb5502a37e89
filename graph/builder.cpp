#include "graph/builder.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace weft {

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
  const CopyKind kind{exchange.element, exchange.wire};
  add({Copy{add(BoxCopies{kind, segments})}, {array}, {placed.send}, packing_lane()});
}

void GraphBuilder::add_unpack(const PlacedExchange& placed, BufferId array, std::span<const Holder> holders) {
  const Exchange& exchange = graph_.exchanges[placed.exchange];
  const SegmentCopies segments{placed.exchange, false, {holders.begin(), holders.end()}};
  const CopyKind kind{exchange.element, exchange.wire, true};
  add({Copy{add(BoxCopies{kind, segments})}, {placed.receive}, {array}, packing_lane()});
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
