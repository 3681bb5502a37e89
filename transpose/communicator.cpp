#include "transpose/communicator.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/fork_guard.hpp"
#include "core/launch.hpp"
#include "core/transform.hpp"
#include "device/watch.hpp"

namespace weft {
namespace {

bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  return MPI_Initialized(&started) == MPI_SUCCESS && MPI_Finalized(&ended) == MPI_SUCCESS && started != 0 &&
         ended == 0;
}

MPI_Comm duplicate(MPI_Comm comm) {
  require_usable(comm);
  MPI_Comm copy = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(comm, &copy), "MPI_Comm_dup");
  return copy;
}

}  // namespace

void require_mpi() {
  refuse_forked_child();
  if (!mpi_is_running())
    fail<UsageError>("MPI is not running. Call weftfft between MPI_Init and MPI_Finalize.");
}

void require_usable(MPI_Comm comm) {
  require_mpi();
  if (comm == MPI_COMM_NULL) fail<UsageError>("The communicator is MPI_COMM_NULL.");
  int between_groups = 0;
  check_mpi(MPI_Comm_test_inter(comm, &between_groups), "MPI_Comm_test_inter");
  if (between_groups != 0)
    fail<UsageError>("The communicator is an intercommunicator; merge its groups first.");
}

void check_mpi(int status, std::string_view call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  if (MPI_Error_string(status, text.data(), &length) != MPI_SUCCESS) length = 0;
  fail<CommunicationError>("{} failed with error {}: {}", call, status,
                           std::string_view(text.data(), length));
}

bool is_complete(MPI_Request& request) {
  int is_done = 0;
  check_mpi(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), "MPI_Test");
  return is_done != 0;
}

std::optional<int> translate_rank(MPI_Comm from, int rank, MPI_Comm to) {
  MPI_Group source = MPI_GROUP_NULL;
  MPI_Group target = MPI_GROUP_NULL;
  int translated = MPI_UNDEFINED;
  check_mpi(MPI_Comm_group(from, &source), "MPI_Comm_group");
  check_mpi(MPI_Comm_group(to, &target), "MPI_Comm_group");
  check_mpi(MPI_Group_translate_ranks(source, 1, &rank, target, &translated), "MPI_Group_translate_ranks");
  check_mpi(MPI_Group_free(&source), "MPI_Group_free");
  check_mpi(MPI_Group_free(&target), "MPI_Group_free");
  return translated == MPI_UNDEFINED ? std::nullopt : std::optional(translated);
}

int provided_thread_level() {
  int level = MPI_THREAD_SINGLE;
  check_mpi(MPI_Query_thread(&level), "MPI_Query_thread");
  return level;
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  check_mpi(MPI_Get_library_version(text.data(), &length), "MPI_Get_library_version");
  return text.data();
}

Communicator::Communicator(MPI_Comm comm) : Communicator(Adopt{}, duplicate(comm)) {
  // Any other communicator, such as MPI_COMM_SELF, may have one rank on purpose.
  if (comm == MPI_COMM_WORLD) check_launch(size_);
}

Communicator::Communicator(Adopt, MPI_Comm comm) : comm_(comm) {
  check_mpi(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  check_mpi(MPI_Comm_rank(comm_, &rank_), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(comm_, &size_), "MPI_Comm_size");
}

Communicator::Communicator(Communicator&& other) noexcept
    : comm_(std::exchange(other.comm_, MPI_COMM_NULL)),
      rank_(other.rank_),
      size_(other.size_),
      is_kept_(other.is_kept_) {}

// MPI_Comm_free is collective in name only: it marks the communicator, and waits for no rank.
Communicator::~Communicator() {
  if (comm_ != MPI_COMM_NULL && !is_kept_ && !is_forked_child() && mpi_is_running()) MPI_Comm_free(&comm_);
}

Communicator Communicator::split(int colour) const {
  if (comm_ == MPI_COMM_NULL) return {};
  MPI_Comm part = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split(comm_, colour, rank_, &part), "MPI_Comm_split");
  return {Adopt{}, part};
}

Communicator Communicator::node() const {
  if (comm_ == MPI_COMM_NULL) return {};
  MPI_Comm part = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part),
            "MPI_Comm_split_type");
  return {Adopt{}, part};
}

void Communicator::barrier() const {
  if (size_ > 1) check_mpi(MPI_Barrier(comm_), "MPI_Barrier");
}

bool Communicator::sleeping_barrier(double patience) const {
  if (size_ == 1) return true;
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Ibarrier(comm_, &request), "MPI_Ibarrier");
  return wait_quietly([&] { return is_complete(request); }, Pace::sleep, patience);
}

bool Communicator::all(bool mine) const {
  Bytes fails = mine ? 0 : 1;
  maximize({&fails, 1});
  return fails == 0;
}

void Communicator::maximize(std::span<Bytes> values) const {
  if (size_ == 1) return;
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_MAX,
                           comm_, &request),
            "MPI_Iallreduce");
  wait_quietly([&] { return is_complete(request); }, Pace::spin);
}

void Communicator::broadcast(std::span<std::byte> bytes, int root) const {
  constexpr std::size_t kLargestCount = std::size_t{1} << 30U;
  for (std::size_t done = 0; size_ > 1 && done < bytes.size(); done += kLargestCount) {
    const auto count = static_cast<int>(std::min(kLargestCount, bytes.size() - done));
    check_mpi(MPI_Bcast(&bytes[done], count, MPI_BYTE, root, comm_), "MPI_Bcast");
  }
}

std::vector<std::string> Communicator::gather_text(const std::string& mine) const {
  if (size_ == 1) return {mine};
  const std::vector<int> lengths = gather(static_cast<int>(mine.size()));
  std::vector<int> starts(size_);
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(starts.back() + lengths.back(), '\0');
  check_mpi(MPI_Allgatherv(mine.data(), lengths[rank_], MPI_CHAR, joined.data(), lengths.data(),
                           starts.data(), MPI_CHAR, comm_),
            "MPI_Allgatherv");
  std::vector<std::string> texts(size_);
  for (int rank = 0; rank < size_; ++rank) texts[rank] = joined.substr(starts[rank], lengths[rank]);
  return texts;
}

std::vector<Box> Communicator::gather_boxes(const Box& mine) const {
  struct Flat {
    std::array<Index, kMaxAxes> start;
    std::array<Index, kMaxAxes> shape;
  } flat{};
  std::ranges::copy(mine.start, flat.start.begin());
  std::ranges::copy(mine.shape, flat.shape.begin());

  std::vector<Box> boxes;
  for (const Flat& each : gather(flat)) {
    boxes.push_back({Shape(each.start.begin(), each.start.begin() + std::ssize(mine.shape)),
                     Shape(each.shape.begin(), each.shape.begin() + std::ssize(mine.shape))});
  }
  return boxes;
}

}  // namespace weft
