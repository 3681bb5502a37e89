#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "graph/executor.hpp"
#include "transpose/network.hpp"

namespace weft {

/// Carries out a graph's exchanges: by flags and copies among peers, and by messages to all other ranks. Its
/// arguments must outlive it.
class Links final : public TransportBackend {
 public:
  Links(const Device& device, Network& network, const Graph& graph, const Runner& runner,
        MessageTransport* message_transport);

  Links(const Links&) = delete;
  Links& operator=(const Links&) = delete;
  /// Waits for release_flags() and for the copies, whose memory may be freed next.
  ~Links() override;

  /// Collective, on the node. Maps the peers' workspace.
  void map_peers();

  [[nodiscard]] std::vector<Bytes> places(std::size_t exchange) const override;
  void run(const Task& task, const Store& from, const Store& to, Stream stream, bool is_early) override;
  void end_call(Stream stream) override;

  /// For the fault monitor, from any thread. The first three are the message transport's.
  void check_network() const;
  [[nodiscard]] bool stop_receiving() const;
  [[nodiscard]] bool abort_messages() const;
  /// Raises the flags that this rank's streams wait for. Peers may lower them again, so it must be repeated.
  void release_flags() noexcept;
  /// Whether the stream for copies waits for a flag. After a call that failed part-way, the caller's stream
  /// does not wait for that one.
  [[nodiscard]] bool awaits_peers() const noexcept;

 private:
  /// Of one signal.
  struct Flags {
    std::vector<Address> to_raise;
    std::vector<Address> to_await;
  };

  /// What an exchange needs of the peers in it.
  struct Peers {
    BufferId send_buffer = BufferId::workspace;
    /// For each of the sends that is direct, where it goes in its receiver's memory, and its pitch there. If
    /// the exchange is fetched, the same for the receives.
    std::vector<Pitched> places;
    std::vector<Address> clearances_to_await;
    Flags done;
    Flags filled;
  };

  void find_peers(const PlacedExchange& placed, const std::array<std::vector<Address>, 2>& workspaces);
  void copy_chunk(const Send& send, const Store& from, const Store& to, Stream stream) const;
  void start(const Send& send, const Store& from, const Store& to, Stream stream, bool is_early);
  void finish(const Receive& receive, const Store& from, const Store& to, Stream stream);
  void clear_to_send(Stream stream, int through) const;
  void keep_pace(Stream stream);
  /// The value of a flag that stands for so many exchanges of the present call, and chunks of the next.
  [[nodiscard]] std::uint32_t flag_after(int exchanges, int chunks = 0) const {
    return (epoch_ + exchanges) * kMostChunks + chunks;
  }

  Device device_;
  Driver& driver_;
  Network& network_;
  const Graph& graph_;
  const Runner& runner_;
  /// Null when the job sends no messages.
  MessageTransport* message_transport_;
  /// For each exchange.
  std::vector<Peers> peers_;
  std::vector<Address> clearances_to_send_;
  /// Flags count chunks, as if each exchange had the most. This many exchanges were numbered before the
  /// present call.
  std::atomic<std::uint32_t> epoch_ = 0;

  /// For the segments that are copied, which runs beside the passes. Null if there are none.
  std::unique_ptr<SideStream> copy_stream_;
  std::unique_ptr<Event> filled_;
  /// Follows the copy stream's last wait for a peer.
  std::unique_ptr<Event> fetching_;
  /// For each exchange that copies, an event for each chunk.
  std::vector<std::vector<std::unique_ptr<Event>>> copied_;
  /// For release_flags().
  std::vector<Address> awaited_flags_;
  std::unique_ptr<SideStream> release_stream_;
  std::unique_ptr<Event> released_;
  /// For keep_pace().
  std::vector<std::unique_ptr<Event>> milestones_;
  std::size_t tasks_run_ = 0;
};

}  // namespace weft
