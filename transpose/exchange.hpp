#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <vector>
#include <weftfft/types.hpp>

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

/// The elements that go from one rank to another. At both ends they lie dense, in a segment of a buffer.
struct Segment {
  /// The other rank.
  int peer = 0;
  /// In global coordinates; never empty.
  Box box{};
  ByteRange range{};
  /// The extent of the segment's slowest axis. Chunks are whole rows.
  Index rows = 1;
  /// The segment is written straight into place, and no message carries it.
  bool is_direct = false;
  /// Where it goes on in another buffer at one end or the other, in bytes from its start, and in order. No
  /// message crosses these. Zero is none.
  std::array<Bytes, 2> split_offsets{};

  [[nodiscard]] ByteRange chunk(int number, int chunks) const;
};

Bytes total_bytes(const std::vector<Segment>& segments);
/// Null if there is none for that peer.
const Segment* segment_of(const std::vector<Segment>& segments, int peer);

/// One rank's part in an exchange.
struct Exchange {
  int rank = 0;
  ProcessGroup group{};
  Bytes element_bytes = 4;
  /// These three are the same on all ranks. A call's exchanges are numbered from 1.
  int number = 0;
  int chunks = 1;
  bool needs_messages = false;
  /// In the process group's order.
  std::vector<Segment> sends{};
  std::vector<Segment> receives{};
  /// Some segments are direct, so peers write into the receive buffer.
  bool has_direct_segments = false;
  /// The task before the exchange stores the direct segments and this rank's own in their places. One buffer
  /// then holds all that arrives and, after it, the messages to send. Otherwise those segments are copied.
  bool stores = false;
  Bytes send_bytes = 0;
  Bytes receive_bytes = 0;

  [[nodiscard]] bool stores_into_peers() const { return has_direct_segments && stores; }
  [[nodiscard]] bool copies_to_peers() const { return has_direct_segments && !stores; }
  [[nodiscard]] Bytes receive_buffer_bytes() const;

  /// Where to start among `sends` or `receives`: after this rank, so that ranks do not all call on one at
  /// once.
  [[nodiscard]] std::size_t first_visit(const std::vector<Segment>& segments) const {
    return std::ranges::upper_bound(segments, rank, {}, &Segment::peer) - segments.begin();
  }

  /// Calls `visit(peer, range)` for one chunk of each message among `sends` or `receives`.
  template <class Visit>
  void for_each_message(const std::vector<Segment>& segments, int chunk, Visit&& visit) const {
    const std::size_t first = first_visit(segments);
    for (std::size_t i = 0; i < segments.size(); ++i) {
      const Segment& segment = segments[(first + i) % segments.size()];
      if (segment.is_direct || segment.peer == rank) continue;
      ByteRange rest = segment.chunk(chunk, chunks);
      for (const Bytes split_offset : segment.split_offsets) {
        const Bytes head = segment.range.offset + split_offset - rest.offset;
        if (head <= 0 || head >= rest.bytes) continue;
        visit(segment.peer, ByteRange{rest.offset, head});
        rest = {rest.offset + head, rest.bytes - head};
      }
      if (rest.bytes > 0) visit(segment.peer, rest);
    }
  }
};

struct ExchangeRequest {
  int rank = 0;
  ProcessGroup group{};
  /// Each rank's box before and after.
  std::function<Box(int rank)> before{};
  std::function<Box(int rank)> after{};
  Bytes element_bytes = 4;
  int chunks = 1;
  /// The slowest axis within a segment, by which chunks are cut; or -1 to cut them anywhere.
  int chunk_axis = -1;
  /// Without it, even the segments for peers are copied after the step that makes them.
  bool may_store = true;
};

/// Whether this process group, or any other row or column like it, spans two peer groups. Ranks with the same
/// `peer_group_of` entry can store into each other's memory.
bool spans_peer_groups(const ProcessGroup& group, const std::vector<int>& peer_group_of);

Exchange make_exchange(const ExchangeRequest& request, const std::vector<int>& peer_group_of);

/// The same as several smaller exchanges. `part` gives what a round carries of a segment's box, which may be
/// nothing.
std::vector<Exchange> in_rounds(const Exchange& exchange, Index rounds,
                                const std::function<Box(const Box& box, Index round)>& part);

std::vector<ProcessGroup> groups_with_messages(const std::vector<Exchange>& exchanges);

inline constexpr int kMostChunks = 16;

/// Enough chunks to overlap the steps of an exchange, and few enough that messages stay large.
int chunks_for(Bytes bytes_per_rank, int group_size, Bytes least_chunk);

}  // namespace weft
