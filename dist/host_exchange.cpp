#include "dist/host_exchange.hpp"

#include <cstring>

namespace weft {
namespace {

// Calls `copy(in the array, in the segment, bytes)` for each run.
template <class Copy>
void for_each_run(const Store& array, const Holder& holder, const Segment& segment, std::byte* data,
                  Bytes element_bytes, const Copy& copy) {
  for_each_rows(array, {holder, {segment.box}}, element_bytes,
                [&](std::byte* host, Bytes place, const Rows& rows) {
                  for (Index row = 0; row < rows.count; ++row)
                    copy(host + row * rows.host_pitch, data + place + row * rows.device_pitch, rows.bytes);
                });
}

}  // namespace

HostExchange::HostExchange(const Communicator& world, const Schedule& schedule)
    : schedule_(schedule), buffer_(schedule.host_exchange_bytes), requests_(world) {}

void HostExchange::run(const ExchangeInRounds::Round& round, const Store& from, const Store& to) {
  const Exchange& exchange = schedule_.exchanges[round.transpose.exchange];
  const auto inbox = [&](const Segment& segment) { return buffer_.data() + segment.range.offset; };
  const auto outbox = [&](const Segment& segment) {
    return segment.peer == exchange.rank ? inbox(*segment_of(exchange.receives, exchange.rank))
                                         : inbox(segment) + exchange.receive_bytes;
  };
  for (const Segment& segment : exchange.receives) {
    if (segment.peer != exchange.rank) requests_.receive(inbox(segment), segment.range.bytes, segment.peer);
  }
  const Pack& pack = std::get<Pack>(round.transpose.producer);
  for (std::size_t i = 0; i < exchange.sends.size(); ++i) {
    const Segment& segment = exchange.sends[i];
    for_each_run(
        from, pack.holders[i], segment, outbox(segment), exchange.element_bytes,
        [](const std::byte* array, std::byte* packed, Bytes bytes) { std::memcpy(packed, array, bytes); });
    if (segment.peer != exchange.rank) requests_.send(outbox(segment), segment.range.bytes, segment.peer);
  }
  requests_.wait();
  for (std::size_t i = 0; i < exchange.receives.size(); ++i) {
    const Segment& segment = exchange.receives[i];
    for_each_run(
        to, round.unpack.holders[i], segment, inbox(segment), exchange.element_bytes,
        [](std::byte* array, const std::byte* packed, Bytes bytes) { std::memcpy(array, packed, bytes); });
  }
}

}  // namespace weft
