#include <nccl.h>

#include <algorithm>
#include <vector>

#include "core/environment.hpp"
#include "core/fail.hpp"
#include "device/cuda/toolkit.hpp"
#include "device/shared_library.hpp"
#include "transpose/agreement.hpp"
#include "transpose/courier.hpp"

namespace weft {
namespace {

struct Nccl {
  SharedLibrary library;

  WEFT_IMPORT(library, ncclGetErrorString);
  WEFT_IMPORT(library, ncclGetUniqueId);
  WEFT_IMPORT(library, ncclCommInitRank);
  WEFT_IMPORT(library, ncclCommDestroy);
  WEFT_IMPORT(library, ncclCommGetAsyncError);
  WEFT_IMPORT(library, ncclGroupStart);
  WEFT_IMPORT(library, ncclGroupEnd);
  WEFT_IMPORT(library, ncclSend);
  WEFT_IMPORT(library, ncclRecv);
};

const Nccl& nccl() {
  static const Nccl* const functions =
      new Nccl{.library = SharedLibrary("NCCL", cuda::toolkit_files("libnccl.so.2"))};
  return *functions;
}

void check(ncclResult_t status, std::string_view call) {
  if (status != ncclSuccess)
    fail<CommunicationError>("{} failed: {}", call, nccl().ncclGetErrorString(status));
}

class NcclCourier final : public Courier {
 public:
  explicit NcclCourier(Driver& driver)
      : driver_(driver),
        side_(driver.make_side_stream()),
        filled_(driver.make_event(Timing::off)),
        arrived_(driver.make_event(Timing::off)) {}

  // All ranks join their rows and their columns in the same order.
  void join(const Communicator& world, const Exchange& exchange) {
    const Circle& circle = exchange.circle;
    if (std::ranges::find(channels_, circle, &Channel::circle) == channels_.end()) {
      ncclUniqueId id{};
      together(world, [&] {
        if (world.rank() == circle.first)
          driver_.while_current([&] { check(nccl().ncclGetUniqueId(&id), "ncclGetUniqueId"); });
      });
      world.split(circle.first).broadcast(std::as_writable_bytes(std::span(&id, 1)), 0);
      together(world, [&] {
        driver_.while_current([&] {
          ncclComm_t comm = nullptr;
          check(nccl().ncclCommInitRank(&comm, circle.size, id, circle.member(world.rank())),
                "ncclCommInitRank");
          channels_.push_back({circle, nullptr, OwnedComm(comm, {&driver_})});
        });
      });
      together(world, [&] { channels_.back().greetings = driver_.allocate(greeting_bytes(circle)); });
    }
    together(world, [&] { connect(exchange); });
  }

  void post(const Delivery& delivery, int chunk) override {
    filled_->record(delivery.stream);
    filled_->hold(side_->stream());
    swap(
        delivery.exchange, chunk,
        [&](int, ByteRange range) { return std::pair(delivery.outgoing(range), range.bytes); },
        [&](int, ByteRange range) { return std::pair(delivery.incoming(range), range.bytes); });
  }

  void complete(const Delivery& delivery) override {
    arrived_->record(side_->stream());
    arrived_->hold(delivery.stream);
    ncclResult_t status = ncclSuccess;
    check(nccl().ncclCommGetAsyncError(comm_of(delivery.exchange), &status), "ncclCommGetAsyncError");
    check(status, "An NCCL transfer");
  }

 private:
  // NCCL restores the device that was current, and with none would open a context on GPU 0.
  struct Destroy {
    Driver* driver;
    void operator()(ncclComm_t comm) const {
      failure_of([&] { driver->while_current([&] { nccl().ncclCommDestroy(comm); }); });
    }
  };
  using OwnedComm = std::unique_ptr<std::remove_pointer_t<ncclComm_t>, Destroy>;
  struct Channel {
    Circle circle;
    std::unique_ptr<Buffer> greetings;
    OwnedComm comm;
  };

  [[nodiscard]] const Channel& channel_of(const Exchange& exchange) const {
    return *std::ranges::find(channels_, exchange.circle, &Channel::circle);
  }
  [[nodiscard]] ncclComm_t comm_of(const Exchange& exchange) const { return channel_of(exchange).comm.get(); }

  // NCCL allocates for a pair of ranks at their first message, so that is sent while planning.
  void connect(const Exchange& exchange) {
    const Address bytes = channel_of(exchange).greetings->address();
    swap(
        exchange, 0, [&](int, ByteRange) { return std::pair(bytes, Bytes{1}); },
        [&](int member, ByteRange) { return std::pair(bytes + 1 + member, Bytes{1}); });
    driver_.finish(side_->stream());
  }

  // One group of sends and receives. The two functions give each message's address and size.
  template <class Outgoing, class Incoming>
  void swap(const Exchange& exchange, int chunk, const Outgoing& outgoing, const Incoming& incoming) {
    auto* const stream = static_cast<cudaStream_t>(side_->stream().handle());
    ncclComm_t comm = comm_of(exchange);
    driver_.while_current([&] {
      ncclResult_t status = ncclSuccess;
      const auto add = [&](const std::vector<Segment>& segments, const auto& locate, auto* operation) {
        exchange.for_each_message(segments, chunk, [&](int peer, ByteRange range) {
          const int member = exchange.circle.member(peer);
          const auto [address, bytes] = locate(member, range);
          if (status == ncclSuccess)
            status = operation(pointer_to(address), bytes, ncclChar, member, comm, stream);
        });
      };
      check(nccl().ncclGroupStart(), "ncclGroupStart");
      add(exchange.sends, outgoing, nccl().ncclSend);
      add(exchange.receives, incoming, nccl().ncclRecv);
      // The group must end, also after an error.
      check(nccl().ncclGroupEnd(), "ncclGroupEnd");
      check(status, "ncclSend or ncclRecv");
    });
  }

  Driver& driver_;
  std::unique_ptr<SideStream> side_;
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
  nccl();
}

std::unique_ptr<Courier> make_nccl_courier(const Communicator& world, Driver& driver,
                                           std::span<const Exchange> exchanges) {
  auto courier = together(world, [&] { return std::make_unique<NcclCourier>(driver); });
  for (const Exchange& exchange : exchanges) {
    if (exchange.needs_courier) courier->join(world, exchange);
  }
  return courier;
}

}  // namespace weft
