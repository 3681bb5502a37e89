#include "transpose/peer_group.hpp"

#include <algorithm>
#include <chrono>
#include <optional>

#include "core/box.hpp"
#include "core/fail.hpp"
#include "device/box_copy.hpp"
#include "device/device_state.hpp"
#include "transpose/agreement.hpp"
#include "transpose/file_passing.hpp"

namespace weft {
namespace {

// A rank's flag buffer has a row for each member: its three flags, a flag for the test, and the test pattern.
constexpr Index kWordsInRow = 1024;
constexpr Index kTestFlag = 3;
constexpr Index kPatternStart = 32;
constexpr Bytes kWord = sizeof(std::uint32_t);
constexpr std::chrono::seconds kPatience{10};

Bytes place(std::size_t member, Index word) {
  return (static_cast<Index>(member) * kWordsInRow + word) * kWord;
}

std::uint32_t pattern(std::size_t member, Index word) {
  return static_cast<std::uint32_t>(place(member, word)) * 2654435761U;
}

}  // namespace

PeerGroup::PeerGroup(const Communicator& node, int rank, Driver& driver, const Limits& limits, Kernel& copy,
                     Sharing sharing)
    : driver_(driver), ranks_(node.gather(rank)), me_(node.rank()), sharing_(sharing) {
  together(node, [&] {
    std::vector<std::uint32_t> flags(ranks_.size() * kWordsInRow);
    for (Index word = kPatternStart; word < kWordsInRow; ++word)
      flags[me_ * kWordsInRow + word] = pattern(me_, word);
    const Bytes bytes = flag_bytes(std::ssize(ranks_));
    own_flags_ =
        sharing == Sharing::as_files ? driver.peer_access()->allocate_as_file(bytes) : driver.allocate(bytes);
    driver.upload({}, own_flags_->address(), flags.data(), place(ranks_.size(), 0));
    driver.finish({});
  });
  try {
    flag_buffers_ = map_all(node, own_flags_->address());
    together(node, [&] { send_pattern(limits, copy); });
    together(node, [&] { check_pattern(); });
  } catch (const Error&) {
    unmap();
    node.barrier();
    throw;
  }
}

Bytes PeerGroup::flag_bytes(Index members) { return std::max(kLeastSharedBuffer, place(members, 0)); }

std::vector<Address> PeerGroup::map_all(const Communicator& node, Address mine) {
  PeerAccess& access = *driver_.peer_access();
  Descriptor file;
  auto tickets = node.gather(together(node, [&]() -> std::optional<MemoryTicket> {
    if (mine.handle == nullptr) return {};
    const MemoryTicket ticket = access.share({mine.handle});
    file = Descriptor(ticket.file);
    return ticket;
  }));
  const std::vector<Descriptor> files = share_files(node, file);
  const std::vector<Bytes> offsets = node.gather(mine.offset);
  return together(node, [&] {
    std::vector<Address> all(tickets.size());
    all[me_] = mine;
    for (std::size_t i = 0; i < tickets.size(); ++i) {
      std::optional<MemoryTicket>& ticket = tickets[i];
      if (!ticket || i == me_) continue;
      ticket->file = files[i].number();
      all[i] = mappings_.emplace_back(access.map(*ticket))->address() + offsets[i];
    }
    return all;
  });
}

void PeerGroup::finish_in_time() {
  const std::unique_ptr<Event> end = driver_.make_event(Timing::off);
  end->record({});
  wait_for(*end, kPatience);
}

// By a kernel's stores and a stream's flag, as in a real exchange.
void PeerGroup::send_pattern(const Limits& limits, Kernel& copy) {
  const Holder source{whole({kWordsInRow - kPatternStart}), place(me_, kPatternStart)};
  std::vector<BoxPiece> pieces;
  std::vector<Address> flags;
  for (std::size_t other = 0; other < flag_buffers_.size(); ++other) {
    flags.push_back(flag_buffers_[other] + place(me_, kTestFlag));
    const Bytes distance = driver_.peer_access()->distance(flag_buffers_[me_], flag_buffers_[other]);
    if (other != me_) pieces.push_back({source, {source.box, source.offset + distance}});
  }
  const BoxCopy stores(driver_, limits, copy, {f32}, pieces);
  stores.run({}, flag_buffers_[me_], flag_buffers_[me_]);
  driver_.peer_access()->raise({}, flags, 1);
  finish_in_time();
}

// The host looks first, since a stream that waits for a lost flag waits for ever.
void PeerGroup::check_pattern() {
  std::vector<std::uint32_t> words(ranks_.size() * kWordsInRow);
  driver_.download({}, words.data(), flag_buffers_[me_], place(ranks_.size(), 0));
  driver_.finish({});
  std::vector<Address> flags;
  for (std::size_t other = 0; other < flag_buffers_.size(); ++other) {
    bool arrived = words[other * kWordsInRow + kTestFlag] == 1;
    for (Index word = kPatternStart; word < kWordsInRow; ++word) {
      arrived = arrived && words[other * kWordsInRow + word] == pattern(other, word);
    }
    if (!arrived)
      fail<DeviceError>("a test pattern from rank {} did not reach rank {}", ranks_[other], ranks_[me_]);
    flags.push_back(flag_buffers_[me_] + place(other, kTestFlag));
  }
  driver_.peer_access()->await({}, flags, 1);
  finish_in_time();
}

std::size_t PeerGroup::member(int rank) const {
  return std::ranges::lower_bound(ranks_, rank) - ranks_.begin();
}

Address PeerGroup::flag(std::size_t owner, std::size_t raiser, Signal signal) const {
  return flag_buffers_[owner] + place(raiser, static_cast<Index>(signal));
}

std::vector<Address> PeerGroup::flags_at(std::span<const int> peers, Signal signal) const {
  std::vector<Address> flags;
  for (const int peer : peers) flags.push_back(flag(member(peer), me_, signal));
  return flags;
}

std::vector<Address> PeerGroup::flags_from(std::span<const int> peers, Signal signal) const {
  std::vector<Address> flags;
  for (const int peer : peers) flags.push_back(flag(me_, member(peer), signal));
  return flags;
}

}  // namespace weft
