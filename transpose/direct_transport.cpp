#include <dlfcn.h>

#include <array>

#include "core/environment.hpp"
#include "core/fail.hpp"
#include "transpose/agreement.hpp"
#include "transpose/message_transport.hpp"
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
      : driver_(driver), residence_(residence), requests_(world) {
    for (auto& event : filled_) event = driver.make_event(Timing::off);
  }

  void post(const ExchangeBuffers& buffers, int chunk) override { filled_.at(chunk)->record(buffers.stream); }

  // MPI knows nothing of streams. The device goes on with later chunks while the host sends this one.
  void complete(const ExchangeBuffers& buffers, int chunk) override {
    const Exchange& exchange = buffers.exchange;
    filled_.at(chunk)->wait();
    driver_.while_current([&] {
      exchange.for_each_message(exchange.receives, chunk, [&](int peer, ByteRange range) {
        requests_.receive(pointer(buffers.incoming(range)), range.bytes, peer);
      });
      exchange.for_each_message(exchange.sends, chunk, [&](int peer, ByteRange range) {
        requests_.send(pointer(buffers.outgoing(range)), range.bytes, peer);
      });
      requests_.wait(buffers.patience);
    });
  }

  bool stop_receiving() override { return requests_.stop(); }

 private:
  [[nodiscard]] std::byte* pointer(Address address) const {
    return residence_ == Residence::host ? pointer_to(address) : driver_.pointer(address);
  }

  Driver& driver_;
  Residence residence_;
  std::array<std::unique_ptr<Event>, kMostChunks> filled_;
  Requests requests_;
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
