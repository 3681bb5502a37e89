#include "dist/straddle.hpp"

#include <algorithm>

namespace weft {
namespace {

// Where one of a rank's segments leaves the target array.
struct Seam {
  int peer = -1;
  bool is_sent = false;
  Bytes offset = 0;
};

Seam seam_in(const Exchange& exchange, const Transpose& transpose, const Spill& spill) {
  const bool is_sent = transpose.send == Home::target;
  if (spill.bytes == 0 || (!is_sent && transpose.receive != Home::target)) return {};
  const Bytes end = spill.room / exchange.element_bytes * exchange.element_bytes;
  for (const Segment& segment : is_sent ? exchange.sends : exchange.receives) {
    const Bytes offset = end - segment.range.offset;
    if (offset > 0 && offset < segment.range.bytes) return {segment.peer, is_sent, offset};
  }
  return {};
}

void cut_messages(Exchange& exchange, const std::vector<Seam>& seams) {
  const auto between = [&](int rank, int peer, bool is_sent) {
    const Seam& seam = seams[rank];
    return seam.peer == peer && seam.is_sent == is_sent ? seam.offset : 0;
  };
  for (const bool is_sent : {true, false}) {
    for (Segment& segment : is_sent ? exchange.sends : exchange.receives) {
      segment.seams = {between(exchange.rank, segment.peer, is_sent),
                       between(segment.peer, exchange.rank, !is_sent)};
      std::ranges::sort(segment.seams);
    }
  }
}

}  // namespace

void cut_messages_at_seams(const Communicator& world, Schedule& schedule) {
  if (schedule.mode != Mode::fast) return;
  for (const Direction direction : kDirections) {
    const std::size_t way = index_of(direction);
    for_each_step<Transpose>(std::span(schedule.steps).subspan(way, 1), [&](const Transpose& transpose) {
      Exchange& exchange = schedule.exchanges[transpose.exchange];
      if (exchange.needs_courier)
        cut_messages(exchange, world.gather(seam_in(exchange, transpose, schedule.inventory.spills.at(way))));
    });
  }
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
