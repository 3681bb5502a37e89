#include <algorithm>
#include <array>
#include <atomic>
#include <future>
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

class NcclTransport final : public MessageTransport {
 public:
  NcclTransport(const Device& device, const std::shared_ptr<SideStream>& stream)
      : device_(device),
        side_(stream ? stream : driver_of(device).make_side_stream()),
        filled_(driver_of(device).make_event(Timing::off)),
        arrived_(driver_of(device)) {
    // Other plans' transfers must not count against the time for this one's start.
    driver_of(device).finish(side_->stream());
  }

  // All ranks join their rows and their columns in the same order.
  void join(const Communicator& world, const TimedWait& timed_wait, const Exchange& exchange) {
    const bool is_new = place_of(exchange) == channels_.end();
    together(world, [&] {
      if (is_new) channels_.push_back(std::make_shared<NcclChannel>(device_, side_, exchange.group));
    });
    const auto place = place_of(exchange);
    try {
      if (is_new) open(world, timed_wait, *place);
      warm_up(world, timed_wait, *place, exchange);
    } catch (const Error&) {
      // The channel goes first: its kernel may wait for ever, and freeing device memory waits for kernels.
      (*place)->give_up();
      channels_.erase(place);
      throw;
    }
  }

  void post(const ExchangeBuffers& buffers, int chunk) override {
    using Message = NcclChannel::Message;
    filled_->record(buffers.stream);
    filled_->hold(side_->stream());
    channel_of(buffers).swap(
        buffers.exchange, chunk,
        [&](int, ByteRange range) { return Message{buffers.outgoing(range), range.bytes}; },
        [&](int, ByteRange range) { return Message{buffers.incoming(range), range.bytes}; });
    arrived_[posted_++].record(side_->stream());
  }

  void complete(const ExchangeBuffers& buffers) override { arrived_[completed_++].hold(buffers.stream); }

  void check() override {
    for (const Channel& channel : channels_) channel->check_transfers();
  }

  // An abort frees memory, which waits for the kernels of all channels. So each has a thread of its own.
  bool abort() override {
    for (std::size_t i = aborts_.size(); i < channels_.size(); ++i)
      aborts_.push_back(std::async(std::launch::async, &NcclChannel::abort, channels_[i]));
    return std::ranges::all_of(aborts_, [](const std::future<void>& outcome) {
      return outcome.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
  }

 private:
  using Channel = std::shared_ptr<NcclChannel>;

  std::vector<Channel>::iterator place_of(const Exchange& exchange) {
    return std::ranges::find(channels_, exchange.group, &NcclChannel::group);
  }
  NcclChannel& channel_of(const ExchangeBuffers& buffers) { return **place_of(buffers.exchange); }

  static void open(const Communicator& world, const TimedWait& timed_wait, const Channel& channel) {
    const int first = channel->group().first;
    ncclUniqueId id =
        together(world, [&] { return world.rank() == first ? channel->make_id() : ncclUniqueId{}; });
    world.split(first).broadcast(std::as_writable_bytes(std::span(&id, 1)), 0);
    timed_wait.run([channel, id, rank = world.rank()] { channel->open(id, rank); });
  }

  void warm_up(const Communicator& world, const TimedWait& timed_wait, const Channel& channel,
               const Exchange& exchange) {
    timed_wait.run([channel, exchange] { channel->warm_up(exchange); });
    together(world, [&] { arrived_[0].record(side_->stream()); });
    timed_wait.wait([&](std::chrono::milliseconds time) {
      channel->check_transfers();
      return wait_until([&] { return arrived_[0].reached(); }, Pace::sleep,
                        std::chrono::duration<double>(time).count());
    });
  }

  Device device_;
  std::shared_ptr<SideStream> side_;
  std::unique_ptr<Event> filled_;
  ChunkEvents arrived_;
  Index posted_ = 0;
  Index completed_ = 0;
  std::vector<Channel> channels_;
  std::vector<std::future<void>> aborts_;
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
  auto message_transport = together(world, [&] { return std::make_unique<NcclTransport>(device, stream); });
  const TimedWait timed_wait(world, "NCCL's start", patience_for(world.size()));
  try {
    for (const Exchange& exchange : exchanges) {
      if (exchange.needs_messages) message_transport->join(world, timed_wait, exchange);
    }
  } catch (const CommunicationError&) {
    has_failed_to_start = true;
    throw;
  }
  return message_transport;
}

}  // namespace weft
