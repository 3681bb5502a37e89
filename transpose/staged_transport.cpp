#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "core/fail.hpp"
#include "device/watch.hpp"
#include "transpose/agreement.hpp"
#include "transpose/log.hpp"
#include "transpose/message_transport.hpp"
#include "transpose/requests.hpp"
#include "transpose/shared_rings.hpp"

namespace weft {
namespace {

// While one chunk is under way, the next comes down into the other slot's outbox, and the last goes up from
// its inbox.
constexpr int kDepth = 2;

// The pinned memory that a rank's exchanges need. No chunk is larger than the first.
struct StagingSizes {
  /// `uses_ring` says which ranks get no messages.
  template <class UsesRing>
  StagingSizes(std::span<const Exchange> exchanges, const UsesRing& uses_ring) {
    for (const Exchange& exchange : exchanges) {
      Bytes sent = 0;
      Bytes received = 0;
      SharedRings::SlotBytes shared;
      exchange.for_each_message(exchange.sends, 0, [&](int peer, ByteRange range) {
        (uses_ring(peer) ? shared[peer] : sent) += range.bytes;
      });
      exchange.for_each_message(exchange.receives, 0, [&](int peer, ByteRange range) {
        received += uses_ring(peer) ? 0 : range.bytes;
      });
      slots = std::max(slots, std::min(kDepth, exchange.chunks));
      outbox = std::max(outbox, sent);
      inbox = std::max(inbox, received);
      for (const auto& [peer, bytes] : shared) rings[peer] = std::max(rings[peer], bytes);
    }
  }

  [[nodiscard]] Bytes message_bytes() const { return slots * (outbox + inbox); }
  [[nodiscard]] Bytes bytes() const {
    Bytes sum = message_bytes();
    for (const auto& [peer, bytes] : rings) sum += slots * bytes;
    return sum;
  }

  int slots = 1;
  Bytes outbox = 0;
  Bytes inbox = 0;
  SharedRings::SlotBytes rings;
};

StagingSizes sizes_with_rings(std::span<const Exchange> exchanges, std::span<const int> node_of, int rank) {
  return {exchanges, [&](int peer) { return node_of[peer] == node_of[rank]; }};
}

StagingSizes sizes_without_rings(std::span<const Exchange> exchanges) {
  return {exchanges, [](int) { return false; }};
}

// Each chunk goes through four steps: down from the device, to the other ranks, up to their devices, and out
// of its slots. The host moves every chunk on as soon as it can, so the bus and the network work at once.
class StagedTransport final : public MessageTransport {
 public:
  StagedTransport(const Communicator& world, Driver& driver, const StagingSizes& sizes,
                  std::unique_ptr<SharedRings> rings)
      : driver_(driver),
        down_(driver.make_side_stream()),
        up_(driver.make_side_stream()),
        rings_(std::move(rings)) {
    for (auto* events : {&filled_, &downloaded_, &uploaded_}) {
      for (auto& event : *events) event = driver.make_event(Timing::off);
    }
    for (int i = 0; i < sizes.slots; ++i) slots_.emplace_back(world, driver, sizes);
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
    // The pass may read from the receive buffer until its end.
    if (chunk == 0) filled_.at(chunks - 1)->hold(up_->stream());
    // Only the host can tell other ranks that their slots are free, so it sees the last chunk through.
    const bool is_last = chunk + 1 == chunks;
    const auto is_done = [&] {
      advance(buffers);
      return is_last ? done_.sent == chunks && done_.uploaded == chunks : begun_.uploads > chunk;
    };
    if (!wait_until(is_done, driver_.info().is_gpu ? Pace::spin : Pace::sleep, buffers.patience))
      fail<CommunicationError>("MPI's messages did not arrive within {:g} s.", buffers.patience);
    uploaded_.at(chunk)->hold(buffers.stream);
    if (!is_last) return;
    earlier_chunks_ += chunks;
    begun_ = {};
    done_ = {};
  }

  bool stop_receiving() override {
    return std::ranges::count_if(slots_, [](Slot& slot) { return !slot.requests.stop(); }) == 0;
  }

 private:
  /// For the ranks that no ring reaches. The messages of a chunk lie one after another.
  struct Slot {
    Slot(const Communicator& world, Driver& driver, const StagingSizes& sizes)
        : outbox(driver.allocate_pinned(sizes.outbox)),
          inbox(driver.allocate_pinned(sizes.inbox)),
          requests(world) {}

    std::unique_ptr<Buffer> outbox;
    std::unique_ptr<Buffer> inbox;
    Requests requests;
  };
  enum class Way { out, in };

  Slot& slot(int chunk) { return slots_[chunk % slots_.size()]; }
  [[nodiscard]] bool uses_ring(int peer) const { return rings_ && rings_->reach(peer); }

  // Calls `visit(peer, range, host)` with the place of each message of a chunk in the host's memory.
  template <class Visit>
  void for_each_staged(const Exchange& exchange, Way way, int chunk, Visit&& visit) {
    std::byte* in_slot = (way == Way::out ? slot(chunk).outbox : slot(chunk).inbox)->data();
    std::byte* in_ring = nullptr;
    int last_peer = -1;
    exchange.for_each_message(
        way == Way::out ? exchange.sends : exchange.receives, chunk, [&](int peer, ByteRange range) {
          if (uses_ring(peer) && std::exchange(last_peer, peer) != peer) {
            const Index number = earlier_chunks_ + chunk;
            in_ring = way == Way::out ? rings_->slot_to(peer, number) : rings_->slot_from(peer, number);
          }
          std::byte*& host = uses_ring(peer) ? in_ring : in_slot;
          visit(peer, range, host);
          host += range.bytes;
        });
  }

  [[nodiscard]] bool rings_are_ready(const Exchange& exchange, Way way, int chunk) const {
    const Index number = earlier_chunks_ + chunk;
    return !rings_ || std::ranges::all_of(way == Way::out ? exchange.sends : exchange.receives,
                                          [&](const Segment& segment) {
                                            if (segment.peer == exchange.rank || !uses_ring(segment.peer))
                                              return true;
                                            return way == Way::out ? rings_->can_write(segment.peer, number)
                                                                   : rings_->can_read(segment.peer, number);
                                          });
  }

  void advance(const ExchangeBuffers& buffers) {
    for (const Slot& each : slots_) each.requests.check_running();
    advance_sending(buffers);
    advance_receiving(buffers);
  }

  void advance_sending(const ExchangeBuffers& buffers) {
    const Exchange& exchange = buffers.exchange;
    for (int& chunk = begun_.sends; chunk < begun_.downloads && downloaded_.at(chunk)->reached(); ++chunk) {
      for_each_staged(exchange, Way::out, chunk, [&](int peer, ByteRange range, std::byte* host) {
        if (!uses_ring(peer)) slot(chunk).requests.send(host, range.bytes, peer);
      });
      if (rings_) rings_->mark_written(earlier_chunks_ + chunk + 1);
    }
    while (done_.sent < begun_.sends && slot(done_.sent).requests.have_left()) ++done_.sent;

    // A copy from an overflow buffer on the host blocks until its turn, and would notice no fault. Once the
    // first chunk is filled, that turn waits for no other rank.
    if (begun_.downloads == 0 && !filled_.front()->reached()) return;
    const int end =
        std::min(exchange.chunks, slot(0).outbox->data() == nullptr ? kMostChunks : done_.sent + depth());
    for (int& chunk = begun_.downloads; chunk < end && rings_are_ready(exchange, Way::out, chunk); ++chunk) {
      filled_.at(chunk)->hold(down_->stream());
      for_each_staged(exchange, Way::out, chunk, [&](int, ByteRange range, std::byte* host) {
        driver_.download(down_->stream(), host, buffers.outgoing(range), range.bytes);
      });
      downloaded_.at(chunk)->record(down_->stream());
    }
  }

  void advance_receiving(const ExchangeBuffers& buffers) {
    const Exchange& exchange = buffers.exchange;
    while (done_.uploaded < begun_.uploads && uploaded_.at(done_.uploaded)->reached()) ++done_.uploaded;
    if (rings_) rings_->mark_read(earlier_chunks_ + done_.uploaded);

    const int end =
        std::min(exchange.chunks, slot(0).inbox->data() == nullptr ? kMostChunks : done_.uploaded + depth());
    for (int& chunk = begun_.receives; chunk < end; ++chunk) {
      for_each_staged(exchange, Way::in, chunk, [&](int peer, ByteRange range, std::byte* host) {
        if (!uses_ring(peer)) slot(chunk).requests.receive(host, range.bytes, peer);
      });
    }
    for (int& chunk = begun_.uploads; chunk < begun_.receives && slot(chunk).requests.have_arrived() &&
                                      rings_are_ready(exchange, Way::in, chunk);
         ++chunk) {
      for_each_staged(exchange, Way::in, chunk, [&](int, ByteRange range, std::byte* host) {
        driver_.upload(up_->stream(), buffers.incoming(range), host, range.bytes);
      });
      uploaded_.at(chunk)->record(up_->stream());
    }
  }

  [[nodiscard]] int depth() const { return static_cast<int>(slots_.size()); }

  Driver& driver_;
  std::unique_ptr<SideStream> down_;
  std::unique_ptr<SideStream> up_;
  /// Null where this rank's node shares no memory.
  std::unique_ptr<SharedRings> rings_;
  std::deque<Slot> slots_;
  std::array<std::unique_ptr<Event>, kMostChunks> filled_;
  std::array<std::unique_ptr<Event>, kMostChunks> downloaded_;
  std::array<std::unique_ptr<Event>, kMostChunks> uploaded_;

  /// Counts of chunks: those of all earlier exchanges, and then those of the present one at each step.
  Index earlier_chunks_ = 0;
  struct {
    int downloads = 0;
    int sends = 0;
    int receives = 0;
    int uploads = 0;
  } begun_;
  struct {
    int sent = 0;
    int uploaded = 0;
  } done_;
};

}  // namespace

// Whether a node can share memory shows only when it tries, so the budget has room for both ways.
Bytes staged_pinned_bytes(std::span<const Exchange> exchanges, std::span<const int> node_of, int rank) {
  return std::max(sizes_with_rings(exchanges, node_of, rank).bytes(), sizes_without_rings(exchanges).bytes());
}

std::unique_ptr<MessageTransport> make_staged_transport(const Communicator& world, const Locality& locality,
                                                        Driver& driver, std::span<const Exchange> exchanges) {
  const StagingSizes shared = sizes_with_rings(exchanges, locality.node_of, world.rank());
  std::unique_ptr<SharedRings> rings;
  if (!locality.node.all(shared.rings.empty())) {
    const Bytes bytes =
        staged_pinned_bytes(exchanges, locality.node_of, world.rank()) - shared.message_bytes();
    const std::exception_ptr failure = failure_of([&] {
      rings = std::make_unique<SharedRings>(locality.node, world.rank(), driver, shared.rings, bytes);
    });
    if (failure) log_debug("the node shares no pinned memory: {}", Failure::of(failure).message);
  }
  return together(world, [&] {
    const StagingSizes sizes = rings ? shared : sizes_without_rings(exchanges);
    return std::make_unique<StagedTransport>(world, driver, sizes, std::move(rings));
  });
}

}  // namespace weft
