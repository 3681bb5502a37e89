#include "transpose/exchange.hpp"

#include <algorithm>

#include "core/box.hpp"
#include "device/driver.hpp"

namespace weft {
namespace {

void lay_out_segments(Exchange& exchange) {
  for (Segment& segment : exchange.receives) {
    segment.range.offset = exchange.receive_bytes;
    exchange.receive_bytes += segment.range.bytes;
  }
  for (Segment& segment : exchange.sends) {
    if (exchange.stores && segment.peer == exchange.rank)
      segment.range.offset = segment_of(exchange.receives, exchange.rank)->range.offset;
    if (exchange.stores && (segment.is_direct || segment.peer == exchange.rank)) continue;
    segment.range.offset = (exchange.stores ? exchange.receive_bytes : 0) + exchange.send_bytes;
    exchange.send_bytes += segment.range.bytes;
  }
}

}  // namespace

Bytes total_bytes(const std::vector<Segment>& segments) {
  Bytes sum = 0;
  for (const Segment& segment : segments) sum += segment.range.bytes;
  return sum;
}

const Segment* segment_of(const std::vector<Segment>& segments, int peer) {
  const auto found = std::ranges::lower_bound(segments, peer, {}, &Segment::peer);
  return found != segments.end() && found->peer == peer ? &*found : nullptr;
}

Bytes Exchange::receive_buffer_bytes() const {
  return std::max(receive_bytes + (stores ? send_bytes : 0), has_direct_segments ? kLeastSharedBuffer : 0);
}

ByteRange Segment::chunk(int number, int chunks) const {
  const Partition partition{rows, chunks};
  const Bytes row_bytes = range.bytes / rows;
  return {range.offset + partition.start(number) * row_bytes, partition.size(number) * row_bytes};
}

bool spans_peer_groups(const ProcessGroup& group, const std::vector<int>& peer_group_of) {
  for (int rank = 0; rank < std::ssize(peer_group_of); ++rank) {
    const int first = rank - rank / group.step % group.size * group.step;
    if (peer_group_of[rank] != peer_group_of[first]) return true;
  }
  return false;
}

Exchange make_exchange(const ExchangeRequest& request, const std::vector<int>& peer_group_of) {
  Exchange exchange{.rank = request.rank,
                    .group = request.group,
                    .element_bytes = request.element_bytes,
                    .chunks = request.chunks,
                    .needs_messages = spans_peer_groups(request.group, peer_group_of)};
  const auto is_near = [&](int peer) { return peer_group_of[peer] == peer_group_of[request.rank]; };
  const Box held = request.before(request.rank);
  const Box wanted = request.after(request.rank);
  int near = 0;
  for (int member = 0; member < request.group.size; ++member) {
    const int peer = request.group.rank(member);
    const auto add = [&](std::vector<Segment>& segments, Box box) {
      const Index size = box.size();
      if (size == 0) return;
      const Index rows = request.chunk_axis < 0 ? size : box.shape[request.chunk_axis];
      segments.push_back({peer, std::move(box), {0, size * request.element_bytes}, rows});
    };
    add(exchange.sends, intersection(held, request.after(peer)));
    add(exchange.receives, intersection(request.before(peer), wanted));
    near += is_near(peer) ? 1 : 0;
  }
  exchange.has_direct_segments = near > 1;
  // Messages to far peers would enlarge the receive buffer, and beside them a copy to the near ones costs
  // little.
  exchange.stores = exchange.has_direct_segments && request.may_store && near == request.group.size;

  for (auto* segments : {&exchange.sends, &exchange.receives}) {
    for (Segment& segment : *segments)
      segment.is_direct = exchange.has_direct_segments && is_near(segment.peer);
  }
  lay_out_segments(exchange);
  return exchange;
}

std::vector<Exchange> in_rounds(const Exchange& exchange, Index rounds,
                                const std::function<Box(const Box& box, Index round)>& part) {
  std::vector<Exchange> all;
  for (Index round = 0; round < rounds; ++round) {
    Exchange& one =
        all.emplace_back(Exchange{.rank = exchange.rank,
                                  .group = exchange.group,
                                  .element_bytes = exchange.element_bytes,
                                  .chunks = static_cast<int>(std::max<Index>(1, exchange.chunks / rounds)),
                                  .needs_messages = exchange.needs_messages,
                                  .has_direct_segments = exchange.has_direct_segments,
                                  .stores = true});
    for (const auto side : {&Exchange::sends, &Exchange::receives}) {
      (one.*side).reserve((exchange.*side).size());
      for (const Segment& segment : exchange.*side) {
        Box box = part(segment.box, round);
        const Index size = box.size();
        if (size > 0)
          (one.*side).push_back(
              {segment.peer, std::move(box), {0, size * one.element_bytes}, size, segment.is_direct});
      }
    }
    lay_out_segments(one);
  }
  return all;
}

std::vector<ProcessGroup> groups_with_messages(const std::vector<Exchange>& exchanges) {
  std::vector<ProcessGroup> groups;
  for (const Exchange& exchange : exchanges) {
    if (exchange.needs_messages && std::ranges::find(groups, exchange.group) == groups.end())
      groups.push_back(exchange.group);
  }
  return groups;
}

int chunks_for(Bytes bytes_per_rank, int group_size, Bytes least_chunk) {
  // Past this many peers, it is the messages that would get too small.
  constexpr int kPeers = 16;
  const Bytes chunk = least_chunk * std::max(1, group_size / kPeers);
  return static_cast<int>(std::clamp<Bytes>(bytes_per_rank / chunk, 1, kMostChunks));
}

}  // namespace weft
