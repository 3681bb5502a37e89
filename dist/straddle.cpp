#include "dist/straddle.hpp"

#include <algorithm>

namespace weft {
namespace {

ByteRange head_of(ByteRange range, Bytes room, Bytes element_bytes) {
  const Bytes seam = room / element_bytes * element_bytes;
  const bool straddles = range.offset < seam && range.offset + range.bytes > room;
  return {range.offset, straddles ? seam - range.offset : 0};
}

}  // namespace

ByteRange straddling_head(const Exchange& exchange, const std::vector<Segment>& segments, int chunk,
                          Bytes room) {
  ByteRange found;
  exchange.for_each_message(segments, chunk, [&](int, ByteRange range) {
    if (const ByteRange head = head_of(range, room, exchange.element_bytes); head.bytes > 0) found = head;
  });
  return found;
}

Bytes longest_head(const Exchange& exchange, const std::vector<Segment>& segments, Bytes room) {
  if (!exchange.needs_courier) return 0;
  Bytes longest = 0;
  for (const Segment& segment : segments) {
    for (int chunk = 0; chunk < exchange.chunks; ++chunk)
      longest = std::max(longest,
                         head_of(segment.chunk(chunk, exchange.chunks), room, exchange.element_bytes).bytes);
  }
  return longest;
}

void copy_between(Driver& driver, Stream stream, const Store& to, const Store& from, Bytes bytes,
                  Bytes element_bytes) {
  for (Bytes done = 0; done < bytes;) {
    Bytes run = bytes - done;
    for (const Bytes left : {to.room - done, from.room - done}) {
      if (left >= element_bytes) run = std::min(run, left / element_bytes * element_bytes);
    }
    driver.copy(stream, to.place_of(done, run), from.place_of(done, run), run);
    done += run;
  }
}

}  // namespace weft
