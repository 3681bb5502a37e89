#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <functional>
#include <optional>
#include <vector>
#include <weftfft/types.hpp>

#include "core/interval.hpp"
#include "core/wire_format.hpp"
#include "device/box_piece.hpp"

// Who sends what to whom. Nothing here touches MPI or a device.
namespace weft {

/// The ranks that take part in an exchange together: a row or a column of the grid, or all.
struct ProcessGroup {
  int first = 0;
  int step = 1;
  int size = 1;

  [[nodiscard]] int rank(int member) const { return first + member * step; }
  [[nodiscard]] int member(int rank) const { return (rank - first) / step; }
  friend bool operator==(const ProcessGroup&, const ProcessGroup&) = default;
};

struct ByteRange {
  Bytes offset = 0;
  Bytes bytes = 0;
};

/// The elements that go from one rank to another. They lie in the same order at both ends.
struct Segment {
  /// The other rank.
  int peer = 0;
  /// In global coordinates; never empty.
  Box box{};
  /// Where it starts in its buffer, and all its bytes.
  ByteRange range{};
  /// The segment is written straight into place, and no message carries it.
  bool is_direct = false;
  /// Where the segments' rows alternate in the buffer, the bytes from one of its rows to the next. Else 0.
  Bytes pitch = 0;
  /// Where it goes on in another buffer at one end or the other, counted in its own bytes, and in order. No
  /// message crosses these. Zero is none.
  std::array<Bytes, 2> split_offsets{};
};

Bytes total_bytes(const std::vector<Segment>& segments);
/// Null if there is none for that peer.
const Segment* segment_of(const std::vector<Segment>& segments, int peer);

inline constexpr int kMostChunks = 16;

/// How an exchange is cut, so that it overlaps the passes around it. It is the same on all ranks.
///
/// The passes before advance along one axis, and the passes after along the same or another. The earlier of
/// the two is a segment's slowest, which counts its rows, and the later one counts its columns. Most chunks
/// are runs of whole rows. The passes that advance by columns need all rows, so `by_columns` chunks each take
/// some columns of the remaining rows. Those chunks come last for the receiver's sake, or first for the
/// sender's.
struct ChunkPlan {
  int count = 1;
  int by_columns = 0;
  std::optional<int> sender_axis{};
  std::optional<int> receiver_axis{};
  /// The buffers hold the first row of every segment, then the second, and so on. A chunk of rows then has
  /// about the same place in each buffer, and passes on other rows may use the rest of them.
  bool alternates_rows = false;

  [[nodiscard]] std::optional<int> row_axis() const;
  /// Only where some chunks are by columns.
  [[nodiscard]] int column_axis() const { return std::max(sender_axis.value(), receiver_axis.value()); }
  /// A chunk's part of a segment that has so many.
  [[nodiscard]] Interval rows(Index all, int chunk) const;
  [[nodiscard]] Interval columns(Index all, int chunk) const;
  /// One or the other, for a box of that shape.
  [[nodiscard]] Interval part(const Shape& shape, int axis, int chunk) const {
    return axis == row_axis() ? rows(shape[axis], chunk) : columns(shape[axis], chunk);
  }

  friend bool operator==(const ChunkPlan&, const ChunkPlan&) = default;
};

/// One rank's part in an exchange.
struct Exchange {
  int rank = 0;
  ProcessGroup group{};
  Element element = f32;
  /// These five are the same on all ranks. A call's exchanges are numbered from 1.
  WireFormat wire{};
  int number = 0;
  ChunkPlan chunks{};
  bool needs_messages = false;
  /// Its messages have a link of their own, beside those of a transpose between nodes. The same on all ranks.
  bool stays_within_nodes = false;
  /// Under NCCL, each of these chunks travels with one more chunk of the next exchange. The same on all
  /// ranks.
  std::bitset<kMostChunks> paired_chunks{};
  /// It starts while the exchange before it is still under way, as a round may.
  bool follows_at_once = false;
  /// In the process group's order.
  std::vector<Segment> sends{};
  std::vector<Segment> receives{};
  /// Some segments are direct, so peers reach into the receive buffer or the send buffer.
  bool has_direct_segments = false;
  /// The task before the exchange stores the direct segments and this rank's own in their places. One buffer
  /// then holds all that arrives and, after it, the messages to send. Otherwise those segments are copied.
  bool stores = false;
  /// Peers copy their segments out of the send buffer, and none writes into the receive buffer.
  bool is_fetched = false;
  Bytes send_bytes = 0;
  Bytes receive_bytes = 0;

  [[nodiscard]] Bytes slot_bytes() const { return wire.slot_bytes(element); }
  [[nodiscard]] bool stores_into_peers() const { return has_direct_segments && stores; }
  [[nodiscard]] bool copies_between_peers() const { return has_direct_segments && !stores; }
  [[nodiscard]] bool copies_to_peers() const { return copies_between_peers() && !is_fetched; }
  [[nodiscard]] bool is_message(const Segment& segment) const {
    return !segment.is_direct && segment.peer != rank;
  }
  [[nodiscard]] Bytes receive_buffer_bytes() const;
  /// Of the buffer that peers map.
  [[nodiscard]] Bytes shared_buffer_bytes() const;

  /// Where a chunk of a segment lies, from the segment's start, if its rows have that pitch. With 0 they
  /// follow each other.
  [[nodiscard]] Runs runs_of(const Segment& segment, int chunk, Bytes pitch) const;

  /// Where to start among `sends` or `receives`: after this rank, so that ranks do not all call on one at
  /// once.
  [[nodiscard]] std::size_t first_visit(const std::vector<Segment>& segments) const {
    return std::ranges::upper_bound(segments, rank, {}, &Segment::peer) - segments.begin();
  }

  /// Calls `visit(segment, runs)` for one chunk of each of `sends` or `receives` that messages carry. The
  /// runs count from the buffer's start.
  template <class Visit>
  void for_each_chunk(const std::vector<Segment>& segments, int chunk, const Visit& visit) const {
    const std::size_t first = first_visit(segments);
    for (std::size_t i = 0; i < segments.size(); ++i) {
      const Segment& segment = segments[(first + i) % segments.size()];
      if (!is_message(segment)) continue;
      const Runs runs = runs_of(segment, chunk, segment.pitch) + segment.range.offset;
      if (runs.total() > 0) visit(segment, runs);
    }
  }

  /// The same as messages `visit(peer, range)`, each of which lies in one piece at both ends.
  template <class Visit>
  void for_each_message(const std::vector<Segment>& segments, int chunk, const Visit& visit) const {
    for_each_chunk(segments, chunk, [&](const Segment& segment, const Runs& runs) {
      const Runs own = runs_of(segment, chunk, 0);
      for (Index run = 0; run < runs.count; ++run) {
        const Bytes start = runs.offset + run * runs.pitch;
        Bytes done = 0;
        for (const Bytes split_offset : segment.split_offsets) {
          const Bytes head = split_offset - (own.offset + run * own.pitch);
          if (head <= done || head >= runs.bytes) continue;
          visit(segment.peer, ByteRange{start + done, head - done});
          done = head;
        }
        visit(segment.peer, ByteRange{start + done, runs.bytes - done});
      }
    });
  }
};

struct ExchangeRequest {
  int rank = 0;
  ProcessGroup group{};
  /// Each rank's box before and after.
  std::function<Box(int rank)> before{};
  std::function<Box(int rank)> after{};
  Element element = f32;
  WireFormat wire{};
  ChunkPlan chunks{};
  /// Without it, even the segments for peers are copied after the step that makes them.
  bool may_store = true;
  /// Copies between peers are made by their receivers.
  bool prefers_fetching = false;
  /// In place of the boxes: what goes from one rank to another.
  std::function<Box(int sender, int receiver)> segment{};
};

/// Whether this process group, or any other row or column like it, spans two peer groups. Ranks with the same
/// `peer_group_of` entry can store into each other's memory.
bool spans_peer_groups(const ProcessGroup& group, const std::vector<int>& peer_group_of);

Exchange make_exchange(const ExchangeRequest& request, const std::vector<int>& peer_group_of);

/// The same as several smaller exchanges. `part` gives what a round carries of a segment's box, which may be
/// nothing.
std::vector<Exchange> in_rounds(const Exchange& exchange, Index rounds,
                                const std::function<Box(const Box& box, Index round)>& part);

/// Enough chunks to overlap the steps of an exchange, and few enough that messages stay large.
int chunks_for(Bytes bytes_per_rank, int group_size, Bytes least_chunk);

}  // namespace weft
