#pragma once

#include <vector>

#include "transpose/communicator.hpp"

namespace weft {

/// One MPI_Ialltoallv at a time, of bytes. It cannot be cancelled, so after a fault one that is not done must
/// never be destroyed, nor its buffers, nor its communicator.
class AllToAll {
 public:
  /// For each rank of the communicator, the size and the offset of its part of a buffer.
  struct Parts {
    std::vector<int> bytes;
    std::vector<int> offsets;
  };

  /// These must not change until it is done.
  Parts sent;
  Parts received;

  void start(const Communicator& comm, const std::byte* outbox, std::byte* inbox) {
    check_mpi(
        MPI_Ialltoallv(outbox, sent.bytes.data(), sent.offsets.data(), MPI_BYTE, inbox, received.bytes.data(),
                       received.offsets.data(), MPI_BYTE, comm.handle(), &request_),
        "MPI_Ialltoallv");
  }
  /// True too before the first start.
  [[nodiscard]] bool is_done() { return !is_pending() || is_complete(request_); }
  /// As far as is known, without asking MPI.
  [[nodiscard]] bool is_pending() const { return request_ != MPI_REQUEST_NULL; }

 private:
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace weft
