#include "dist/links.hpp"

#include <algorithm>
#include <utility>

#include "core/failure.hpp"
#include "core/overloaded.hpp"
#include "core/stopwatch.hpp"
#include "device/device_state.hpp"
#include "dist/overflow_split.hpp"

namespace weft {
namespace {

constexpr std::size_t kMilestones = 4;
constexpr std::size_t kTasksBetweenMilestones = 24;

std::vector<int> neighbours_in(const Exchange& exchange, const Topology& topology) {
  std::vector<int> near;
  for (int member = 0; member < exchange.group.size; ++member) {
    const int peer = exchange.group.rank(member);
    if (peer != exchange.rank && topology.peer_group_of[peer] == topology.peer_group_of[exchange.rank])
      near.push_back(peer);
  }
  return near;
}

BufferId shared_buffer(const Exchange& exchange, const PlacedExchange& placed) {
  return exchange.is_fetched ? placed.send : placed.receive;
}

// The segments that this rank moves.
const std::vector<Segment>& own_side(const Exchange& exchange) {
  return exchange.is_fetched ? exchange.receives : exchange.sends;
}

// Where a segment lies that another rank moves.
struct PeerPlace {
  int workspace = 0;
  Bytes offset = 0;
  Bytes pitch = 0;
};

}  // namespace

Links::Links(const Device& device, Network& network, const Graph& graph, const Runner& runner,
             MessageTransport* message_transport)
    : device_(device),
      driver_(driver_of(device)),
      network_(network),
      graph_(graph),
      runner_(runner),
      message_transport_(message_transport),
      peers_(graph.exchanges.size()) {
  for (const Exchange& exchange : graph.exchanges) {
    for (auto& event : copied_.emplace_back(exchange.stores ? 0 : exchange.chunks.count))
      event = driver_.make_event(Timing::off);
    if (exchange.stores || copy_stream_) continue;
    copy_stream_ = driver_.make_side_stream();
    filled_ = driver_.make_event(Timing::off);
    fetching_ = driver_.make_event(Timing::off);
  }
  if (network.peer_group) {
    release_stream_ = driver_.make_side_stream();
    released_ = driver_.make_event(Timing::off);
  }
  if (network.peer_group || network.topology.message_transport == Transport::nccl) {
    for (std::size_t i = 0; i < kMilestones; ++i) milestones_.push_back(driver_.make_event(Timing::off));
  }
}

Links::~Links() {
  if (released_) failure_of([&] { poll_for(INFINITY, [&] { return released_->reached(); }); });
  if (!copy_stream_) return;
  failure_of([&] {
    filled_->record(copy_stream_->stream());
    wait_quietly([&] { return filled_->reached(); }, Pace::sleep);
  });
}

void Links::map_peers() {
  if (!network_.peer_group) return;
  std::vector<PlacedExchange> exchanges;
  for (const CallGraph& call : graph_.calls)
    std::ranges::copy(exchanges_of(call), std::back_inserter(exchanges));
  std::array<std::vector<Address>, 2> workspaces;
  for (const BufferId buffer : {BufferId::workspace, BufferId::second_workspace}) {
    const bool is_shared = std::ranges::any_of(exchanges, [&](const PlacedExchange& placed) {
      const Exchange& exchange = graph_.exchanges[placed.exchange];
      return exchange.has_direct_segments && shared_buffer(exchange, placed) == buffer;
    });
    workspaces.at(workspace_number(buffer)) =
        network_.peer_group->map_all(network_.locality.node, is_shared ? runner_.address(buffer) : Address{});
  }
  for (const PlacedExchange& placed : exchanges) find_peers(placed, workspaces);

  const PeerGroup& peer_group = *network_.peer_group;
  std::vector<int> others = peer_group.ranks();
  others.erase(others.begin() + network_.locality.node.rank());
  clearances_to_send_ = peer_group.flags_at(others, PeerGroup::Signal::clear_to_send);
  using enum PeerGroup::Signal;
  for (const PeerGroup::Signal signal : {clear_to_send, done, filled})
    std::ranges::copy(peer_group.flags_from(others, signal), std::back_inserter(awaited_flags_));
}

void Links::find_peers(const PlacedExchange& placed, const std::array<std::vector<Address>, 2>& workspaces) {
  const Exchange& exchange = graph_.exchanges[placed.exchange];
  const PeerGroup& peer_group = *network_.peer_group;
  std::vector<PeerPlace> offered;
  for (const int peer : peer_group.ranks()) {
    const Segment* segment = segment_of(exchange.is_fetched ? exchange.sends : exchange.receives, peer);
    const int workspace = workspace_number(shared_buffer(exchange, placed));
    offered.push_back(segment != nullptr ? PeerPlace{workspace, segment->range.offset, segment->pitch}
                                         : PeerPlace{workspace});
  }
  const std::vector<PeerPlace> theirs = network_.locality.node.swap(offered);

  const std::vector<int> near = neighbours_in(exchange, network_.topology);
  const auto flags = [&](PeerGroup::Signal signal) {
    return Flags{peer_group.flags_at(near, signal), peer_group.flags_from(near, signal)};
  };
  const std::vector<Segment>& moved = own_side(exchange);
  Peers& peers = peers_[placed.exchange] = {placed.send, std::vector<Pitched>(moved.size()),
                                            peer_group.flags_from(near, PeerGroup::Signal::clear_to_send),
                                            flags(PeerGroup::Signal::done), flags(PeerGroup::Signal::filled)};
  for (std::size_t i = 0; i < moved.size(); ++i) {
    if (!moved[i].is_direct) continue;
    const std::size_t member = peer_group.member(moved[i].peer);
    peers.places[i] = {workspaces.at(theirs[member].workspace)[member] + theirs[member].offset,
                       theirs[member].pitch};
  }
}

std::vector<Bytes> Links::places(std::size_t exchange) const {
  const Peers& peers = peers_[exchange];
  std::vector<Bytes> offsets;
  for (const Segment& segment : graph_.exchanges[exchange].sends) {
    offsets.push_back(segment.is_direct ? driver_.peer_access()->distance(runner_.address(peers.send_buffer),
                                                                          peers.places[offsets.size()].start)
                                        : segment.range.offset);
  }
  return offsets;
}

void Links::clear_to_send(Stream stream, int through) const {
  if (through > 0) driver_.peer_access()->raise(stream, clearances_to_send_, flag_after(through));
}

// Of this rank's own segment, and of those between it and its peers.
void Links::copy_chunk(const Send& send, const Store& from, const Store& to, Stream stream) const {
  struct Side {
    Store store;
    Bytes pitch;
  };
  const Exchange& exchange = graph_.exchanges[send.exchange];
  const std::vector<Segment>& moved = own_side(exchange);
  const std::size_t first = exchange.first_visit(moved);
  for (std::size_t step = 0; step < moved.size(); ++step) {
    const std::size_t i = (first + step) % moved.size();
    const Segment& segment = moved[i];
    if (exchange.is_message(segment)) continue;
    const auto side_in = [&](const Store& buffer, const std::vector<Segment>& segments) {
      if (&segments != &moved && segment.peer != exchange.rank) {
        const Pitched& place = peers_[send.exchange].places[i];
        return Side{place.start, place.pitch};
      }
      const Segment& here = *segment_of(segments, segment.peer);
      return Side{buffer + here.range.offset, here.pitch};
    };
    const Side source = side_in(from, exchange.sends);
    const Side target = side_in(to, exchange.receives);
    const Runs leaving = exchange.runs_of(segment, send.chunk, source.pitch);
    if (leaving.total() == 0) continue;
    copy_between(driver_, stream, target.store, exchange.runs_of(segment, send.chunk, target.pitch),
                 source.store, leaving, exchange.slot_bytes());
  }
}

void Links::start(const Send& send, const Store& from, const Store& to, Stream stream, bool is_early) {
  const Exchange& exchange = graph_.exchanges[send.exchange];
  const Peers& peers = peers_[send.exchange];
  const int ahead = is_early ? static_cast<int>(graph_.exchanges.size()) : 0;
  const std::uint32_t flag = flag_after(ahead + exchange.number - 1, send.chunk + 1);
  if (exchange.is_fetched) driver_.peer_access()->raise(stream, peers.filled.to_raise, flag);
  if (exchange.needs_messages)
    message_transport_->post({exchange, from, to, stream, INFINITY, send.frees_all && !is_early}, send.chunk);
  if (!exchange.stores) {
    filled_->record(std::exchange(stream, copy_stream_->stream()));
    filled_->hold(stream);
    if (exchange.is_fetched) {
      driver_.peer_access()->await(stream, peers.filled.to_await, flag);
      fetching_->record(stream);
    }
    copy_chunk(send, from, to, stream);
  }
  if (exchange.has_direct_segments) driver_.peer_access()->raise(stream, peers.done.to_raise, flag);
  if (!exchange.stores) copied_[send.exchange][send.chunk]->record(stream);
}

void Links::finish(const Receive& receive, const Store& from, const Store& to, Stream stream) {
  const Exchange& exchange = graph_.exchanges[receive.exchange];
  if (exchange.needs_messages) message_transport_->complete({exchange, from, to, stream});
  if (!exchange.stores) copied_[receive.exchange][receive.chunk]->hold(stream);
  if (exchange.has_direct_segments)
    driver_.peer_access()->await(stream, peers_[receive.exchange].done.to_await,
                                 flag_after(exchange.number - 1, receive.chunk + 1));
}

void Links::run(const Task& task, const Store& from, const Store& to, Stream stream, bool is_early) {
  const Overloaded carry_out{
      [&](const ClearToSend& clear) { clear_to_send(stream, clear.through); },
      [&](const AwaitClearToSend& await) {
        driver_.peer_access()->await(stream, peers_[await.exchange].clearances_to_await,
                                     flag_after(graph_.exchanges[await.exchange].number));
      },
      [&](const Send& send) { start(send, from, to, stream, is_early); },
      [&](const Receive& receive) { finish(receive, from, to, stream); }, [](const auto& /*local*/) {}};
  std::visit(carry_out, task.action);
  keep_pace(stream);
}

// A stream holds about a thousand commands, and then blocks the host where no fault would be noticed. So the
// host stays within a few hundred of the device.
void Links::keep_pace(Stream stream) {
  if (milestones_.empty() || ++tasks_run_ % kTasksBetweenMilestones != 0) return;
  Event& oldest = *milestones_[tasks_run_ / kTasksBetweenMilestones % kMilestones];
  const auto is_reached = [&] {
    if (message_transport_ != nullptr) message_transport_->advance();
    return oldest.reached();
  };
  wait_until(is_reached, pace_for(driver_));
  oldest.record(stream);
}

void Links::check_network() const {
  if (message_transport_ != nullptr) message_transport_->check();
}

bool Links::stop_receiving() const {
  return message_transport_ == nullptr || message_transport_->stop_receiving();
}
bool Links::abort_messages() const { return message_transport_ == nullptr || message_transport_->abort(); }

bool Links::awaits_peers() const noexcept {
  bool awaits = false;
  failure_of([&] { awaits = fetching_ && !fetching_->reached(); });
  return awaits;
}

// After a fault of this device nothing can be queued, and nothing waits either.
void Links::release_flags() noexcept {
  constexpr std::uint32_t kFarAhead = 1U << 30U;
  failure_of([&] {
    if (!released_ || !released_->reached()) return;
    driver_.peer_access()->raise(release_stream_->stream(), awaited_flags_, flag_after(0) + kFarAhead);
    released_->record(release_stream_->stream());
  });
}

void Links::end_call(Stream stream) {
  epoch_ += static_cast<std::uint32_t>(graph_.exchanges.size());
  clear_to_send(stream, graph_.cleared_at_end);
}

}  // namespace weft
