#include "dist/executor.hpp"

#include <algorithm>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/overloaded.hpp"
#include "device/device_state.hpp"
#include "dist/overflow_split.hpp"
#include "transpose/agreement.hpp"
#include "transpose/node_compiler.hpp"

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

Executor::Executor(const Device& device, const Communicator& world, Network& network,
                   const Schedule& schedule, const std::optional<Workspace>& workspace)
    : device_(device),
      world_(world),
      network_(network),
      schedule_(schedule),
      ports_(schedule.exchanges.size()) {
  Driver& driver = driver_of(device);
  const KernelTexts texts = together(world, [&] {
    std::vector<KernelSource> copies;
    for_each_step<Unpack>(schedule.steps, [&](const Unpack& unpack) {
      if (schedule.mode != Mode::streamed)
        copies.push_back(
            box_copy_kernel(schedule.exchanges[unpack.exchange].element_bytes, limits_of(device)));
    });
    return generate_kernels(device, schedule.resources, copies);
  });
  const std::vector<Binary> binaries =
      compile_together(world, network.locality.machine, driver, texts.programs);
  together(world, [&] {
    runner_ = std::make_unique<Runner>(device, schedule.resources, texts, binaries, workspace);
    piecewise_runner_ = std::make_unique<PiecewiseRunner>(device, schedule.resources, *runner_);
    if (schedule.mode != Mode::streamed) return;
    host_exchange_ = std::make_unique<HostExchange>(world, schedule);
    idle_ = driver.make_event(Timing::off);
  });
  for (std::size_t i = 0; i < ports_.size(); ++i) {
    for (const Segment& segment : schedule.exchanges[i].sends)
      ports_[i].places.push_back(segment.range.offset);
  }
}

void Executor::map_peers() {
  if (!network_.peer_group) return;
  std::array<std::vector<Address>, 2> workspaces;
  for (const BufferId buffer_id : {BufferId::workspace, BufferId::second_workspace}) {
    bool is_written_by_peers = false;
    for_each_step<Transpose>(schedule_.steps, [&](const Transpose& step) {
      is_written_by_peers = is_written_by_peers || (schedule_.exchanges[step.exchange].has_direct_segments &&
                                                    step.receive == buffer_id);
    });
    workspaces.at(workspace_number(buffer_id)) = network_.peer_group->map_all(
        network_.locality.node, is_written_by_peers ? runner_->address(buffer_id) : Address{});
  }
  for_each_step<Transpose>(schedule_.steps, [&](const Transpose& step) { aim_at_peers(step, workspaces); });

  std::vector<int> others = network_.peer_group->ranks();
  std::erase(others, world_.rank());
  clearances_to_send_ = network_.peer_group->flags_at(others, PeerGroup::Signal::clear_to_send);
}

void Executor::aim_at_peers(const Transpose& transpose,
                            const std::array<std::vector<Address>, 2>& workspaces) {
  const Exchange& exchange = schedule_.exchanges[transpose.exchange];
  const PeerGroup& peer_group = *network_.peer_group;
  std::vector<PeerPlace> offered;
  for (const int peer : peer_group.ranks()) {
    const Segment* segment = segment_of(exchange.receives, peer);
    offered.push_back({workspace_number(transpose.receive), segment != nullptr ? segment->range.offset : 0});
  }
  const std::vector<PeerPlace> peer_places = network_.locality.node.swap(offered);

  Port& port = ports_[transpose.exchange];
  port.peer_places.resize(exchange.sends.size());
  for (std::size_t i = 0; i < exchange.sends.size(); ++i) {
    if (!exchange.sends[i].is_direct) continue;
    const std::size_t member = peer_group.member(exchange.sends[i].peer);
    port.peer_places[i] = workspaces.at(peer_places[member].workspace)[member] + peer_places[member].offset;
    if (exchange.stores)
      port.places[i] =
          driver_of(device_).peer_access()->distance(runner_->address(transpose.send), port.peer_places[i]);
  }
  const std::vector<int> near = neighbours_in(exchange, network_.topology);
  port.clearances_to_await = peer_group.flags_from(near, PeerGroup::Signal::clear_to_send);
  port.stores_to_announce = peer_group.flags_at(near, PeerGroup::Signal::stored);
  port.stores_to_await = peer_group.flags_from(near, PeerGroup::Signal::stored);
}

void Executor::equip() {
  if (host_exchange_) return;
  together(world_, [&] {
    for_each_step<Transpose>(schedule_.steps, [&](const Transpose& step) { equip(step); });
    for_each_step<Unpack>(schedule_.steps, [&](const Unpack& step) { equip(step); });
    clear_to_send({}, schedule_.cleared_at_end);
    driver_of(device_).finish({});
  });
}

void Executor::open_transport() {
  if (!host_exchange_)
    message_transport_ = network_.make_message_transport(world_, device_, schedule_.exchanges);
}

void Executor::equip(const Transpose& transpose) {
  const Exchange& exchange = schedule_.exchanges[transpose.exchange];
  Port& port = ports_[transpose.exchange];
  if (const auto* pack = std::get_if<Pack>(&transpose.producer)) {
    std::vector<BoxPiece> pieces;
    for (std::size_t i = 0; i < exchange.sends.size(); ++i)
      pieces.push_back({pack->holders[i], {exchange.sends[i].box, port.places[i]}});
    port.pack = std::make_unique<BoxCopy>(runner_->box_copy(exchange.element_bytes, pieces));
  } else if (exchange.stores) {
    std::vector<Bytes> offsets(exchange.group.size);
    for (std::size_t i = 0; i < exchange.sends.size(); ++i)
      offsets[exchange.group.member(exchange.sends[i].peer)] = port.places[i];
    port.offsets = allocate_holding(driver_of(device_), std::as_bytes(std::span(offsets)));
  }
}

void Executor::equip(const Unpack& unpack) {
  const Exchange& exchange = schedule_.exchanges[unpack.exchange];
  std::vector<BoxPiece> pieces;
  pieces.reserve(exchange.receives.size());
  for (std::size_t i = 0; i < exchange.receives.size(); ++i)
    pieces.push_back({{exchange.receives[i].box, exchange.receives[i].range.offset}, unpack.holders[i]});
  ports_[unpack.exchange].unpack =
      std::make_unique<BoxCopy>(runner_->box_copy(exchange.element_bytes, pieces));
}

void Executor::clear_to_send(Stream stream, int through) const {
  if (through > 0 && !clearances_to_send_.empty()) {
    driver_of(device_).peer_access()->raise(stream, clearances_to_send_, epoch_ + through);
  }
}

void Executor::produce(const Transpose& step, const Call& call, const ExchangeBuffers& buffers) {
  const Port& port = ports_[step.exchange];
  const Address offsets = port.offsets ? port.offsets->address() : Address{};
  const auto* run = std::get_if<RunPass>(&step.producer);
  if (run != nullptr && step.overlapped_rows == 0) runner_->run(run->pass, call, {}, offsets);
  if (const auto* pack = std::get_if<Pack>(&step.producer)) {
    port.pack->run(call.stream, runner_->store(pack->from, call), buffers.send);
  }
  const Partition rows{step.overlapped_rows, buffers.exchange.chunks};
  for (int chunk = 0; chunk < buffers.exchange.chunks; ++chunk) {
    if (run != nullptr && step.overlapped_rows > 0) {
      const Index lines = schedule_.resources.passes[run->pass].plan.lines.count() / step.overlapped_rows;
      runner_->run(run->pass, call, LineRange{rows.start(chunk) * lines, rows.size(chunk) * lines}, offsets);
    }
    if (buffers.exchange.needs_messages) message_transport_->post(buffers, chunk);
  }
}

void Executor::copy_to_peers(const Transpose& step, const ExchangeBuffers& buffers) const {
  Driver& driver = driver_of(device_);
  const Port& port = ports_[step.exchange];
  clear_to_send(buffers.stream, step.number);
  driver.peer_access()->await(buffers.stream, port.clearances_to_await, epoch_ + step.number);
  for (std::size_t i = 0; i < port.peer_places.size(); ++i) {
    const Segment& segment = buffers.exchange.sends[i];
    if (segment.is_direct)
      copy_between(driver, buffers.stream, port.peer_places[i], buffers.send + segment.range.offset,
                   segment.range.bytes, buffers.exchange.element_bytes);
  }
}

void Executor::transpose(const Transpose& step, const Call& call, Timeline* timeline,
                         const Checkpoint& checkpoint) {
  Driver& driver = driver_of(device_);
  const Exchange& exchange = schedule_.exchanges[step.exchange];
  const Port& port = ports_[step.exchange];
  const std::uint32_t epoch = epoch_ + step.number;
  const ExchangeBuffers buffers{exchange, runner_->store(step.send, call), runner_->store(step.receive, call),
                                call.stream, checkpoint};

  if (exchange.stores) driver.peer_access()->await(call.stream, port.clearances_to_await, epoch);
  produce(step, call, buffers);
  if (timeline != nullptr && !std::holds_alternative<std::monostate>(step.producer)) timeline->advance();
  if (exchange.has_direct_segments) {
    if (!exchange.stores) copy_to_peers(step, buffers);
    driver.peer_access()->raise(call.stream, port.stores_to_announce, epoch);
  } else if (const Segment* own = segment_of(exchange.sends, exchange.rank)) {
    copy_between(driver, call.stream,
                 buffers.receive + segment_of(exchange.receives, exchange.rank)->range.offset,
                 buffers.send + own->range.offset, own->range.bytes, exchange.element_bytes);
  }
  if (exchange.needs_messages) message_transport_->complete(buffers);
  if (exchange.has_direct_segments) driver.peer_access()->await(call.stream, port.stores_to_await, epoch);
}

void Executor::unpack(const Unpack& step, const Call& call) const {
  ports_[step.exchange].unpack->run(call.stream, runner_->store(step.from, call),
                                    runner_->store(step.to, call));
}

void Executor::exchange_in_rounds(const ExchangeInRounds& step, const Call& call,
                                  const Checkpoint& checkpoint) {
  if (host_exchange_) {
    driver_of(device_).finish(call.stream);
    checkpoint(*idle_);
    for (const ExchangeInRounds::Round& round : step.rounds) {
      host_exchange_->run(round, runner_->store(std::get<Pack>(round.transpose.producer).from, call),
                          runner_->store(BufferId::target, call));
    }
    return;
  }
  for (const ExchangeInRounds::Round& round : step.rounds) {
    clear_to_send(call.stream, round.transpose.number);
    transpose(round.transpose, call, nullptr, checkpoint);
    unpack(round.unpack, call);
  }
}

void Executor::run(const Call& call, Timeline& timeline, const Checkpoint& checkpoint) {
  const Overloaded carry_out{
      [&](const RunPass& step) { piecewise_runner_->run(step, call); },
      [&](const RunPiecewise& step) { piecewise_runner_->run(step, call); },
      [&](const Unpack& step) { unpack(step, call); },
      [&](const ClearToSend& step) { clear_to_send(call.stream, step.through); },
      [&](const Transpose& step) { transpose(step, call, &timeline, checkpoint); },
      [&](const ExchangeInRounds& step) { exchange_in_rounds(step, call, checkpoint); }};
  runner_->call(call.stream, [&] {
    for (const Step& step : schedule_.steps.at(index_of(call.direction))) {
      std::visit(carry_out, step);
      if (!std::holds_alternative<ClearToSend>(step)) timeline.advance();
    }
    epoch_ += static_cast<std::uint32_t>(schedule_.exchanges.size());
    clear_to_send(call.stream, schedule_.cleared_at_end);
  });
}

}  // namespace weft
