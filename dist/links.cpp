#include "dist/links.hpp"

#include <algorithm>

#include "core/overloaded.hpp"
#include "device/device_state.hpp"
#include "dist/overflow_split.hpp"

namespace weft {
namespace {

std::vector<int> neighbours_in(const Exchange& exchange, const Topology& topology) {
  std::vector<int> near;
  for (int member = 0; member < exchange.group.size; ++member) {
    const int peer = exchange.group.rank(member);
    if (peer != exchange.rank && topology.peer_group_of[peer] == topology.peer_group_of[exchange.rank])
      near.push_back(peer);
  }
  return near;
}

// Where a rank receives what another stores.
struct PeerPlace {
  int workspace = 0;
  Bytes offset = 0;
};

}  // namespace

Links::Links(const Device& device, const Communicator& world, Network& network, const Graph& graph,
             const Runner& runner, Checkpoint checkpoint)
    : device_(device),
      driver_(driver_of(device)),
      world_(world),
      network_(network),
      graph_(graph),
      runner_(runner),
      checkpoint_(std::move(checkpoint)),
      peers_(graph.exchanges.size()) {}

void Links::map_peers() {
  if (!network_.peer_group) return;
  std::vector<PlacedExchange> exchanges;
  for (const CallGraph& call : graph_.calls)
    std::ranges::copy(exchanges_of(call), std::back_inserter(exchanges));
  std::array<std::vector<Address>, 2> workspaces;
  for (const BufferId buffer : {BufferId::workspace, BufferId::second_workspace}) {
    const bool is_written_by_peers = std::ranges::any_of(exchanges, [&](const PlacedExchange& placed) {
      return graph_.exchanges[placed.exchange].has_direct_segments && placed.receive == buffer;
    });
    workspaces.at(workspace_number(buffer)) = network_.peer_group->map_all(
        network_.locality.node, is_written_by_peers ? runner_.address(buffer) : Address{});
  }
  for (const PlacedExchange& placed : exchanges) find_peers(placed, workspaces);

  std::vector<int> others = network_.peer_group->ranks();
  std::erase(others, world_.rank());
  clearances_to_send_ = network_.peer_group->flags_at(others, PeerGroup::Signal::clear_to_send);
}

void Links::find_peers(const PlacedExchange& placed, const std::array<std::vector<Address>, 2>& workspaces) {
  const Exchange& exchange = graph_.exchanges[placed.exchange];
  const PeerGroup& peer_group = *network_.peer_group;
  std::vector<PeerPlace> offered;
  for (const int peer : peer_group.ranks()) {
    const Segment* segment = segment_of(exchange.receives, peer);
    offered.push_back({workspace_number(placed.receive), segment != nullptr ? segment->range.offset : 0});
  }
  const std::vector<PeerPlace> theirs = network_.locality.node.swap(offered);

  const std::vector<int> near = neighbours_in(exchange, network_.topology);
  Peers& peers = peers_[placed.exchange] = {placed.send, std::vector<Address>(exchange.sends.size()),
                                            peer_group.flags_from(near, PeerGroup::Signal::clear_to_send),
                                            peer_group.flags_at(near, PeerGroup::Signal::stored),
                                            peer_group.flags_from(near, PeerGroup::Signal::stored)};
  for (std::size_t i = 0; i < exchange.sends.size(); ++i) {
    if (!exchange.sends[i].is_direct) continue;
    const std::size_t member = peer_group.member(exchange.sends[i].peer);
    peers.places[i] = workspaces.at(theirs[member].workspace)[member] + theirs[member].offset;
  }
}

void Links::open_message_transport() {
  message_transport_ =
      network_.make_message_transport(world_, device_, graph_.exchanges, graph_.signature.residence);
}

std::vector<Bytes> Links::places(std::size_t exchange) const {
  const Peers& peers = peers_[exchange];
  std::vector<Bytes> offsets;
  for (const Segment& segment : graph_.exchanges[exchange].sends) {
    offsets.push_back(segment.is_direct ? driver_.peer_access()->distance(runner_.address(peers.send_buffer),
                                                                          peers.places[offsets.size()])
                                        : segment.range.offset);
  }
  return offsets;
}

void Links::clear_to_send(Stream stream, int through) const {
  if (through > 0) driver_.peer_access()->raise(stream, clearances_to_send_, epoch_ + through);
}

void Links::deliver(std::size_t position, const Store& from, const Store& to, Stream stream) const {
  const Exchange& exchange = graph_.exchanges[position];
  for (std::size_t i = 0; i < exchange.sends.size() && !exchange.stores; ++i) {
    const Segment& segment = exchange.sends[i];
    if (!segment.is_direct && segment.peer != exchange.rank) continue;
    const Store place = segment.is_direct ? Store(peers_[position].places[i])
                                          : to + segment_of(exchange.receives, exchange.rank)->range.offset;
    copy_between(driver_, stream, place, from + segment.range.offset, segment.range.bytes,
                 exchange.element_bytes);
  }
  if (exchange.has_direct_segments)
    driver_.peer_access()->raise(stream, peers_[position].stores_to_announce, flag_for(position));
}

void Links::run(const Task& task, const Store& from, const Store& to, Stream stream) {
  const Overloaded carry_out{
      [&](const ClearToSend& clear) { clear_to_send(stream, clear.through); },
      [&](const AwaitClearToSend& await) {
        driver_.peer_access()->await(stream, peers_[await.exchange].clearances_to_await,
                                     flag_for(await.exchange));
      },
      [&](const Send& send) {
        const Exchange& exchange = graph_.exchanges[send.exchange];
        if (exchange.needs_messages)
          message_transport_->post({exchange, from, to, stream, checkpoint_}, send.chunk);
      },
      [&](const Deliver& delivery) { deliver(delivery.exchange, from, to, stream); },
      [&](const Receive& receive) {
        const Exchange& exchange = graph_.exchanges[receive.exchange];
        if (exchange.needs_messages)
          message_transport_->complete({exchange, from, to, stream, checkpoint_}, receive.chunk);
        if (exchange.has_direct_segments && receive.chunk == 0)
          driver_.peer_access()->await(stream, peers_[receive.exchange].stores_to_await,
                                       flag_for(receive.exchange));
      },
      [](const auto& /*launch_or_copy*/) {}};
  std::visit(carry_out, task.action);
}

void Links::end_call(Stream stream) {
  epoch_ += static_cast<std::uint32_t>(graph_.exchanges.size());
  clear_to_send(stream, graph_.cleared_at_end);
}

}  // namespace weft
