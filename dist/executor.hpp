#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "device/box_copy.hpp"
#include "dist/host_exchange.hpp"
#include "dist/schedule.hpp"
#include "dist/timeline.hpp"
#include "local/piecewise/runner.hpp"
#include "transpose/network.hpp"

namespace weft {

/// Holds what a schedule needs on the device, and carries out its steps. Its arguments must outlive it.
class Executor {
 public:
  /// Collective. Compiles and allocates.
  Executor(const Device& device, const Communicator& world, Network& network, const Schedule& schedule,
           const std::optional<Workspace>& workspace);

  /// Collective, on the node. Maps the peers' workspace: from here on, it must not be freed by one rank
  /// alone.
  void map_peers();
  /// Collective, and in this order. They upload the exchanges' tables, and set up what carries the messages.
  void equip();
  void open_transport();

  void run(const Call& call, Timeline& timeline, const Checkpoint& checkpoint);

  [[nodiscard]] const Runner& runner() const { return *runner_; }

 private:
  /// What one exchange needs beyond its description.
  struct Port {
    /// For each of the sends, where it goes, in bytes from the start of the send buffer.
    std::vector<Bytes> places;
    /// Where the direct ones go, in their receivers' memory.
    std::vector<Address> peer_places;
    /// The places for a pass, by member of the process group.
    std::unique_ptr<Buffer> offsets;
    std::unique_ptr<BoxCopy> pack;
    std::unique_ptr<BoxCopy> unpack;
    std::vector<Address> clearances_to_await;
    std::vector<Address> stores_to_announce;
    std::vector<Address> stores_to_await;
  };

  void aim_at_peers(const Transpose& transpose, const std::array<std::vector<Address>, 2>& workspaces);
  void equip(const Transpose& transpose);
  void equip(const Unpack& unpack);
  void produce(const Transpose& step, const Call& call, const ExchangeBuffers& buffers);
  /// Null for a timeline on which its two halves are no phases of their own.
  void transpose(const Transpose& step, const Call& call, Timeline* timeline, const Checkpoint& checkpoint);
  void copy_to_peers(const Transpose& step, const ExchangeBuffers& buffers) const;
  void unpack(const Unpack& step, const Call& call) const;
  void exchange_in_rounds(const ExchangeInRounds& step, const Call& call, const Checkpoint& checkpoint);
  void clear_to_send(Stream stream, int through) const;

  Device device_;
  const Communicator& world_;
  Network& network_;
  const Schedule& schedule_;
  std::unique_ptr<MessageTransport> message_transport_;
  std::vector<Port> ports_;
  std::vector<Address> clearances_to_send_;
  /// Flags count exchanges. This many were numbered before the present call.
  std::uint32_t epoch_ = 0;
  std::unique_ptr<PiecewiseRunner> piecewise_runner_;
  /// For host arrays, in place of the message transport and the ports. The event is always reached.
  std::unique_ptr<HostExchange> host_exchange_;
  std::unique_ptr<Event> idle_;
  /// Last, so that it waits for the device before the rest is freed.
  std::unique_ptr<Runner> runner_;
};

}  // namespace weft
