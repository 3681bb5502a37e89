#pragma once

#include <cmath>
#include <memory>
#include <span>
#include <string>
#include <weftfft/plan.hpp>

#include "device/box_piece.hpp"
#include "device/driver.hpp"
#include "device/watch.hpp"
#include "transpose/communicator.hpp"
#include "transpose/exchange.hpp"
#include "transpose/locality.hpp"

namespace weft {

class MessageTransport;

/// An exchange, with its buffers for one call.
struct ExchangeBuffers {
  const Exchange& exchange;
  Store send;
  Store receive;
  Stream stream;
  /// The seconds that the host waits for messages. In a call, a slow rank is no fault.
  double patience = INFINITY;
  /// With a first chunk: the stream has no more use for the memory of any chunk that is received.
  bool frees_all = false;
  /// Another transport with chunks under way, which a wait must keep advancing.
  MessageTransport* beside = nullptr;

  /// Where a message lies.
  [[nodiscard]] Address outgoing(ByteRange range) const { return send.place_of(range.offset, range.bytes); }
  [[nodiscard]] Address incoming(ByteRange range) const {
    return receive.place_of(range.offset, range.bytes);
  }
};

/// The interface between exchanges and what carries their messages. Every rank makes the same calls on its
/// message transport.
class MessageTransport {
 public:
  virtual ~MessageTransport() = default;

  /// The stream's work so far has filled this chunk of every message, and has no more use for the memory that
  /// the chunk is received into.
  virtual void post(const ExchangeBuffers& buffers, int chunk) = 0;
  /// For the oldest chunk that is not complete. The stream's later work finds what this rank receives of it,
  /// and may overwrite what it sends.
  virtual void complete(const ExchangeBuffers& buffers) = 0;
  /// Moves the posted chunks on without waiting. A host that waits for anything else must keep calling it.
  virtual void advance() {}

  /// The same for a wait of the transport's own.
  void advance_all(const ExchangeBuffers& buffers) {
    advance();
    if (buffers.beside != nullptr) buffers.beside->advance();
  }

  /// The rest may be called from any thread, and does not wait. This throws if a transfer has failed.
  virtual void check() {}
  /// After a fault, until they return true. The first ends what the host receives, and the second what the
  /// device waits for.
  [[nodiscard]] virtual bool stop_receiving() { return true; }
  [[nodiscard]] virtual bool abort() { return true; }
};

/// A CPU's kernels need the core on which the host would spin.
inline Pace pace_for(const Driver& driver) { return driver.info().is_gpu ? Pace::spin : Pace::sleep; }

/// What the planner must know of a message transport.
struct TransportTraits {
  /// The transport takes runs at even steps as one transfer. Otherwise each run is a message.
  bool gathers_runs = false;
  /// Device memory that its library takes, until that has been measured.
  Bytes reserve = 0;
  /// The transport allocates warm_up_bytes().
  bool warms_up = false;
};

/// The makers are collective, and `world` must outlive what they make. NCCL's kernels run on `nccl_stream`,
/// or on a stream of their own if that is null.
std::unique_ptr<MessageTransport> make_message_transport(Transport transport, const Communicator& world,
                                                         const Locality& locality, const Device& device,
                                                         std::span<const Exchange> exchanges,
                                                         const std::shared_ptr<SideStream>& nccl_stream);
/// Between nodes, a chunk goes as one message to each rank, or as one MPI_Alltoallv.
std::unique_ptr<MessageTransport> make_staged_transport(const Communicator& world, const Locality& locality,
                                                        Driver& driver, std::span<const Exchange> exchanges,
                                                        bool uses_alltoallv = false);
/// MPI takes the buffers as they are: host memory, or device memory after check_mpi_takes().
std::unique_ptr<MessageTransport> make_direct_transport(const Communicator& world, Driver& driver,
                                                        Residence residence);
std::unique_ptr<MessageTransport> make_nccl_transport(const Communicator& world, const Device& device,
                                                      std::span<const Exchange> exchanges,
                                                      const std::shared_ptr<SideStream>& stream = {});

Bytes staged_pinned_bytes(std::span<const Exchange> exchanges, std::span<const int> node_of, int rank);
/// To connect the ranks while planning: a byte to send, and one from each rank.
inline Bytes warm_up_bytes(int ranks) { return 1 + ranks; }

/// These throw UsageError, with the reason, where the message transport cannot work. The one for NCCL is
/// collective.
void check_mpi_takes(const Driver& driver);
void check_nccl_serves(const Locality& locality, const Driver& driver);

}  // namespace weft
