#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <future>
#include <iterator>
#include <utility>
#include <vector>

#include "core/environment.hpp"
#include "core/fail.hpp"
#include "device/device_state.hpp"
#include "device/watch.hpp"
#include "transpose/agreement.hpp"
#include "transpose/message_transport.hpp"
#include "transpose/nccl_channel.hpp"
#include "transpose/posted_chunks.hpp"
#include "transpose/timed_wait.hpp"

namespace weft {
namespace {

// NCCL retries a connection for about half a minute before it gives its own reason. Large jobs take longer.
std::chrono::duration<double> patience_for(int ranks) {
  return std::chrono::duration<double>(60 + ranks / 20);
}

// Another try could cost that wait again, and leave another thread behind.
std::atomic<bool> has_failed_to_start = false;

// Two of NCCL's kernels could wait for each other, so only one runs at a time, and all ranks launch them in
// one order. Chunks of two exchanges travel at once by sharing a kernel, as Exchange::paired_chunks says.
class NcclTransport final : public MessageTransport {
 public:
  NcclTransport(const Device& device, const std::shared_ptr<SideStream>& stream, int ranks)
      : side_(stream ? stream : driver_of(device).make_side_stream()),
        filled_(driver_of(device).make_event(Timing::off)),
        links_{Link{ChunkEvents(driver_of(device))}, Link{ChunkEvents(driver_of(device))}},
        channel_(std::make_shared<NcclChannel>(device, side_, ranks)) {
    // Other plans' transfers must not count against the time for this one's start.
    driver_of(device).finish(side_->stream());
  }

  void connect(const Communicator& world, std::span<const Exchange> exchanges) {
    const TimedWait timed_wait(world, "NCCL's start", patience_for(world.size()));
    try {
      ncclUniqueId id =
          together(world, [&] { return world.rank() == 0 ? channel_->make_id() : ncclUniqueId{}; });
      world.broadcast(std::as_writable_bytes(std::span(&id, 1)), 0);
      timed_wait.run([channel = channel_, id, rank = world.rank()] { channel->open(id, rank); });
      for (const Exchange& exchange : exchanges) {
        if (exchange.needs_messages) warm_up(world, timed_wait, exchange);
      }
    } catch (const Error&) {
      // The channel goes first: its kernel may wait for ever, and freeing device memory waits for kernels.
      std::exchange(channel_, nullptr)->give_up();
      throw;
    }
  }

  void post(const ExchangeBuffers& buffers, int chunk) override {
    if (chunk == 0) leaving_.push_back({&buffers.exchange});
    Messages& messages =
        std::ranges::find(leaving_, &buffers.exchange, &Leaving::exchange)->posted.emplace_back();
    buffers.exchange.for_each_message(buffers.exchange.sends, chunk, [&](int peer, ByteRange range) {
      messages.sends.push_back({peer, buffers.outgoing(range), range.bytes});
    });
    buffers.exchange.for_each_message(buffers.exchange.receives, chunk, [&](int peer, ByteRange range) {
      messages.receives.push_back({peer, buffers.incoming(range), range.bytes});
    });
    while (const std::size_t exchanges = ready_exchanges()) launch(exchanges, buffers.stream);
  }

  void complete(const ExchangeBuffers& buffers) override {
    Link& link = link_of(buffers.exchange);
    if (link.completed == link.launched) fail<CommunicationError>("A chunk is awaited before it has left.");
    link.arrived[link.completed++].hold(buffers.stream);
  }

  void check() override { channel_->check_transfers(); }

  // An abort frees memory, which waits for the kernels of other plans too.
  bool abort() override {
    if (!aborted_.valid()) aborted_ = std::async(std::launch::async, &NcclChannel::abort, channel_);
    return aborted_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

 private:
  using Messages = NcclChannel::Messages;

  /// Chunks are completed in order on each link.
  struct Link {
    ChunkEvents arrived;
    Index launched = 0;
    Index completed = 0;
  };
  /// An exchange from its first chunk's post to its last chunk's launch.
  struct Leaving {
    const Exchange* exchange;
    std::deque<Messages> posted{};
    int launched = 0;
  };

  Link& link_of(const Exchange& exchange) { return links_.at(exchange.stays_within_nodes ? 1 : 0); }

  // How many of the oldest exchanges have a chunk in the next kernel, or 0 while one of those is not posted.
  [[nodiscard]] std::size_t ready_exchanges() const {
    const auto has_chunk = [&](std::size_t i) { return i < leaving_.size() && !leaving_[i].posted.empty(); };
    if (!has_chunk(0)) return 0;
    if (!leaving_[0].exchange->paired_chunks[leaving_[0].launched]) return 1;
    return has_chunk(1) ? 2 : 0;
  }

  void launch(std::size_t exchanges, Stream filling) {
    const auto some = std::span(leaving_).first(exchanges);
    Messages all;
    for (Leaving& each : some) {
      std::ranges::copy(each.posted.front().sends, std::back_inserter(all.sends));
      std::ranges::copy(each.posted.front().receives, std::back_inserter(all.receives));
      each.posted.pop_front();
    }
    filled_->record(filling);
    filled_->hold(side_->stream());
    channel_->swap(all);
    for (Leaving& each : some) {
      Link& link = link_of(*each.exchange);
      link.arrived[link.launched++].record(side_->stream());
      ++each.launched;
    }
    std::erase_if(leaving_, [](const Leaving& each) { return each.launched == each.exchange->chunks.count; });
  }

  void warm_up(const Communicator& world, const TimedWait& timed_wait, const Exchange& exchange) {
    Event& arrived = links_[0].arrived[0];
    timed_wait.run([channel = channel_, exchange] { channel->warm_up(exchange); });
    together(world, [&] { arrived.record(side_->stream()); });
    timed_wait.wait([&](std::chrono::milliseconds time) {
      channel_->check_transfers();
      return wait_until([&] { return arrived.reached(); }, Pace::sleep,
                        std::chrono::duration<double>(time).count());
    });
  }

  std::shared_ptr<SideStream> side_;
  std::unique_ptr<Event> filled_;
  std::array<Link, 2> links_;
  std::vector<Leaving> leaving_;
  std::shared_ptr<NcclChannel> channel_;
  std::future<void> aborted_;
};

}  // namespace

void check_nccl_serves(const Locality& locality, const Driver& driver) {
  // NCCL takes ranks with different NCCL_HOSTID for different machines.
  const int sharing = split_by_text(locality.device_mates, environment("NCCL_HOSTID")).size();
  if (!driver.has_pointers()) fail<UsageError>("NCCL needs the CUDA back end");
  if (sharing > 1) fail<UsageError>("NCCL needs a GPU for each rank, and {} ranks share one", sharing);
  if (has_failed_to_start) fail<UsageError>("NCCL failed to start for an earlier plan");
  load_nccl();
}

std::unique_ptr<MessageTransport> make_nccl_transport(const Communicator& world, const Device& device,
                                                      std::span<const Exchange> exchanges,
                                                      const std::shared_ptr<SideStream>& stream) {
  auto message_transport =
      together(world, [&] { return std::make_unique<NcclTransport>(device, stream, world.size()); });
  try {
    message_transport->connect(world, exchanges);
  } catch (const CommunicationError&) {
    has_failed_to_start = true;
    throw;
  }
  return message_transport;
}

}  // namespace weft
