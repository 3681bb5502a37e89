#include "verify/child_process.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <iostream>

#include "core/fail.hpp"

namespace weft::verify {
namespace {

// Sets an answer apart from whatever a driver, MPI or a sanitizer prints.
constexpr std::string_view kAnswerMark = "weftfft-verify answers ";
constexpr std::size_t kLongestRemarks = 2000;

// The parent's end and the child's. Sockets, since writing to a dead child's pipe would raise SIGPIPE.
std::pair<Descriptor, Descriptor> make_channel() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail<Error>("Cannot start a process: socketpair failed: {}.", system_message());
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// Returns an error number, or 0.
int spawn(pid_t& id, std::vector<std::string>& command, int input, int output, bool captures_stdout) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  // In its own group the child does not get a Ctrl-C, which would look like a crash.
  int error = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  if (error == 0) error = posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  if (error == 0) error = posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  if (error == 0 && captures_stdout) error = posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (error == 0) error = posix_spawnp(&id, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

ChildProcess::ChildProcess(Role role, std::vector<std::string> launcher,
                           const std::vector<std::string>& arguments)
    : name_(launcher.empty() ? "The worker" : "The launcher"), shows_output_(role == Role::rank) {
  // Read once: after a rebuild the link names a deleted file.
  static const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<std::string> command = std::move(launcher);
  command.push_back(program);
  command.insert(command.end(), arguments.begin(), arguments.end());

  Descriptor its_input;
  Descriptor its_output;
  std::tie(input_, its_input) = make_channel();
  std::tie(output_, its_output) = make_channel();
  if (const int error = spawn(id_, command, its_input.number(), its_output.number(), role == Role::worker)) {
    remarks_ = fmt::format("Cannot start {}: {}.", command[0], system_message(error));
    ending_ = "did not start";
  }
}

ChildProcess::~ChildProcess() {
  // SIGTERM first, so that a launcher can take its ranks down. A process that is stuck in a driver may
  // survive even SIGKILL, and the run must go on without it.
  constexpr double kPatience = 5;
  shows_output_ = false;
  for (const int number : {SIGTERM, SIGKILL}) {
    if (!signal(number) || wait(kPatience)) break;
  }
}

void ChildProcess::send(const std::string& message) {
  // A message is short and awaits its answer, so the socket has room. If the child has ended, `loss` tells.
  const std::string line = message + '\n';
  ::send(input_.number(), line.data(), line.size(), MSG_NOSIGNAL);
  silence_ = {};
}

bool ChildProcess::signal(int number) { return !ending_ && kill(-id_, number) == 0; }

void ChildProcess::check_for_end() {
  int status = 0;
  const pid_t ended = ending_ ? 0 : waitpid(id_, &status, WNOHANG);
  if (ended < 0) {
    ending_ = "ended";
  } else if (ended > 0 && WIFSIGNALED(status)) {
    ending_ = fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
  } else if (ended > 0) {
    exit_status_ = WEXITSTATUS(status);
    ending_ = fmt::format("exited with status {}", *exit_status_);
  }
}

void ChildProcess::listen(const std::vector<ChildProcess*>& children) {
  std::vector<pollfd> watched;
  for (const ChildProcess* child : children) watched.push_back({child->output_.number(), POLLIN, 0});
  // A child whose output has closed is about to end. If it is a rank, Slurm then kills the whole job step, so
  // the parent has little time to record the case.
  const int milliseconds = std::ranges::count(watched, -1, &pollfd::fd) > 0 ? 1 : 10;
  // A failure only cuts the sleep short.
  poll(watched.data(), watched.size(), milliseconds);
  for (ChildProcess* child : children) child->take_output();
}

void ChildProcess::take_output() {
  // Before reading, so that all the child has printed is in hand once it is known to have ended.
  check_for_end();
  // The cap keeps a child that never stops printing from holding us here.
  constexpr int kMostPieces = 256;
  std::array<char, 4096> piece{};
  for (int pieces = 0; pieces < kMostPieces && output_.is_open(); ++pieces) {
    const ssize_t count = recv(output_.number(), piece.data(), piece.size(), MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) break;
    if (count <= 0) output_ = Descriptor();
    for (const char letter : std::string_view(piece.data(), std::max<ssize_t>(count, 0))) {
      letter == '\n' ? take_line(std::exchange(unfinished_line_, {})) : unfinished_line_.push_back(letter);
    }
  }
  if (ending_) take_line(std::exchange(unfinished_line_, {}));
}

void ChildProcess::take_line(std::string_view line) {
  if (const std::size_t mark = line.find(kAnswerMark); mark != std::string_view::npos) {
    answers_.emplace_back(line.substr(mark + kAnswerMark.size()));
    if (!std::exchange(shows_output_, true) && !remarks_.empty()) std::cerr << remarks_ << '\n';
    has_answered_ = true;
    remarks_.clear();
    silence_ = {};
  } else if (!line.empty()) {
    if (shows_output_) std::cerr << fmt::format("{}\n", line);
    if (!remarks_.empty()) remarks_ += '\n';
    remarks_ += line;
    remarks_.resize(std::min(remarks_.size(), kLongestRemarks));
  }
}

bool ChildProcess::wait(double seconds) {
  for (const Stopwatch stopwatch; !ending_ && stopwatch.seconds() < seconds;) listen({this});
  return ending_.has_value();
}

std::optional<std::string> ChildProcess::next_answer() {
  if (answers_.empty()) return {};
  std::string next = std::move(answers_.front());
  answers_.pop_front();
  return next;
}

std::optional<std::string> ChildProcess::loss(double timeout_seconds) const {
  // A slow start is no fault of a case, so a short timeout does not apply to it.
  constexpr double kSecondsToStart = 120;
  const double patience = has_answered_ ? timeout_seconds : std::max(timeout_seconds, kSecondsToStart);
  if (!ending_ && silent_seconds() < patience) return {};
  const std::string event =
      ending_ ? fmt::format("{} {}.", name_, *ending_)
              : fmt::format("No answer came within {:g} s: it hangs, or needs a longer --timeout.", patience);
  return remarks_.empty() ? event : remarks_ + '\n' + event;
}

void start_as_child() {
  const rlimit no_core{0, 0};
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || setrlimit(RLIMIT_CORE, &no_core) != 0) {
    fail<Error>("Cannot set up a child process: {}.", system_message());
  }
}

void answer(std::string_view message) {
  if (!write_all(STDERR_FILENO, fmt::format("\n{}{}\n", kAnswerMark, message))) {
    fail<IoError>("Cannot answer the supervisor: {}.", system_message());
  }
}

void exit_with_error(const std::exception& error) {
  std::cerr << error.what() << '\n';
  std::_Exit(1);
}

}  // namespace weft::verify
