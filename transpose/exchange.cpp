#include "transpose/exchange.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "device/driver.hpp"

namespace weft {
namespace {

Bytes bytes_for(const Exchange& exchange, const Box& box) {
  return (exchange.wire ? product(exchange.wire.slots_for(box.shape)) : box.size()) * exchange.slot_bytes();
}

// Returns their bytes.
Bytes lay_out_rows_in_turn(std::vector<Segment>& segments, int axis) {
  Bytes pitch = 0;
  for (Segment& segment : segments) {
    segment.range.offset = pitch;
    pitch += segment.range.bytes / segment.box.shape[axis];
  }
  for (Segment& segment : segments) segment.pitch = pitch;
  return total_bytes(segments);
}

void lay_out_segments(Exchange& exchange) {
  if (exchange.chunks.alternates_rows) {
    exchange.receive_bytes = lay_out_rows_in_turn(exchange.receives, exchange.chunks.row_axis().value());
    exchange.send_bytes = lay_out_rows_in_turn(exchange.sends, exchange.chunks.row_axis().value());
    return;
  }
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

Interval part_of(const Partition& partition, Index part) {
  return {partition.start(part), partition.size(part)};
}

bool starts_by_columns(const ChunkPlan& chunks) {
  return chunks.by_columns > 0 && chunks.sender_axis == chunks.column_axis();
}

// The chunk's number, if the first chunk of whole rows is 0.
int among_whole_rows(const ChunkPlan& chunks, int chunk) {
  return starts_by_columns(chunks) ? chunk - chunks.by_columns : chunk;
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

Bytes Exchange::shared_buffer_bytes() const {
  return is_fetched ? std::max(send_bytes, kLeastSharedBuffer) : receive_buffer_bytes();
}

std::optional<int> ChunkPlan::row_axis() const {
  if (sender_axis && receiver_axis) return std::min(sender_axis, receiver_axis);
  return sender_axis ? sender_axis : receiver_axis;
}

// The rows that go by columns are the same part of all rows as their chunks are of all chunks, so the chunks
// are near equal.
Interval ChunkPlan::rows(Index all, int chunk) const {
  const Index rest = all * by_columns / count;
  const int by_rows = count - by_columns;
  const int number = among_whole_rows(*this, chunk);
  const bool is_rest_first = starts_by_columns(*this);
  if (number < 0 || number >= by_rows) return {is_rest_first ? 0 : all - rest, rest};
  const Interval part = part_of({all - rest, by_rows}, number);
  return {part.first + (is_rest_first ? rest : 0), part.count};
}

Interval ChunkPlan::columns(Index all, int chunk) const {
  const int by_rows = count - by_columns;
  const int number = among_whole_rows(*this, chunk);
  if (number >= 0 && number < by_rows) return {0, all};
  return part_of({all, by_columns}, number < 0 ? chunk : chunk - by_rows);
}

Runs Exchange::runs_of(const Segment& segment, int chunk, Bytes pitch) const {
  const std::optional<int> row_axis = chunks.row_axis();
  if (!row_axis) {
    const Interval slots = chunks.rows(segment.range.bytes / slot_bytes(), chunk);
    return {slots.first * slot_bytes(), slots.count * slot_bytes()};
  }
  // A group's exponent goes with the first chunk that has any of its values.
  const auto in_slots = [&](int axis, Interval values) {
    if (!wire.runs_along(axis)) return values;
    return Interval{slots_for_values(values.first),
                    slots_for_values(values.end()) - slots_for_values(values.first)};
  };
  const auto slots_along = [&](int axis) { return in_slots(axis, {0, segment.box.shape[axis]}).count; };
  const auto part_along = [&](int axis) {
    return in_slots(axis, chunks.part(segment.box.shape, axis, chunk));
  };
  const Bytes row_bytes = segment.range.bytes / slots_along(*row_axis);
  const Interval rows = part_along(*row_axis);
  Interval in_row{0, row_bytes};
  if (chunks.by_columns > 0) {
    const Bytes column_bytes = row_bytes / slots_along(chunks.column_axis());
    const Interval columns = part_along(chunks.column_axis());
    in_row = {columns.first * column_bytes, columns.count * column_bytes};
  }
  if (!chunks.alternates_rows && in_row.count == row_bytes)
    return {rows.first * row_bytes, rows.count * row_bytes};
  if (pitch == 0) pitch = row_bytes;
  return {rows.first * pitch + in_row.first, in_row.count, rows.count, pitch};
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
                    .element = request.element,
                    .wire = request.wire,
                    .chunks = request.chunks,
                    .needs_messages = spans_peer_groups(request.group, peer_group_of)};
  const auto is_near = [&](int peer) { return peer_group_of[peer] == peer_group_of[request.rank]; };
  const Box held = request.segment ? Box() : request.before(request.rank);
  const Box wanted = request.segment ? Box() : request.after(request.rank);
  int near = 0;
  for (int member = 0; member < request.group.size; ++member) {
    const int peer = request.group.rank(member);
    const auto add = [&](std::vector<Segment>& segments, Box box) {
      if (box.size() == 0) return;
      const Bytes bytes = bytes_for(exchange, box);
      segments.push_back({peer, std::move(box), {0, bytes}});
    };
    add(exchange.sends,
        request.segment ? request.segment(request.rank, peer) : intersection(held, request.after(peer)));
    add(exchange.receives,
        request.segment ? request.segment(peer, request.rank) : intersection(request.before(peer), wanted));
    near += is_near(peer) ? 1 : 0;
  }
  exchange.has_direct_segments = near > 1;
  // Messages to far peers would enlarge the receive buffer, and beside them a copy to the near ones costs
  // little.
  exchange.stores = exchange.has_direct_segments && request.may_store && near == request.group.size;
  exchange.is_fetched = exchange.copies_between_peers() && request.prefers_fetching;

  for (auto* segments : {&exchange.sends, &exchange.receives}) {
    for (Segment& segment : *segments)
      segment.is_direct = exchange.has_direct_segments && is_near(segment.peer);
  }
  lay_out_segments(exchange);
  return exchange;
}

std::vector<Exchange> in_rounds(const Exchange& exchange, Index rounds,
                                const std::function<Box(const Box& box, Index round)>& part) {
  const Index chunks = exchange.needs_messages ? std::max<Index>(1, exchange.chunks.count / rounds) : 1;
  std::vector<Exchange> all;
  for (Index round = 0; round < rounds; ++round) {
    Exchange& one = all.emplace_back(Exchange{.rank = exchange.rank,
                                              .group = exchange.group,
                                              .element = exchange.element,
                                              .wire = exchange.wire,
                                              .chunks = {static_cast<int>(chunks)},
                                              .needs_messages = exchange.needs_messages,
                                              .has_direct_segments = exchange.has_direct_segments,
                                              .stores = true});
    for (const auto side : {&Exchange::sends, &Exchange::receives}) {
      (one.*side).reserve((exchange.*side).size());
      for (const Segment& segment : exchange.*side) {
        Box box = part(segment.box, round);
        if (box.size() == 0) continue;
        const Bytes bytes = bytes_for(one, box);
        (one.*side).push_back({segment.peer, std::move(box), {0, bytes}, segment.is_direct});
      }
    }
    lay_out_segments(one);
  }
  return all;
}

int chunks_for(Bytes bytes_per_rank, int group_size, Bytes least_chunk) {
  // Past this many peers, it is the messages that would get too small.
  constexpr int kPeers = 16;
  const Bytes chunk = least_chunk * std::max(1, group_size / kPeers);
  return static_cast<int>(std::clamp<Bytes>(bytes_per_rank / chunk, 1, kMostChunks));
}

}  // namespace weft
