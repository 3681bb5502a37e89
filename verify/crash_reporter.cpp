#include "verify/crash_reporter.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>

#include "core/fail.hpp"
#include "verify/worker_link.hpp"

namespace weft::verify {
namespace {

// A signal handler may not allocate, so all that it might say is made beforehand.
struct Speech {
  int signal = 0;
  std::string for_file{};
  std::string for_people{};
  struct sigaction earlier_action{};
};

struct Speeches {
  std::string path;
  std::array<Speech, 6> by_signal{{{SIGALRM}, {SIGSEGV}, {SIGBUS}, {SIGABRT}, {SIGFPE}, {SIGILL}}};
} speeches;

void compose(Speech& speech, const Record& record) {
  speech.for_file = to_line(record) + '\n';
  speech.for_people =
      format_record(record) + "An MPI job cannot outlive a rank. The same command resumes after this case.\n";
}

// The process is about to end, so a write that fails has no one left to tell.
void deliver(const Speech& speech) {
  const Descriptor file(open(speeches.path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (file.is_open()) write_all(file.number(), speech.for_file);
  write_all(STDOUT_FILENO, speech.for_people);
}

void speak(int signal) {
  const Speech& speech = *std::ranges::find(speeches.by_signal, signal, &Speech::signal);
  deliver(speech);
  // MPI's own handler adds a backtrace.
  if (signal == SIGALRM || sigaction(signal, &speech.earlier_action, nullptr) != 0 || raise(signal) != 0)
    _exit(1);
}

}  // namespace

CrashReporter::CrashReporter(std::function<Record(const Outcome&)> record_of, const std::string& results_path,
                             int rank, double timeout_seconds)
    : record_of_(std::move(record_of)) {
  speeches.path = results_path;
  for (Speech& speech : speeches.by_signal) {
    const std::string cause = speech.signal == SIGALRM
                                  ? timed_out(timeout_seconds)
                                  : fmt::format("Rank {} {}.", rank, killed_by(speech.signal));
    compose(speech, record_of_({.status = Status::failed, .cause = cause}));
    struct sigaction action{};
    action.sa_handler = speak;
    if (sigaction(speech.signal, &action, &speech.earlier_action) != 0) {
      fail<Error>("Cannot watch for crashes: {}.", system_message());
    }
  }
  // A hang holds up all ranks, and the first should be the one to tell.
  constexpr unsigned kHeadStart = 10;
  alarm(static_cast<unsigned>(std::ceil(timeout_seconds)) + (rank == 0 ? 0 : kHeadStart));
}

CrashReporter::~CrashReporter() {
  alarm(0);
  for (const Speech& speech : speeches.by_signal) sigaction(speech.signal, &speech.earlier_action, nullptr);
}

void CrashReporter::fail_with(const std::string& cause) const {
  Speech speech;
  compose(speech, record_of_({.status = Status::failed, .cause = cause}));
  deliver(speech);
  _exit(1);
}

}  // namespace weft::verify
