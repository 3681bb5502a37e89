#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "device/driver.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// The ranks of a node, once they have shown that they can store into each other's device memory.
/// Where they share by handles, a member must not destroy its PeerGroup before all have called unmap().
class PeerGroup {
 public:
  /// What a rank tells another through a flag in that one's memory.
  enum class Signal {
    /// I have finished reading the memory that you will store into.
    clear_to_send,
    /// My copy or store of a chunk between your memory and mine is over.
    done,
    /// The chunk that you will fetch from my memory is there.
    filled,
  };

  /// Collective over `node`. Sends a test pattern over every link. If any fails, it throws on all of the
  /// node. `copy` is box_copy_kernel() for f32, and `rank` this one's in the job.
  PeerGroup(const Communicator& node, int rank, Driver& driver, const Limits& limits, Kernel& copy,
            Sharing sharing);

  /// The device memory that each member keeps for flags.
  static Bytes flag_bytes(Index members);

  /// The job's ranks that are on it, in order.
  [[nodiscard]] const std::vector<int>& ranks() const { return ranks_; }
  [[nodiscard]] Sharing sharing() const { return sharing_; }
  /// A rank's position among those.
  [[nodiscard]] std::size_t member(int rank) const;

  /// Collective over the node. Maps the place that each rank passes, if any, and returns them all, in order.
  std::vector<Address> map_all(const Communicator& node, Address mine);
  void unmap() { mappings_.clear(); }

  /// Where this rank raises a signal for each of the peers, and where they raise it for this rank.
  [[nodiscard]] std::vector<Address> flags_at(std::span<const int> peers, Signal signal) const;
  [[nodiscard]] std::vector<Address> flags_from(std::span<const int> peers, Signal signal) const;

 private:
  [[nodiscard]] Address flag(std::size_t owner, std::size_t raiser, Signal signal) const;
  void send_pattern(const Limits& limits, Kernel& copy);
  void check_pattern();
  void finish_in_time();

  Driver& driver_;
  std::vector<int> ranks_;
  std::size_t me_;
  Sharing sharing_;
  std::unique_ptr<Buffer> own_flags_;
  std::vector<std::unique_ptr<Buffer>> mappings_;
  /// Each member's buffer of flags and test patterns.
  std::vector<Address> flag_buffers_;
};

}  // namespace weft
