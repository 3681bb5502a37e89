#pragma once

#include <mpi.h>

#include <cmath>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>
#include <weftfft/types.hpp>

namespace weft {

/// Throws CommunicationError unless `status` is MPI_SUCCESS.
void check_mpi(int status, std::string_view call);

[[nodiscard]] bool is_complete(MPI_Request& request);

/// Throws UsageError before MPI_Init and after MPI_Finalize.
void require_mpi();

/// The same, and for a communicator that is null or joins two groups.
void require_usable(MPI_Comm comm);

/// The number that a rank of `from` has in `to`, if it is there.
std::optional<int> translate_rank(MPI_Comm from, int rank, MPI_Comm to);

/// One of MPI_THREAD_SINGLE and the like.
int provided_thread_level();

/// As the library that runs names itself. MPI need not have started.
std::string mpi_library();

/// A private MPI communicator whose calls return their errors. All that talks to other ranks is collective.
class Communicator {
 public:
  /// One process with no MPI. It has no handle.
  Communicator() = default;
  /// Duplicates `comm`, so that our messages never meet the caller's.
  explicit Communicator(MPI_Comm comm);
  Communicator(Communicator&& other) noexcept;
  Communicator& operator=(Communicator&&) = delete;
  /// Safe after MPI_Finalize.
  ~Communicator();

  [[nodiscard]] MPI_Comm handle() const { return comm_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// Never frees it. Messages that nobody has read would reach a later communicator with the same number.
  void keep_for_good() { is_kept_ = true; }

  /// The ranks that pass the same colour, in their present order.
  [[nodiscard]] Communicator split(int colour) const;
  /// The ranks that share this one's node.
  [[nodiscard]] Communicator node() const;

  void barrier() const;
  /// The same, but it sleeps and leaves the core to others. False if `patience` seconds have passed first.
  bool sleeping_barrier(double patience = INFINITY) const;
  [[nodiscard]] bool all(bool mine) const;
  /// Each value becomes the largest that any rank has in its place. The wait looks for faults, since ranks
  /// come here from waits for their devices.
  void maximize(std::span<Bytes> values) const;
  /// Each value becomes the sum of all ranks'.
  template <class T>
  void add_up(std::span<T> values) const {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, Index>);
    if (size_ == 1) return;
    MPI_Datatype type =
        std::is_integral_v<T> ? MPI_INT64_T : (sizeof(T) == sizeof(float) ? MPI_FLOAT : MPI_DOUBLE);
    check_mpi(
        MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), type, MPI_SUM, comm_),
        "MPI_Allreduce");
  }
  void broadcast(std::span<std::byte> bytes, int root) const;
  /// A string, or a vector of plain values. The other ranks learn the length first.
  template <class Sequence>
    requires requires(Sequence items) { items.resize(0); }
  [[nodiscard]] Sequence broadcast(Sequence items, int root) const {
    std::size_t length = items.size();
    broadcast(std::as_writable_bytes(std::span(&length, 1)), root);
    items.resize(length);
    broadcast(std::as_writable_bytes(std::span(items)), root);
    return items;
  }
  [[nodiscard]] std::vector<std::string> gather_text(const std::string& mine) const;
  /// All have the same number of axes.
  [[nodiscard]] std::vector<Box> gather_boxes(const Box& mine) const;

  /// Every rank's value, on every rank.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  [[nodiscard]] std::vector<T> gather(const T& mine) const {
    std::vector<T> values(size_, mine);
    if (size_ == 1) return values;
    check_mpi(MPI_Allgather(&mine, sizeof(T), MPI_BYTE, values.data(), sizeof(T), MPI_BYTE, comm_),
              "MPI_Allgather");
    return values;
  }

  /// Gives each rank its entry of `mine`, and returns what each has for this one.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  [[nodiscard]] std::vector<T> swap(const std::vector<T>& mine) const {
    std::vector<T> theirs(size_);
    check_mpi(MPI_Alltoall(mine.data(), sizeof(T), MPI_BYTE, theirs.data(), sizeof(T), MPI_BYTE, comm_),
              "MPI_Alltoall");
    return theirs;
  }

 private:
  struct Adopt {};
  Communicator(Adopt, MPI_Comm comm);

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  bool is_kept_ = false;
};

}  // namespace weft
