#include "transpose/requests.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace weft {
namespace {

// MPI counts in int. Messages between two ranks arrive in order, so the pieces need no tags.
constexpr Bytes kLargestPiece = 1_GiB;
constexpr int kTag = 0;

int piece(Bytes left) { return static_cast<int>(std::min(left, kLargestPiece)); }

bool are_complete(std::vector<MPI_Request>& requests) {
  int are_done = 0;
  check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &are_done, MPI_STATUSES_IGNORE),
            "MPI_Testall");
  if (are_done != 0) requests.clear();
  return are_done != 0;
}

}  // namespace

void Requests::check_running() const {
  if (is_stopped_) fail<CommunicationError>("The exchange was given up after a fault.");
}

void Requests::send(const std::byte* data, Bytes bytes, int peer) {
  const std::scoped_lock lock(mutex_);
  check_running();
  for (Bytes done = 0; done < bytes; done += kLargestPiece) {
    MPI_Request& request = sends_.emplace_back(MPI_REQUEST_NULL);
    check_mpi(MPI_Isend(data + done, piece(bytes - done), MPI_BYTE, peer, kTag, comm_, &request),
              "MPI_Isend");
  }
}

void Requests::receive(std::byte* data, Bytes bytes, int peer) {
  const std::scoped_lock lock(mutex_);
  check_running();
  for (Bytes done = 0; done < bytes; done += kLargestPiece) {
    MPI_Request& request = receives_.emplace_back(MPI_REQUEST_NULL);
    check_mpi(MPI_Irecv(data + done, piece(bytes - done), MPI_BYTE, peer, kTag, comm_, &request),
              "MPI_Irecv");
  }
}

bool Requests::have_left() {
  const std::scoped_lock lock(mutex_);
  check_running();
  return are_complete(sends_);
}

bool Requests::have_arrived() {
  const std::scoped_lock lock(mutex_);
  check_running();
  return are_complete(receives_);
}

// A receive that has begun cannot be cancelled, and ends because its sender still polls. Few MPIs can cancel
// a send, but once all ranks have stopped, nothing reads its buffer.
bool Requests::stop() {
  const std::scoped_lock lock(mutex_);
  if (!is_stopped_.exchange(true)) {
    for (MPI_Request& request : receives_) {
      if (request != MPI_REQUEST_NULL) check_mpi(MPI_Cancel(&request), "MPI_Cancel");
    }
    for (MPI_Request& request : sends_) {
      if (request != MPI_REQUEST_NULL) check_mpi(MPI_Request_free(&request), "MPI_Request_free");
    }
  }
  return are_complete(receives_);
}

}  // namespace weft
