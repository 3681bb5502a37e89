#pragma once

#include <memory>
#include <vector>

#include "graph/executor.hpp"
#include "transpose/network.hpp"

namespace weft {

/// Carries out a graph's exchanges: by flags and copies among peers, and by messages to all other ranks. Its
/// arguments must outlive it.
class Links final : public TransportBackend {
 public:
  Links(const Device& device, const Communicator& world, Network& network, const Graph& graph,
        const Runner& runner, Checkpoint checkpoint);

  /// Collective, on the node. Maps the peers' workspace, which one rank alone must not free from then on.
  void map_peers();
  /// Collective. Sets up what carries the messages.
  void open_message_transport();

  [[nodiscard]] std::vector<Bytes> places(std::size_t exchange) const override;
  void run(const Task& task, const Store& from, const Store& to, Stream stream) override;
  void end_call(Stream stream) override;

 private:
  /// What an exchange needs of the peers in it.
  struct Peers {
    BufferId send_buffer = BufferId::workspace;
    /// For each of the sends that is direct, where it goes in its receiver's memory.
    std::vector<Address> places;
    std::vector<Address> clearances_to_await;
    std::vector<Address> stores_to_announce;
    std::vector<Address> stores_to_await;
  };

  void find_peers(const PlacedExchange& placed, const std::array<std::vector<Address>, 2>& workspaces);
  void deliver(std::size_t position, const Store& from, const Store& to, Stream stream) const;
  void clear_to_send(Stream stream, int through) const;
  /// The value of a flag that stands for this exchange of the present call.
  [[nodiscard]] std::uint32_t flag_for(std::size_t exchange) const {
    return epoch_ + graph_.exchanges[exchange].number;
  }

  Device device_;
  Driver& driver_;
  const Communicator& world_;
  Network& network_;
  const Graph& graph_;
  const Runner& runner_;
  Checkpoint checkpoint_;
  std::unique_ptr<MessageTransport> message_transport_;
  /// For each exchange.
  std::vector<Peers> peers_;
  std::vector<Address> clearances_to_send_;
  /// Flags count exchanges. This many were numbered before the present call.
  std::uint32_t epoch_ = 0;
};

}  // namespace weft
