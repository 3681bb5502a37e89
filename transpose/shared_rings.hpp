#pragma once

#include <map>
#include <memory>
#include <vector>

#include "device/driver.hpp"
#include "transpose/file_passing.hpp"

namespace weft {

/// Pinned memory that the ranks of a node share. One device copies a chunk into it and another copies it out,
/// so no CPU touches the data. Each sender owns a ring of slots for each of its receivers.
///
/// Chunks are numbered alike on all ranks, across exchanges and calls. Two counters of each rank say how many
/// it has written and how many it has read.
class SharedRings {
 public:
  /// The bytes of a slot, for each rank of the job that this one sends to.
  using SlotBytes = std::map<int, Bytes>;

  /// Collective over `node`, and throws on all of it. The rings get as many slots as fit into `bytes`.
  SharedRings(const Communicator& node, int rank, Driver& driver, const SlotBytes& slots, Bytes bytes);

  [[nodiscard]] bool reach(int peer) const { return members_.contains(peer); }

  [[nodiscard]] bool can_write(int peer, Index chunk) const;
  [[nodiscard]] std::byte* slot_to(int peer, Index chunk) const;
  void mark_written(Index chunks);

  [[nodiscard]] bool can_read(int peer, Index chunk) const;
  [[nodiscard]] std::byte* slot_from(int peer, Index chunk) const;
  void mark_read(Index chunks);

 private:
  struct Ring {
    Bytes offset = 0;
    Bytes slot_bytes = 0;
    Index slots = 1;

    [[nodiscard]] Bytes place_of(Index chunk) const { return offset + chunk % slots * slot_bytes; }
  };
  struct Unmap {
    Bytes bytes;
    void operator()(std::byte* memory) const;
  };
  struct Member {
    Ring outgoing;
    Ring incoming;
    /// Its counters, and then its rings.
    std::unique_ptr<std::byte, Unmap> memory;
    std::unique_ptr<Buffer> pin;

    void map(Driver& driver, const Descriptor& file, Bytes pinned_offset, Bytes pinned_bytes);
  };

  int rank_;
  /// By their ranks in the job. This rank is one of them.
  std::map<int, Member> members_;
};

}  // namespace weft
