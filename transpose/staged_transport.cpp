#include <algorithm>
#include <array>
#include <limits>
#include <list>
#include <vector>

#include "core/fail.hpp"
#include "device/watch.hpp"
#include "transpose/agreement.hpp"
#include "transpose/all_to_all.hpp"
#include "transpose/log.hpp"
#include "transpose/message_transport.hpp"
#include "transpose/posted_chunks.hpp"
#include "transpose/requests.hpp"
#include "transpose/shared_rings.hpp"
#include "transpose/two_links.hpp"

namespace weft {
namespace {

// While one chunk is under way, the next comes down into the other slot's outbox, and the last goes up from
// its inbox.
constexpr int kDepth = 2;

// The pinned memory that a rank's exchanges need.
struct StagingSizes {
  /// `uses_ring` says which ranks get no messages.
  template <class UsesRing>
  StagingSizes(std::span<const Exchange> exchanges, const UsesRing& uses_ring) {
    for (const Exchange& exchange : exchanges) {
      for (int chunk = 0; chunk < exchange.chunks.count; ++chunk) {
        Bytes sent = 0;
        Bytes received = 0;
        exchange.for_each_chunk(exchange.sends, chunk, [&](const Segment& segment, const Runs& runs) {
          if (uses_ring(segment.peer)) rings[segment.peer] = std::max(rings[segment.peer], runs.total());
          sent += uses_ring(segment.peer) ? 0 : runs.total();
        });
        exchange.for_each_chunk(exchange.receives, chunk, [&](const Segment& segment, const Runs& runs) {
          received += uses_ring(segment.peer) ? 0 : runs.total();
        });
        outbox = std::max(outbox, sent);
        inbox = std::max(inbox, received);
      }
      if (exchange.chunks.count > 1 || exchange.follows_at_once) slots = kDepth;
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

struct GroupCommunicator {
  ProcessGroup group;
  Communicator comm;
};
using GroupCommunicators = std::list<GroupCommunicator>;

// Collective. All ranks meet their rows and their columns in the same order.
GroupCommunicators communicators_for(const Communicator& world, std::span<const Exchange> exchanges) {
  GroupCommunicators groups;
  for (const Exchange& exchange : exchanges) {
    if (exchange.needs_messages && std::ranges::count(groups, exchange.group, &GroupCommunicator::group) == 0)
      groups.push_back({exchange.group, world.split(exchange.group.first)});
  }
  return groups;
}

// Each chunk goes through four steps: down from the device, to the other ranks, up to their devices, and out
// of its slots. The host moves every chunk on as soon as it can, so the bus and the network work at once.
class StagedTransport final : public MessageTransport {
 public:
  StagedTransport(const Communicator& world, Driver& driver, const StagingSizes& sizes,
                  std::unique_ptr<SharedRings> rings, GroupCommunicators groups)
      : driver_(driver),
        down_(driver.make_side_stream()),
        up_(driver.make_side_stream()),
        rings_(std::move(rings)),
        groups_(std::make_unique<GroupCommunicators>(std::move(groups))),
        posted_(driver),
        downloaded_(driver),
        uploaded_(driver) {
    for (int i = 0; i < sizes.slots; ++i) slots_.push_back(std::make_unique<Slot>(world, driver, sizes));
  }

  // After a fault, copies may be left that no call waits for.
  ~StagedTransport() override {
    for (const SideStream* side : {down_.get(), up_.get()}) {
      failure_of([&] {
        uploaded_[0].record(side->stream());
        wait_quietly([&] { return uploaded_[0].reached(); }, Pace::sleep);
      });
    }
    for (std::unique_ptr<Slot>& each : slots_) {
      if (each->all_to_all.is_pending()) std::ignore = std::pair(each.release(), groups_.release());
    }
  }

  // The host sees a first chunk off before it queues more passes. The link then starts at once. And where
  // ranks take turns on a GPU, each can receive while another computes.
  void post(const ExchangeBuffers& buffers, int chunk) override {
    posted_.add(buffers, chunk);
    const auto may_go_on = [&] {
      advance_all(buffers);
      return !buffers.frees_all || filled_ == posted_.count();
    };
    wait_until(may_go_on, pace_for(driver_));
  }

  void complete(const ExchangeBuffers& buffers) override {
    const Index chunk = completed_++;
    // Only the host can tell other ranks that their slots are free, so it sees the last chunk through.
    const bool is_last = completed_ == posted_.count();
    const auto is_done = [&] {
      advance_all(buffers);
      return is_last ? std::min(done_.sent, done_.uploaded) > chunk
                     : std::min(begun_.sends, begun_.uploads) > chunk;
    };
    if (!wait_until(is_done, pace_for(driver_), buffers.patience))
      fail<CommunicationError>("MPI's messages did not arrive within {:g} s.", buffers.patience);
    uploaded_[chunk].hold(buffers.stream);
  }

  void advance() override {
    for (const auto& each : slots_) each->requests.check_running();
    // No copy is queued behind an event. One from or to an overflow buffer on the host would block until its
    // turn, and notice no fault.
    for (; posted_.is_filled(filled_); ++filled_) {
      const ExchangeBuffers& buffers = posted_[filled_].buffers;
      freed_ = std::max(freed_, filled_ + (buffers.frees_all ? buffers.exchange.chunks.count : 1));
    }
    advance_sending();
    advance_receiving();
  }

  bool stop_receiving() override {
    return std::ranges::count_if(slots_, [](const auto& slot) { return !slot->requests.stop(); }) == 0;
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
    AllToAll all_to_all;
  };
  enum class Way { out, in };

  Slot& slot(Index chunk) { return *slots_[chunk % slots_.size()]; }
  [[nodiscard]] bool uses_alltoallv() const { return !groups_->empty(); }
  [[nodiscard]] bool uses_ring(int peer) const { return rings_ && rings_->reach(peer); }
  [[nodiscard]] bool is_sent_alone(int peer) const { return !uses_ring(peer) && !uses_alltoallv(); }

  // Calls `visit(peer, runs, host)` with the place of each message of a chunk in the host's memory.
  template <class Visit>
  void for_each_staged(Way way, Index chunk, const Visit& visit) {
    const Exchange& exchange = posted_[chunk].buffers.exchange;
    std::byte* in_slot = (way == Way::out ? slot(chunk).outbox : slot(chunk).inbox)->data();
    exchange.for_each_chunk(
        way == Way::out ? exchange.sends : exchange.receives, posted_[chunk].number,
        [&](const Segment& segment, const Runs& runs) {
          const int peer = segment.peer;
          if (!uses_ring(peer)) return visit(peer, runs, std::exchange(in_slot, in_slot + runs.total()));
          visit(peer, runs, way == Way::out ? rings_->slot_to(peer, chunk) : rings_->slot_from(peer, chunk));
        });
  }

  // Between the device and the host, where a message's runs follow each other.
  void copy(Way way, Index chunk) {
    const ExchangeBuffers& buffers = posted_[chunk].buffers;
    for_each_staged(way, chunk, [&](int, const Runs& runs, std::byte* host) {
      const auto copy_part = [&](Address device, Interval which, Interval within) {
        std::byte* const first = host + which.first * runs.bytes + within.first;
        const Rows rows{which.count, within.count, runs.bytes, runs.pitch};
        way == Way::out ? driver_.download_rows(down_->stream(), first, device, rows)
                        : driver_.upload_rows(up_->stream(), device, first, rows);
      };
      for_each_part(way == Way::out ? buffers.send : buffers.receive, runs, buffers.exchange.slot_bytes(),
                    copy_part);
    });
  }

  [[nodiscard]] bool rings_are_ready(Way way, Index chunk) {
    bool are_ready = true;
    for_each_staged(way, chunk, [&](int peer, const Runs&, std::byte*) {
      if (uses_ring(peer))
        are_ready =
            are_ready && (way == Way::out ? rings_->can_write(peer, chunk) : rings_->can_read(peer, chunk));
    });
    return are_ready;
  }

  // The chunks from `end` on must wait for a slot, if they need one.
  [[nodiscard]] Index end_of_slots(const Buffer& box, Index oldest, Index end) const {
    return box.data() == nullptr && !uses_alltoallv() ? end : std::min(end, oldest + std::ssize(slots_));
  }

  void start_all_to_all(Index chunk) {
    Slot& mine = slot(chunk);
    const ProcessGroup& group = posted_[chunk].buffers.exchange.group;
    const auto list = [&](Way way, AllToAll::Parts& parts, const Buffer& box) {
      parts.bytes.assign(group.size, 0);
      parts.offsets.assign(group.size, 0);
      for_each_staged(way, chunk, [&](int peer, const Runs& runs, const std::byte* host) {
        if (uses_ring(peer)) return;
        parts.bytes[group.member(peer)] = static_cast<int>(runs.total());
        parts.offsets[group.member(peer)] = static_cast<int>(host - box.data());
      });
    };
    list(Way::out, mine.all_to_all.sent, *mine.outbox);
    list(Way::in, mine.all_to_all.received, *mine.inbox);
    mine.all_to_all.start(std::ranges::find(*groups_, group, &GroupCommunicator::group)->comm,
                          mine.outbox->data(), mine.inbox->data());
  }

  // Starts the messages, or the collective call. That one receives too, so it waits for the inbox.
  void advance_sending() {
    const Index sendable = uses_alltoallv() ? std::min(begun_.downloads, begun_.receives) : begun_.downloads;
    for (Index& chunk = begun_.sends; chunk < sendable && downloaded_[chunk].reached(); ++chunk) {
      if (uses_alltoallv()) start_all_to_all(chunk);
      for_each_staged(Way::out, chunk, [&](int peer, const Runs& runs, std::byte* host) {
        if (is_sent_alone(peer)) slot(chunk).requests.send(host, runs.total(), peer);
      });
      if (rings_) rings_->mark_written(chunk + 1);
    }
    while (done_.sent < begun_.sends && slot(done_.sent).requests.have_left() &&
           slot(done_.sent).all_to_all.is_done())
      ++done_.sent;

    const Index end = end_of_slots(*slot(0).outbox, done_.sent, filled_);
    for (Index& chunk = begun_.downloads; chunk < end && rings_are_ready(Way::out, chunk); ++chunk) {
      copy(Way::out, chunk);
      downloaded_[chunk].record(down_->stream());
    }
  }

  void advance_receiving() {
    while (done_.uploaded < begun_.uploads && uploaded_[done_.uploaded].reached()) ++done_.uploaded;
    if (rings_) rings_->mark_read(done_.uploaded);

    const Index end = end_of_slots(*slot(0).inbox, done_.uploaded, posted_.count());
    for (Index& chunk = begun_.receives; chunk < end; ++chunk) {
      for_each_staged(Way::in, chunk, [&](int peer, const Runs& runs, std::byte* host) {
        if (is_sent_alone(peer)) slot(chunk).requests.receive(host, runs.total(), peer);
      });
    }
    const Index receivable = uses_alltoallv() ? done_.sent : std::min(begun_.receives, freed_);
    for (Index& chunk = begun_.uploads;
         chunk < receivable && slot(chunk).requests.have_arrived() && rings_are_ready(Way::in, chunk);
         ++chunk) {
      copy(Way::in, chunk);
      uploaded_[chunk].record(up_->stream());
    }
  }

  Driver& driver_;
  std::unique_ptr<SideStream> down_;
  std::unique_ptr<SideStream> up_;
  /// Null where this rank's node shares no memory.
  std::unique_ptr<SharedRings> rings_;
  std::unique_ptr<GroupCommunicators> groups_;
  std::vector<std::unique_ptr<Slot>> slots_;
  PostedChunks posted_;
  ChunkEvents downloaded_;
  ChunkEvents uploaded_;
  /// How many chunks have come to each step.
  Index filled_ = 0;
  /// The memory that they are received into is free.
  Index freed_ = 0;
  struct {
    Index downloads = 0;
    Index sends = 0;
    Index receives = 0;
    Index uploads = 0;
  } begun_;
  struct {
    Index sent = 0;
    Index uploaded = 0;
  } done_;
  Index completed_ = 0;
};

// Whether a node can share memory shows only when it tries, so the budget has room for both ways.
Bytes bytes_for_link(std::span<const Exchange> exchanges, std::span<const int> node_of, int rank) {
  return std::max(sizes_with_rings(exchanges, node_of, rank).bytes(), sizes_without_rings(exchanges).bytes());
}

std::unique_ptr<MessageTransport> make_for_link(const Communicator& world, const Locality& locality,
                                                Driver& driver, std::span<const Exchange> exchanges,
                                                bool uses_alltoallv) {
  const StagingSizes shared = sizes_with_rings(exchanges, locality.node_of, world.rank());
  std::unique_ptr<SharedRings> rings;
  if (!locality.node.all(shared.rings.empty())) {
    const Bytes bytes = bytes_for_link(exchanges, locality.node_of, world.rank()) - shared.message_bytes();
    const std::exception_ptr failure = failure_of([&] {
      rings = std::make_unique<SharedRings>(locality.node, world.rank(), driver, shared.rings, bytes);
    });
    if (failure) log_debug("the node shares no pinned memory: {}", Failure::of(failure).message);
  }
  GroupCommunicators groups = uses_alltoallv ? communicators_for(world, exchanges) : GroupCommunicators();
  return together(world, [&] {
    const StagingSizes sizes = rings ? shared : sizes_without_rings(exchanges);
    if (uses_alltoallv && std::max(sizes.outbox, sizes.inbox) > std::numeric_limits<int>::max())
      fail<UsageError>("MPI_Alltoallv cannot take chunks of 2 GiB or more.");
    return std::make_unique<StagedTransport>(world, driver, sizes, std::move(rings), std::move(groups));
  });
}

}  // namespace

Bytes staged_pinned_bytes(std::span<const Exchange> exchanges, std::span<const int> node_of, int rank) {
  if (std::ranges::none_of(exchanges, &Exchange::stays_within_nodes))
    return bytes_for_link(exchanges, node_of, rank);
  Bytes bytes = 0;
  for (const std::vector<Exchange>& link : exchanges_by_link(exchanges))
    bytes += bytes_for_link(link, node_of, rank);
  return bytes;
}

std::unique_ptr<MessageTransport> make_staged_transport(const Communicator& world, const Locality& locality,
                                                        Driver& driver, std::span<const Exchange> exchanges,
                                                        bool uses_alltoallv) {
  return make_for_each_link(exchanges, [&](std::span<const Exchange> link) {
    return make_for_link(world, locality, driver, link, uses_alltoallv);
  });
}

}  // namespace weft
