#include "tests/dist/nccl_stand_in.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "tests/dist/host_steps.hpp"

#pragma GCC visibility push(default)
#include <nccl.h>
#pragma GCC visibility pop

namespace {

// Carries one rank's messages to another, a piece at a time.
struct Mailbox {
  std::atomic<std::size_t> filled;
  std::array<std::byte, 1U << 18U> piece;
};

constexpr int kMostRanks = 8;
using Mailboxes = std::array<std::array<Mailbox, kMostRanks>, kMostRanks>;

struct Id {
  int maker;
  pid_t process;
  int file;
};

std::atomic<int> breaks = 0;

// Queued transfers keep it alive.
struct Channel {
  std::shared_ptr<Mailboxes> mailboxes;
  int rank = 0;
  int breaks_before = breaks;
  std::mutex mutex;
  bool is_aborted = false;

  [[nodiscard]] bool is_broken() const { return breaks != breaks_before; }
};

struct Transfer {
  std::shared_ptr<Channel> channel;
  Mailbox* mailbox = nullptr;
  bool sends = false;
  std::span<std::byte> left;

  void advance() {
    const std::scoped_lock lock(channel->mutex);
    if (channel->is_aborted) left = {};
    const std::size_t bytes = std::min(left.size(), mailbox->piece.size());
    if (bytes == 0 || channel->is_broken() || mailbox->filled != (sends ? 0 : bytes)) return;
    std::memcpy(sends ? mailbox->piece.data() : left.data(), sends ? left.data() : mailbox->piece.data(),
                bytes);
    mailbox->filled = sends ? bytes : 0;
    left = left.subspan(bytes);
  }
};

// Messages between two ranks keep their order. True when all have arrived.
bool advance(std::vector<Transfer>& transfers) {
  for (auto each = transfers.begin(); each != transfers.end(); ++each) {
    if (std::ranges::find(transfers, each->mailbox, &Transfer::mailbox) == each) each->advance();
  }
  std::erase_if(transfers, [](const Transfer& transfer) { return transfer.left.empty(); });
  return transfers.empty();
}

weft::NcclListener hear;
int id_maker = 0;
int opened = 0;
thread_local std::vector<Transfer> group;
thread_local void* group_stream = nullptr;

ncclResult_t tell(const std::string& call) { return !hear || hear(call) ? ncclSuccess : ncclSystemError; }

}  // namespace

struct ncclComm {
  int number;
  std::shared_ptr<Channel> channel;
};

namespace {

ncclResult_t close(const char* how, ncclComm_t comm) {
  const int number = comm->number;
  delete comm;
  return tell(fmt::format("{}: {}", number, how));
}

ncclResult_t add(bool sends, void* data, std::size_t bytes, int peer, ncclComm_t comm, cudaStream_t stream) {
  const ncclResult_t status = tell(fmt::format("{}: {} {} {} {}", comm->number, sends ? "send" : "receive",
                                               bytes, sends ? "to" : "from", peer));
  if (status != ncclSuccess) return status;
  const int me = comm->channel->rank;
  group.push_back({comm->channel,
                   &comm->channel->mailboxes->at(sends ? me : peer).at(sends ? peer : me),
                   sends,
                   {static_cast<std::byte*>(data), bytes}});
  group_stream = stream;
  return ncclSuccess;
}

}  // namespace

void weft::listen_to_nccl(int maker, NcclListener listener) {
  hear = std::move(listener);
  id_maker = maker;
  opened = 0;
}

void weft::break_nccl_links() { ++breaks; }

const char* ncclGetErrorString(ncclResult_t /*result*/) { return "planted"; }
ncclResult_t ncclGroupStart() { return ncclSuccess; }

ncclResult_t ncclGroupEnd() {
  if (!group.empty())
    weft::queue_host_step(group_stream,
                          [transfers = std::exchange(group, {})]() mutable { return advance(transfers); });
  return tell("launch");
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) { return close("destroy", comm); }

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  {
    const std::scoped_lock lock(comm->channel->mutex);
    comm->channel->is_aborted = true;
  }
  return close("abort", comm);
}

// The file stays open, since the other ranks may come for it at any time.
ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  const Id made{id_maker, getpid(), memfd_create("nccl", MFD_CLOEXEC)};
  std::memcpy(id, &made, sizeof made);
  return made.file >= 0 && ftruncate(made.file, sizeof(Mailboxes)) == 0 ? ncclSuccess : ncclSystemError;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int nranks, ncclUniqueId id, int rank) {
  Id given{};
  std::memcpy(&given, &id, sizeof given);
  const int number = ++opened;
  const ncclResult_t status =
      tell(fmt::format("{}: open as {} of {} with the id of {}", number, rank, nranks, given.maker));
  if (status != ncclSuccess) return status;
  const int file = open(fmt::format("/proc/{}/fd/{}", given.process, given.file).c_str(), O_RDWR | O_CLOEXEC);
  void* const memory = mmap(nullptr, sizeof(Mailboxes), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED || close(file) != 0) return ncclSystemError;
  *comm = new ncclComm{number, std::make_shared<Channel>()};
  (*comm)->channel->mailboxes.reset(static_cast<Mailboxes*>(memory),
                                    [](Mailboxes* all) { munmap(all, sizeof *all); });
  (*comm)->channel->rank = rank;
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  *error = comm->channel->is_broken() ? ncclRemoteError : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclSend(const void* sendbuff, size_t count, ncclDataType_t /*type*/, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return add(true, const_cast<void*>(sendbuff), count, peer, comm, stream);
}

ncclResult_t ncclRecv(void* recvbuff, size_t count, ncclDataType_t /*type*/, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return add(false, recvbuff, count, peer, comm, stream);
}
