#include <dlfcn.h>

#include <array>

#include "core/environment.hpp"
#include "core/fail.hpp"
#include "device/watch.hpp"
#include "transpose/agreement.hpp"
#include "transpose/message_transport.hpp"
#include "transpose/posted_chunks.hpp"
#include "transpose/requests.hpp"

namespace weft {
namespace {

// MPI has no standard way to ask. The answer comes from the library that runs, not the one of the build.
bool mpi_takes_cuda_pointers() {
  const std::string library = mpi_library();
  if (library.find("CRAY MPICH") != std::string_view::npos)
    return environment("MPICH_GPU_SUPPORT_ENABLED") == "1";
  if (library.find("MVAPICH2") != std::string_view::npos) return environment("MV2_USE_CUDA") == "1";
  // Open MPI 4 answers for how it was built, even when its support is switched off.
  const auto* switched_on = static_cast<const bool*>(dlsym(RTLD_DEFAULT, "opal_cuda_support"));
  if (switched_on != nullptr && !*switched_on) return false;
  const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return query != nullptr && query() != 0;
}

class DirectTransport final : public MessageTransport {
 public:
  DirectTransport(const Communicator& world, Driver& driver, Residence residence)
      : driver_(driver),
        residence_(residence),
        posted_(driver),
        requests_{Requests(world), Requests(world)} {}

  void post(const ExchangeBuffers& buffers, int chunk) override {
    posted_.add(buffers, chunk);
    advance();
  }

  void complete(const ExchangeBuffers& buffers) override {
    const auto is_done = [&] {
      advance_all(buffers);
      return done_ > completed_;
    };
    if (!wait_until(is_done, pace_for(driver_), buffers.patience))
      fail<CommunicationError>("MPI's messages did not arrive within {:g} s.", buffers.patience);
    ++completed_;
  }

  // MPI knows nothing of streams, so the host starts each chunk once the device has filled it.
  void advance() override {
    for (const Requests& requests : requests_) requests.check_running();
    driver_.while_current([&] {
      while (done_ < begun_ && requests_of(done_).have_arrived() && requests_of(done_).have_left()) ++done_;
      for (; begun_ < done_ + std::ssize(requests_) && posted_.is_filled(begun_); ++begun_)
        begin(posted_[begun_], requests_of(begun_));
    });
  }

  bool stop_receiving() override {
    return std::ranges::count_if(requests_, [](Requests& requests) { return !requests.stop(); }) == 0;
  }

 private:
  Requests& requests_of(Index chunk) { return requests_.at(chunk % requests_.size()); }

  void begin(const PostedChunks::Chunk& chunk, Requests& requests) const {
    const ExchangeBuffers& buffers = chunk.buffers;
    const Exchange& exchange = buffers.exchange;
    exchange.for_each_message(exchange.receives, chunk.number, [&](int peer, ByteRange range) {
      requests.receive(pointer(buffers.incoming(range)), range.bytes, peer);
    });
    exchange.for_each_message(exchange.sends, chunk.number, [&](int peer, ByteRange range) {
      requests.send(pointer(buffers.outgoing(range)), range.bytes, peer);
    });
  }

  [[nodiscard]] std::byte* pointer(Address address) const {
    return residence_ == Residence::host ? pointer_to(address) : driver_.pointer(address);
  }

  Driver& driver_;
  Residence residence_;
  PostedChunks posted_;
  /// With two chunks under way, the link does not idle between them.
  std::array<Requests, 2> requests_;
  Index begun_ = 0;
  Index done_ = 0;
  Index completed_ = 0;
};

}  // namespace

void check_mpi_takes(const Driver& driver) {
  if (!driver.has_pointers()) fail<UsageError>("MPI cannot send OpenCL buffers");
  if (driver.info().is_gpu && !mpi_takes_cuda_pointers())
    fail<UsageError>("this MPI is not known to take CUDA pointers");
}

std::unique_ptr<MessageTransport> make_direct_transport(const Communicator& world, Driver& driver,
                                                        Residence residence) {
  return together(world, [&] { return std::make_unique<DirectTransport>(world, driver, residence); });
}

}  // namespace weft
