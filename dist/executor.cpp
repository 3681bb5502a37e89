#include "dist/executor.hpp"

#include <algorithm>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/overloaded.hpp"
#include "device/device_state.hpp"
#include "dist/straddle.hpp"
#include "transpose/agreement.hpp"
#include "transpose/node_compiler.hpp"

namespace weft {
namespace {

std::vector<int> neighbours_in(const Exchange& exchange, const Wiring& wiring) {
  std::vector<int> near;
  for (int member = 0; member < exchange.circle.size; ++member) {
    const int peer = exchange.circle.rank(member);
    if (peer != exchange.rank && wiring.island_of[peer] == wiring.island_of[exchange.rank])
      near.push_back(peer);
  }
  return near;
}

// Where a rank receives what another stores.
struct Berth {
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
    return generate_kernels(device, schedule.inventory, copies);
  });
  const std::vector<Binary> binaries =
      compile_together(world, network.topology.machine, driver, texts.programs);
  together(world, [&] {
    runner_ = std::make_unique<Runner>(device, schedule.inventory, texts, binaries, workspace);
    sweeper_ = std::make_unique<Sweeper>(device, schedule.inventory, *runner_);
    if (schedule.mode != Mode::streamed) return;
    host_relay_ = std::make_unique<HostRelay>(world, schedule);
    idle_ = driver.make_event(Timing::off);
  });
  for (std::size_t i = 0; i < ports_.size(); ++i) {
    for (const Segment& segment : schedule.exchanges[i].sends)
      ports_[i].places.push_back(segment.range.offset);
  }
}

void Executor::map_peers() {
  if (!network_.island) return;
  std::array<std::vector<Address>, 2> workspaces;
  for (const Home home : {Home::workspace, Home::second_workspace}) {
    bool is_landing = false;
    for_each_step<Transpose>(schedule_.steps, [&](const Transpose& step) {
      is_landing = is_landing || (schedule_.exchanges[step.exchange].lands && step.receive == home);
    });
    workspaces.at(workspace_number(home)) =
        network_.island->map_all(network_.topology.node, is_landing ? runner_->address(home) : Address{});
  }
  for_each_step<Transpose>(schedule_.steps, [&](const Transpose& step) { aim_at_peers(step, workspaces); });

  std::vector<int> others = network_.island->ranks();
  std::erase(others, world_.rank());
  invitations_to_send_ = network_.island->flags_at(others, Island::Signal::invited);
}

void Executor::aim_at_peers(const Transpose& transpose,
                            const std::array<std::vector<Address>, 2>& workspaces) {
  const Exchange& exchange = schedule_.exchanges[transpose.exchange];
  const Island& island = *network_.island;
  std::vector<Berth> offered;
  for (const int peer : island.ranks()) {
    const Segment* segment = segment_of(exchange.receives, peer);
    offered.push_back({workspace_number(transpose.receive), segment != nullptr ? segment->range.offset : 0});
  }
  const std::vector<Berth> berths = network_.topology.node.swap(offered);

  Port& port = ports_[transpose.exchange];
  port.berths.resize(exchange.sends.size());
  for (std::size_t i = 0; i < exchange.sends.size(); ++i) {
    if (!exchange.sends[i].is_direct) continue;
    const std::size_t member = island.member(exchange.sends[i].peer);
    port.berths[i] = workspaces.at(berths[member].workspace)[member] + berths[member].offset;
    if (exchange.stores)
      port.places[i] =
          driver_of(device_).peer_access()->distance(runner_->address(transpose.send), port.berths[i]);
  }
  const std::vector<int> near = neighbours_in(exchange, network_.wiring);
  port.invitations_to_await = island.flags_from(near, Island::Signal::invited);
  port.stores_to_announce = island.flags_at(near, Island::Signal::stored);
  port.stores_to_await = island.flags_from(near, Island::Signal::stored);
}

void Executor::equip() {
  if (host_relay_) return;
  together(world_, [&] {
    for_each_step<Transpose>(schedule_.steps, [&](const Transpose& step) { equip(step); });
    for_each_step<Unpack>(schedule_.steps, [&](const Unpack& step) { equip(step); });
    invite({}, schedule_.invited_at_end);
    driver_of(device_).finish({});
  });
}

void Executor::hire_courier() {
  if (!host_relay_) courier_ = network_.make_courier(world_, device_, schedule_.exchanges);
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
    std::vector<Bytes> offsets(exchange.circle.size);
    for (std::size_t i = 0; i < exchange.sends.size(); ++i)
      offsets[exchange.circle.member(exchange.sends[i].peer)] = port.places[i];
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

void Executor::invite(Stream stream, int through) const {
  if (through > 0 && !invitations_to_send_.empty()) {
    driver_of(device_).peer_access()->raise(stream, invitations_to_send_, epoch_ + through);
  }
}

void Executor::produce(const Transpose& step, const Call& call, const Delivery& delivery) {
  const Port& port = ports_[step.exchange];
  const Address offsets = port.offsets ? port.offsets->address() : Address{};
  const auto* run = std::get_if<RunPass>(&step.producer);
  if (run != nullptr && step.overlapped_rows == 0) runner_->run(run->pass, call, {}, offsets);
  if (const auto* pack = std::get_if<Pack>(&step.producer)) {
    port.pack->run(call.stream, runner_->store(pack->from, call), delivery.send);
  }
  const Partition rows{step.overlapped_rows, delivery.exchange.chunks};
  for (int chunk = 0; chunk < delivery.exchange.chunks; ++chunk) {
    if (run != nullptr && step.overlapped_rows > 0) {
      const Index lines = schedule_.inventory.passes[run->pass].plan.lines.count() / step.overlapped_rows;
      runner_->run(run->pass, call, LineRange{rows.start(chunk) * lines, rows.size(chunk) * lines}, offsets);
    }
    if (delivery.exchange.needs_courier) courier_->post(delivery, chunk);
  }
}

void Executor::copy_to_peers(const Transpose& step, const Delivery& delivery) const {
  Driver& driver = driver_of(device_);
  const Port& port = ports_[step.exchange];
  invite(delivery.stream, step.number);
  driver.peer_access()->await(delivery.stream, port.invitations_to_await, epoch_ + step.number);
  for (std::size_t i = 0; i < port.berths.size(); ++i) {
    const Segment& segment = delivery.exchange.sends[i];
    if (segment.is_direct)
      copy_between(driver, delivery.stream, port.berths[i], delivery.send + segment.range.offset,
                   segment.range.bytes, delivery.exchange.element_bytes);
  }
}

void Executor::transpose(const Transpose& step, const Call& call, Timeline* timeline,
                         const Checkpoint& checkpoint) {
  Driver& driver = driver_of(device_);
  const Exchange& exchange = schedule_.exchanges[step.exchange];
  const Port& port = ports_[step.exchange];
  const std::uint32_t epoch = epoch_ + step.number;
  const Delivery delivery{exchange, runner_->store(step.send, call), runner_->store(step.receive, call),
                          call.stream, checkpoint};

  if (exchange.stores) driver.peer_access()->await(call.stream, port.invitations_to_await, epoch);
  produce(step, call, delivery);
  if (timeline != nullptr && !std::holds_alternative<std::monostate>(step.producer)) timeline->advance();
  if (exchange.lands) {
    if (!exchange.stores) copy_to_peers(step, delivery);
    driver.peer_access()->raise(call.stream, port.stores_to_announce, epoch);
  } else if (const Segment* own = segment_of(exchange.sends, exchange.rank)) {
    copy_between(driver, call.stream,
                 delivery.receive + segment_of(exchange.receives, exchange.rank)->range.offset,
                 delivery.send + own->range.offset, own->range.bytes, exchange.element_bytes);
  }
  if (exchange.needs_courier) courier_->complete(delivery);
  if (exchange.lands) driver.peer_access()->await(call.stream, port.stores_to_await, epoch);
}

void Executor::unpack(const Unpack& step, const Call& call) const {
  ports_[step.exchange].unpack->run(call.stream, runner_->store(step.from, call),
                                    runner_->store(step.to, call));
}

void Executor::relay(const Relay& step, const Call& call, const Checkpoint& checkpoint) {
  if (host_relay_) {
    driver_of(device_).finish(call.stream);
    checkpoint(*idle_);
    for (const Relay::Round& round : step.rounds) {
      host_relay_->run(round, runner_->store(std::get<Pack>(round.transpose.producer).from, call),
                       runner_->store(Home::target, call));
    }
    return;
  }
  for (const Relay::Round& round : step.rounds) {
    invite(call.stream, round.transpose.number);
    transpose(round.transpose, call, nullptr, checkpoint);
    unpack(round.unpack, call);
  }
}

void Executor::run(const Call& call, Timeline& timeline, const Checkpoint& checkpoint) {
  const Overloaded carry_out{[&](const RunPass& step) { sweeper_->run(step, call); },
                             [&](const RunSweep& step) { sweeper_->run(step, call); },
                             [&](const Unpack& step) { unpack(step, call); },
                             [&](const Invite& step) { invite(call.stream, step.through); },
                             [&](const Transpose& step) { transpose(step, call, &timeline, checkpoint); },
                             [&](const Relay& step) { relay(step, call, checkpoint); }};
  runner_->call(call.stream, [&] {
    for (const Step& step : schedule_.steps.at(index_of(call.direction))) {
      std::visit(carry_out, step);
      if (!std::holds_alternative<Invite>(step)) timeline.advance();
    }
    epoch_ += static_cast<std::uint32_t>(schedule_.exchanges.size());
    invite(call.stream, schedule_.invited_at_end);
  });
}

}  // namespace weft
