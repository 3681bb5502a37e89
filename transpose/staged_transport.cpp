#include <algorithm>
#include <array>
#include <vector>

#include "device/watch.hpp"
#include "transpose/agreement.hpp"
#include "transpose/message_transport.hpp"
#include "transpose/requests.hpp"

namespace weft {
namespace {

// While a chunk is sent, the next comes down into the other slot's outbox, and the last goes up from its
// inbox.
constexpr int kDepth = 2;

struct SlotSizes {
  int count = 0;
  Bytes outbox = 0;
  Bytes inbox = 0;
};

SlotSizes slot_sizes(std::span<const Exchange> exchanges) {
  SlotSizes sizes;
  for (const Exchange& exchange : exchanges) {
    // No chunk is larger than the first.
    const auto first_chunk = [&](const std::vector<Segment>& segments) {
      Bytes sum = 0;
      exchange.for_each_message(segments, 0, [&](int, ByteRange range) { sum += range.bytes; });
      return sum;
    };
    sizes = {std::max(sizes.count, std::min(kDepth, exchange.chunks)),
             std::max(sizes.outbox, first_chunk(exchange.sends)),
             std::max(sizes.inbox, first_chunk(exchange.receives))};
  }
  return sizes;
}

class StagedTransport final : public MessageTransport {
 public:
  StagedTransport(const Communicator& world, Driver& driver, const SlotSizes& sizes)
      : driver_(driver), down_(driver.make_side_stream()), up_(driver.make_side_stream()), requests_(world) {
    for (auto& event : filled_) event = driver.make_event(Timing::off);
    for (int i = 0; i < sizes.count; ++i) slots_.emplace_back(driver, sizes);
  }

  // After a fault, copies may be left that no call waits for.
  ~StagedTransport() override {
    for (const SideStream* side : {down_.get(), up_.get()}) {
      failure_of([&] {
        filled_.front()->record(side->stream());
        wait_quietly([&] { return filled_.front()->reached(); }, Pace::sleep);
      });
    }
  }

  void post(const ExchangeBuffers& buffers, int chunk) override { filled_.at(chunk)->record(buffers.stream); }

  void complete(const ExchangeBuffers& buffers, int chunk) override {
    const int chunks = buffers.exchange.chunks;
    if (chunk == 0) {
      // The pass may read from the receive buffer until its end.
      filled_.at(chunks - 1)->hold(up_->stream());
      // A copy from an overflow buffer on the host blocks until its turn, and would notice no fault. From
      // here on, that turn waits for no other rank.
      filled_.front()->wait();
      download(buffers, 0);
    }
    if (chunk + 1 < chunks) download(buffers, chunk + 1);
    send(buffers, chunk);
    upload(buffers, chunk);
    slot(chunk).uploaded->hold(buffers.stream);
  }

  bool stop_receiving() override { return requests_.stop(); }

 private:
  struct Slot {
    Slot(Driver& driver, const SlotSizes& sizes)
        : outbox(driver.allocate_pinned(sizes.outbox)),
          inbox(driver.allocate_pinned(sizes.inbox)),
          downloaded(driver.make_event(Timing::off)),
          uploaded(driver.make_event(Timing::off)) {}

    std::unique_ptr<Buffer> outbox;
    std::unique_ptr<Buffer> inbox;
    std::unique_ptr<Event> downloaded;
    std::unique_ptr<Event> uploaded;
  };

  Slot& slot(int chunk) { return slots_[chunk % slots_.size()]; }

  // In a slot, the chunk's messages lie one after another.
  template <class Visit>
  static void for_each_packed(const ExchangeBuffers& buffers, const std::vector<Segment>& segments, int chunk,
                              const Buffer& buffer, Visit&& visit) {
    std::byte* host = buffer.data();
    buffers.exchange.for_each_message(segments, chunk, [&](int peer, ByteRange range) {
      visit(peer, range, host);
      host += range.bytes;
    });
  }

  void download(const ExchangeBuffers& buffers, int chunk) {
    filled_.at(chunk)->hold(down_->stream());
    for_each_packed(buffers, buffers.exchange.sends, chunk, *slot(chunk).outbox,
                    [&](int, ByteRange range, std::byte* host) {
                      driver_.download(down_->stream(), host, buffers.outgoing(range), range.bytes);
                    });
    slot(chunk).downloaded->record(down_->stream());
  }

  void send(const ExchangeBuffers& buffers, int chunk) {
    Slot& mine = slot(chunk);
    mine.downloaded->wait();
    mine.uploaded->wait();
    for_each_packed(
        buffers, buffers.exchange.receives, chunk, *mine.inbox,
        [&](int peer, ByteRange range, std::byte* host) { requests_.receive(host, range.bytes, peer); });
    for_each_packed(
        buffers, buffers.exchange.sends, chunk, *mine.outbox,
        [&](int peer, ByteRange range, std::byte* host) { requests_.send(host, range.bytes, peer); });
    requests_.wait(buffers.patience);
  }

  void upload(const ExchangeBuffers& buffers, int chunk) {
    for_each_packed(buffers, buffers.exchange.receives, chunk, *slot(chunk).inbox,
                    [&](int, ByteRange range, std::byte* host) {
                      driver_.upload(up_->stream(), buffers.incoming(range), host, range.bytes);
                    });
    slot(chunk).uploaded->record(up_->stream());
  }

  Driver& driver_;
  std::unique_ptr<SideStream> down_;
  std::unique_ptr<SideStream> up_;
  std::array<std::unique_ptr<Event>, kMostChunks> filled_;
  std::vector<Slot> slots_;
  Requests requests_;
};

}  // namespace

Bytes staged_pinned_bytes(std::span<const Exchange> exchanges) {
  const SlotSizes sizes = slot_sizes(exchanges);
  return sizes.count * (sizes.outbox + sizes.inbox);
}

std::unique_ptr<MessageTransport> make_staged_transport(const Communicator& world, Driver& driver,
                                                        std::span<const Exchange> exchanges) {
  return together(world,
                  [&] { return std::make_unique<StagedTransport>(world, driver, slot_sizes(exchanges)); });
}

}  // namespace weft
