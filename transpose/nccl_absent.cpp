#include "core/fail.hpp"
#include "transpose/message_transport.hpp"

// For a build that did not find NCCL's header.
namespace weft {

void check_nccl_serves(const Locality& /*locality*/, const Driver& /*driver*/) {
  fail<UsageError>("this build of weftfft has no NCCL");
}

std::unique_ptr<MessageTransport> make_nccl_transport(const Communicator& /*world*/, const Device& /*device*/,
                                                      std::span<const Exchange> /*exchanges*/,
                                                      const std::shared_ptr<SideStream>& /*stream*/) {
  fail<UsageError>("This build of weftfft has no NCCL.");
}

}  // namespace weft
