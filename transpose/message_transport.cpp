#include "transpose/message_transport.hpp"

#include "device/device_state.hpp"
#include "transpose/agreement.hpp"
#include "transpose/two_links.hpp"

namespace weft {

std::unique_ptr<MessageTransport> make_message_transport(Transport transport, const Communicator& world,
                                                         const Locality& locality, const Device& device,
                                                         std::span<const Exchange> exchanges,
                                                         const std::shared_ptr<SideStream>& nccl_stream) {
  if (transport == Transport::nccl) return make_nccl_transport(world, device, exchanges, nccl_stream);
  Driver& driver = driver_of(device);
  if (transport == Transport::mpi) return make_staged_transport(world, locality, driver, exchanges);
  // Once it has seen a device pointer, Open MPI looks for the context at its next message of any kind to
  // each rank, and gives up direct copies to that rank if there is none. MPI_Finalize needs it too.
  together(world, [&] { driver.stay_current(); });
  return make_for_each_link(exchanges, [&](std::span<const Exchange>) {
    return make_direct_transport(world, driver, Residence::device);
  });
}

}  // namespace weft
