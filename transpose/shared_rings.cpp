#include "transpose/shared_rings.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "core/fail.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

// With more slots than this, the copies in both directions already never wait for the host.
constexpr Index kMostSlots = 4;
// Each counter has a cache line, and the rings start on a page.
constexpr Bytes kWritten = 0;
constexpr Bytes kRead = 128;
constexpr Bytes kRingsStart = 4_KiB;

std::atomic_ref<Index> counter(std::byte* memory, Bytes place) {
  return std::atomic_ref(*reinterpret_cast<Index*>(memory + place));
}

[[noreturn]] void fail_in(std::string_view call) {
  fail<MemoryError>("{} failed: {}.", call, system_message());
}

// Unlike an MPI window, such a file is freed by each rank alone, and is not bounded by the size of /dev/shm.
Descriptor make_file(Bytes bytes) {
  Descriptor file(memfd_create("weftfft", MFD_CLOEXEC));
  if (!file.is_open()) fail_in("memfd_create");
  if (ftruncate(file.number(), bytes) != 0) fail_in("ftruncate");
  return file;
}

}  // namespace

void SharedRings::Unmap::operator()(std::byte* memory) const { munmap(memory, bytes); }

void SharedRings::Member::map(Driver& driver, const Descriptor& file, Bytes pinned_offset,
                              Bytes pinned_bytes) {
  const Bytes bytes = std::max(kRingsStart, pinned_offset + pinned_bytes);
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  if (start == MAP_FAILED) fail_in("mmap");
  memory = {static_cast<std::byte*>(start), Unmap{bytes}};
  pin = driver.pin({memory.get() + pinned_offset, static_cast<std::size_t>(pinned_bytes)});
  // A GPU's driver would copy pageable memory with the CPU, at both ends.
  if (!pin && pinned_bytes > 0 && driver.info().is_gpu)
    fail<DeviceError>("The device cannot pin shared memory.");
}

SharedRings::SharedRings(const Communicator& node, int rank, Driver& driver, const SlotBytes& slots,
                         Bytes bytes)
    : rank_(rank) {
  Bytes one_of_each = 0;
  for (const auto& [peer, slot_bytes] : slots) one_of_each += slot_bytes;
  const Index count = std::clamp<Index>(bytes / std::max<Bytes>(one_of_each, 1), 1, kMostSlots);
  const std::vector<int> ranks = node.gather(rank);
  std::vector<Ring> outgoing;
  for (Bytes end = kRingsStart; const int peer : ranks) {
    outgoing.push_back({end, slots.contains(peer) ? slots.at(peer) : 0, count});
    end += count * outgoing.back().slot_bytes;
  }
  const std::vector<Ring> incoming = node.swap(outgoing);

  const Descriptor mine = together(node, [&] {
    Descriptor file = make_file(kRingsStart + bytes);
    members_[rank].map(driver, file, kRingsStart, bytes);
    return file;
  });
  const std::vector<Descriptor> files = share_files(node, mine);
  together(node, [&] {
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      if (ranks[i] == rank) continue;
      Member& member = members_[ranks[i]];
      member.outgoing = outgoing[i];
      member.incoming = incoming[i];
      member.map(driver, files[i], incoming[i].offset, incoming[i].slots * incoming[i].slot_bytes);
    }
  });
}

bool SharedRings::can_write(int peer, Index chunk) const {
  const Member& receiver = members_.at(peer);
  return counter(receiver.memory.get(), kRead) + receiver.outgoing.slots > chunk;
}

std::byte* SharedRings::slot_to(int peer, Index chunk) const {
  return members_.at(rank_).memory.get() + members_.at(peer).outgoing.place_of(chunk);
}

void SharedRings::mark_written(Index chunks) { counter(members_.at(rank_).memory.get(), kWritten) = chunks; }

bool SharedRings::can_read(int peer, Index chunk) const {
  return counter(members_.at(peer).memory.get(), kWritten) > chunk;
}

std::byte* SharedRings::slot_from(int peer, Index chunk) const {
  const Member& sender = members_.at(peer);
  return sender.memory.get() + sender.incoming.place_of(chunk);
}

void SharedRings::mark_read(Index chunks) { counter(members_.at(rank_).memory.get(), kRead) = chunks; }

}  // namespace weft
