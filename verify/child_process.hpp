#pragma once

#include <sys/types.h>

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/descriptor.hpp"
#include "core/stopwatch.hpp"

// Every case runs in a child process, whose parent outlives a crash or a hang and records it. Messages go to
// the child on its standard input, and its answers come back on its standard error, one on each line.
namespace weft::verify {

/// The parent's end of another process of this program.
class ChildProcess {
 public:
  /// A worker's output is shown only once it has answered, so that a failed start is reported once, by
  /// `loss`. A rank prints for the user: it keeps the standard output, and all its messages are shown.
  enum class Role { worker, rank };

  /// The words of `launcher`, if any, come before the program.
  ChildProcess(Role role, std::vector<std::string> launcher, const std::vector<std::string>& arguments);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  /// Ends the child's process group if it has not ended.
  ~ChildProcess();

  /// What `loss` calls the child, as in "Rank 3".
  void set_name(std::string name) { name_ = std::move(name); }

  void send(const std::string& message);
  /// Lets an idle child end by itself, which a sanitizer needs for its report.
  void close_input() { input_ = Descriptor(); }
  /// False if the child has ended.
  bool signal(int number);

  /// Sleeps until one of the children prints, or for a moment. Then takes in what they have printed, and
  /// passes all but their answers on to stderr.
  static void listen(const std::vector<ChildProcess*>& children);
  /// Listens until the child ends, and says whether it did within that time.
  bool wait(double seconds);
  std::optional<std::string> next_answer();

  /// Since the last message or answer.
  [[nodiscard]] double silent_seconds() const { return silence_.seconds(); }
  /// Why no more answers will come: the child has ended, or its time is up.
  [[nodiscard]] std::optional<std::string> loss(double timeout_seconds) const;
  /// Nothing while the child runs, and if a signal has killed it.
  [[nodiscard]] std::optional<int> exit_status() const { return exit_status_; }

 private:
  void check_for_end();
  void take_output();
  void take_line(std::string_view line);

  std::string name_;
  pid_t id_ = 0;
  Descriptor input_;
  Descriptor output_;
  bool shows_output_;
  bool has_answered_ = false;
  /// Words such as "exited with status 1".
  std::optional<std::string> ending_;
  std::optional<int> exit_status_;
  std::deque<std::string> answers_;
  std::string unfinished_line_;
  /// The start of what the child has printed since its last answer.
  std::string remarks_;
  Stopwatch silence_;
};

/// For the child, before all else. A hung child must not outlive a parent that is killed, and thousands of
/// crashes must not fill a disk with core files.
void start_as_child();

/// For the child.
void answer(std::string_view message);

/// For the child. The error becomes the cause that the parent records. The exit skips MPI_Finalize, which
/// the other ranks may never reach.
[[noreturn]] void exit_with_error(const std::exception& error);

}  // namespace weft::verify
