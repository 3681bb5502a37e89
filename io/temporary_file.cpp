#include "io/temporary_file.hpp"

#include <unistd.h>

#include <array>
#include <csignal>

#include "core/descriptor.hpp"
#include "core/fail.hpp"

namespace weft {
namespace {

// A handler may run at any time on any thread, so it reads only memory that is never freed.
struct Entry {
  std::string path;
  Entry* earlier = nullptr;
  std::atomic<bool> is_alive = true;
};

std::atomic<Entry*> latest_entry = nullptr;
std::array<struct sigaction, NSIG> earlier_actions;

Entry& add_entry(const std::filesystem::path& path, bool is_alive) {
  auto* entry = new Entry{path, nullptr, is_alive};
  while (!latest_entry.compare_exchange_weak(entry->earlier, entry)) continue;
  return *entry;
}

void remove_file_or_folder(const char* path) {
  if (unlink(path) != 0 && errno == EISDIR) rmdir(path);
}

void remove_and_pass_on(int signal) {
  const int interrupted_errno = errno;
  remove_temporary_files();
  if (sigaction(signal, &earlier_actions[signal], nullptr) != 0 || raise(signal) != 0) _exit(128 + signal);
  errno = interrupted_errno;
}

void exchange_action(int signal, const struct sigaction* action, struct sigaction* earlier) {
  if (sigaction(signal, action, earlier) != 0) {
    fail<Error>("Cannot handle signal {}: {}.", signal, system_message());
  }
}

}  // namespace

TemporaryFile::TemporaryFile(const std::filesystem::path& path, bool is_kept)
    : path_(path), is_alive_(add_entry(path, !is_kept).is_alive) {}

TemporaryFile::~TemporaryFile() {
  if (is_alive_) remove_file_or_folder(path_.c_str());
  is_alive_ = false;
}

void remove_temporary_files() {
  for (const Entry* entry = latest_entry; entry != nullptr; entry = entry->earlier) {
    if (entry->is_alive) remove_file_or_folder(entry->path.c_str());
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
