#include "core/fail.hpp"
#include "transpose/courier.hpp"

// For a build that did not find NCCL's header.
namespace weft {

void check_nccl_serves(const Topology& /*topology*/, const Driver& /*driver*/) {
  fail<UsageError>("this build of weftfft has no NCCL");
}

std::unique_ptr<Courier> make_nccl_courier(const Communicator& /*world*/, const Device& /*device*/,
                                           std::span<const Exchange> /*exchanges*/) {
  fail<UsageError>("This build of weftfft has no NCCL.");
}

}  // namespace weft
