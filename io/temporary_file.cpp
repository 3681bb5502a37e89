#include "io/temporary_file.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdint>
#include <system_error>

#include "core/fail.hpp"

namespace weft {
namespace {

// A handler may run at any time on any thread, so it reads only memory that is never freed.
struct Slot {
  enum class State : std::uint8_t { free, filling, temporary };
  std::atomic<State> state = State::free;
  std::array<char, PATH_MAX> path{};
};

std::array<Slot, 16> slots;
std::array<struct sigaction, NSIG> earlier_actions;

void remove_and_pass_on(int signal) {
  const int interrupted_errno = errno;
  remove_temporary_files();
  if (sigaction(signal, &earlier_actions[signal], nullptr) != 0 || raise(signal) != 0) _exit(128 + signal);
  errno = interrupted_errno;
}

void exchange_action(int signal, const struct sigaction* action, struct sigaction* earlier) {
  if (sigaction(signal, action, earlier) != 0) {
    fail<Error>("Cannot handle signal {}: {}.", signal, std::generic_category().message(errno));
  }
}

}  // namespace

TemporaryFile::TemporaryFile(const std::filesystem::path& path) : path_(path) {
  if (path.native().size() >= PATH_MAX) fail<UsageError>("The path {} is too long.", path.string());
  for (; slot_ < slots.size(); ++slot_) {
    Slot& slot = slots[slot_];
    auto expected = Slot::State::free;
    if (!slot.state.compare_exchange_strong(expected, Slot::State::filling)) continue;
    slot.path[path.native().copy(slot.path.data(), slot.path.size())] = '\0';
    slot.state = Slot::State::temporary;
    return;
  }
  fail<UsageError>("At most {} files can be written at a time.", slots.size());
}

TemporaryFile::~TemporaryFile() {
  unlink(path_.c_str());
  slots[slot_].state = Slot::State::free;
}

void remove_temporary_files() {
  for (const Slot& slot : slots) {
    if (slot.state == Slot::State::temporary) unlink(slot.path.data());
  }
}

void remove_temporary_files_on_signals() {
  struct sigaction action = {};
  action.sa_handler = remove_and_pass_on;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGALRM, SIGXCPU,
                           SIGABRT, SIGBUS, SIGSEGV}) {
    exchange_action(signal, nullptr, &earlier_actions[signal]);
    // Under nohup, a hangup must leave the job alone.
    if (earlier_actions[signal].sa_handler != SIG_IGN) exchange_action(signal, &action, nullptr);
  }
  action.sa_handler = SIG_IGN;
  exchange_action(SIGXFSZ, &action, nullptr);
}

}  // namespace weft
