#include <algorithm>
#include <atomic>
#include <vector>

#include "core/environment.hpp"
#include "core/fail.hpp"
#include "device/device_state.hpp"
#include "transpose/agreement.hpp"
#include "transpose/courier.hpp"
#include "transpose/nccl_channel.hpp"
#include "transpose/vigil.hpp"

namespace weft {
namespace {

// Generous, since thousands of ranks may have to connect.
constexpr std::chrono::minutes kPatience{10};

// Another try could cost that wait again, and leave another thread behind.
std::atomic<bool> has_failed_to_start = false;

class NcclCourier final : public Courier {
 public:
  explicit NcclCourier(const Device& device)
      : device_(device),
        side_(driver_of(device).make_side_stream()),
        filled_(driver_of(device).make_event(Timing::off)),
        arrived_(driver_of(device).make_event(Timing::off)) {}

  // All ranks join their rows and their columns in the same order.
  void join(const Communicator& world, const Vigil& vigil, const Exchange& exchange) {
    const bool is_new = place_of(exchange) == channels_.end();
    together(world, [&] {
      if (is_new) channels_.push_back(std::make_shared<NcclChannel>(device_, side_, exchange.circle));
    });
    const auto place = place_of(exchange);
    try {
      if (is_new) open(world, vigil, *place);
      greet(world, vigil, *place, exchange);
    } catch (const Error&) {
      // It goes first: its kernel may wait for ever, and freeing device memory waits for kernels.
      (*place)->give_up();
      channels_.erase(place);
      throw;
    }
  }

  void post(const Delivery& delivery, int chunk) override {
    using Message = NcclChannel::Message;
    filled_->record(delivery.stream);
    filled_->hold(side_->stream());
    channel_of(delivery).swap(
        delivery.exchange, chunk,
        [&](int, ByteRange range) { return Message{delivery.outgoing(range), range.bytes}; },
        [&](int, ByteRange range) { return Message{delivery.incoming(range), range.bytes}; });
  }

  void complete(const Delivery& delivery) override {
    arrived_->record(side_->stream());
    arrived_->hold(delivery.stream);
    channel_of(delivery).check_transfers();
  }

 private:
  using Channel = std::shared_ptr<NcclChannel>;

  std::vector<Channel>::iterator place_of(const Exchange& exchange) {
    return std::ranges::find(channels_, exchange.circle, &NcclChannel::circle);
  }
  NcclChannel& channel_of(const Delivery& delivery) { return **place_of(delivery.exchange); }

  static void open(const Communicator& world, const Vigil& vigil, const Channel& channel) {
    const int first = channel->circle().first;
    ncclUniqueId id =
        together(world, [&] { return world.rank() == first ? channel->make_id() : ncclUniqueId{}; });
    world.split(first).broadcast(std::as_writable_bytes(std::span(&id, 1)), 0);
    vigil.run([channel, id, rank = world.rank()] { channel->open(id, rank); });
  }

  void greet(const Communicator& world, const Vigil& vigil, const Channel& channel,
             const Exchange& exchange) {
    vigil.run([channel, exchange] { channel->greet(exchange); });
    together(world, [&] { arrived_->record(side_->stream()); });
    vigil.wait([&](std::chrono::milliseconds time) {
      channel->check_transfers();
      return reached_within(*arrived_, time);
    });
  }

  Device device_;
  std::shared_ptr<SideStream> side_;
  std::unique_ptr<Event> filled_;
  std::unique_ptr<Event> arrived_;
  std::vector<Channel> channels_;
};

}  // namespace

void check_nccl_serves(const Topology& topology, const Driver& driver) {
  // NCCL takes ranks with different NCCL_HOSTID for different machines.
  const int sharing = split_by_text(topology.device_mates, environment("NCCL_HOSTID")).size();
  if (driver.info().backend != Backend::cuda) fail<UsageError>("NCCL needs the CUDA back end");
  if (sharing > 1) fail<UsageError>("NCCL needs a GPU for each rank, and {} ranks share one", sharing);
  if (has_failed_to_start) fail<UsageError>("NCCL failed to start for an earlier plan");
  load_nccl();
}

std::unique_ptr<Courier> make_nccl_courier(const Communicator& world, const Device& device,
                                           std::span<const Exchange> exchanges) {
  auto courier = together(world, [&] { return std::make_unique<NcclCourier>(device); });
  const Vigil vigil(world, "NCCL's start", kPatience);
  try {
    for (const Exchange& exchange : exchanges) {
      if (exchange.needs_courier) courier->join(world, vigil, exchange);
    }
  } catch (const CommunicationError&) {
    has_failed_to_start = true;
    throw;
  }
  return courier;
}

}  // namespace weft
