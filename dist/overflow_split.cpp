#include "dist/overflow_split.hpp"

#include <algorithm>

namespace weft {
namespace {

// Where one of a rank's segments leaves the target array.
struct SplitOffset {
  int peer = -1;
  bool is_sent = false;
  Bytes offset = 0;
};

SplitOffset split_offset_in(const Exchange& exchange, const PlacedExchange& placed,
                            const Overflow& overflow) {
  const bool is_sent = placed.send == BufferId::target;
  if (overflow.bytes == 0 || (!is_sent && placed.receive != BufferId::target)) return {};
  const Bytes end = overflow.room / exchange.slot_bytes() * exchange.slot_bytes();
  for (const Segment& segment : is_sent ? exchange.sends : exchange.receives) {
    const Index rows = segment.pitch > 0 ? segment.box.shape[exchange.chunks.row_axis().value()] : 1;
    const Index row = segment.pitch > 0 ? end / segment.pitch : 0;
    const Bytes row_bytes = segment.range.bytes / rows;
    const Bytes offset = end - row * segment.pitch - segment.range.offset;
    if (row < rows && offset > 0 && offset < row_bytes)
      return {segment.peer, is_sent, row * row_bytes + offset};
  }
  return {};
}

void cut_messages(Exchange& exchange, const std::vector<SplitOffset>& split_offsets) {
  const auto between = [&](int rank, int peer, bool is_sent) {
    const SplitOffset& split_offset = split_offsets[rank];
    return split_offset.peer == peer && split_offset.is_sent == is_sent ? split_offset.offset : 0;
  };
  for (const bool is_sent : {true, false}) {
    for (Segment& segment : is_sent ? exchange.sends : exchange.receives) {
      segment.split_offsets = {between(exchange.rank, segment.peer, is_sent),
                               between(segment.peer, exchange.rank, !is_sent)};
      std::ranges::sort(segment.split_offsets);
    }
  }
}

}  // namespace

void cut_messages_at_splits(const Communicator& world, Graph& graph) {
  if (graph.mode != Mode::fast) return;
  for (const Direction direction : kDirections) {
    const Overflow& overflow = graph.resources.overflows.at(index_of(direction));
    for (const PlacedExchange& placed : exchanges_of(graph.call(direction))) {
      Exchange& exchange = graph.exchanges[placed.exchange];
      if (exchange.needs_messages)
        cut_messages(exchange, world.gather(split_offset_in(exchange, placed, overflow)));
    }
  }
}

void copy_between(Driver& driver, Stream stream, const Store& to, const Runs& to_runs, const Store& from,
                  const Runs& from_runs, Bytes element_bytes) {
  for_each_part(from, from_runs, element_bytes, [&](Address source, Interval runs, Interval within) {
    for_each_part(to, to_runs.part(runs, within), element_bytes,
                  [&](Address target, Interval some, Interval bytes) {
                    driver.copy_rows(stream, {target, to_runs.pitch},
                                     {source + (some.first * from_runs.pitch + bytes.first), from_runs.pitch},
                                     some.count, bytes.count);
                  });
  });
}

}  // namespace weft
