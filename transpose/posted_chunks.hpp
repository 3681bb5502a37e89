#pragma once

#include <array>
#include <memory>

#include "transpose/message_transport.hpp"

namespace weft {

/// Two exchanges can be under way at once, as two rounds are.
inline constexpr Index kMostPosted = Index{2} * kMostChunks;

/// One event for each chunk that can be under way. Chunks are numbered across exchanges and calls.
class ChunkEvents {
 public:
  explicit ChunkEvents(Driver& driver) {
    for (auto& event : events_) event = driver.make_event(Timing::off);
  }

  Event& operator[](Index number) const { return *events_.at(number % kMostPosted); }

 private:
  std::array<std::unique_ptr<Event>, kMostPosted> events_;
};

/// The chunks that a transport has been given, for one that the host drives.
class PostedChunks {
 public:
  struct Chunk {
    ExchangeBuffers buffers;
    int number;
  };

  explicit PostedChunks(Driver& driver) : filled_(driver) {}

  void add(const ExchangeBuffers& buffers, int chunk) {
    filled_[count_].record(buffers.stream);
    chunks_.at(count_++ % kMostPosted).emplace(Chunk{buffers, chunk});
  }

  [[nodiscard]] Index count() const { return count_; }
  /// Whether the chunk has been added, and its stream has come that far.
  [[nodiscard]] bool is_filled(Index number) const { return number < count_ && filled_[number].reached(); }
  const Chunk& operator[](Index number) const { return chunks_.at(number % kMostPosted).value(); }

 private:
  ChunkEvents filled_;
  std::array<std::optional<Chunk>, kMostPosted> chunks_;
  Index count_ = 0;
};

}  // namespace weft
