#include "verify/worker_link.hpp"

#include <poll.h>

#include <filesystem>
#include <iostream>
#include <sstream>

#include "core/fail.hpp"
#include "verify/worker.hpp"

namespace weft::verify {
namespace {

constexpr std::size_t kLongestRemarks = 2000;

std::vector<std::string> worker_command(const std::string& launcher, int team_size) {
  // Read once: after a rebuild the link names a deleted file.
  static const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  if (team_size == 0) return {program, std::string(kWorkerFlag)};
  std::vector<std::string> command;
  std::istringstream words(launcher);
  for (std::string word; words >> word; command.push_back(word)) {
    if (const std::size_t hole = word.find("{}"); hole != std::string::npos) {
      word.replace(hole, 2, std::to_string(team_size));
    }
  }
  command.push_back(program);
  command.emplace_back(kTeamWorkerFlag);
  return command;
}

}  // namespace

WorkerLink::WorkerLink(const WorkerLaunch& launch, int team_size)
    : team_size_(team_size), timeout_seconds_(launch.timeout_seconds) {
  try {
    process_.emplace(worker_command(launch.launcher, team_size));
    process_->send(to_message(launch.briefing) + '\n');
  } catch (const UsageError& error) {
    ending_ = "did not start";
    remarks_ = error.what();
  }
}

void WorkerLink::assign(const Batch& batch) {
  if (process_) process_->send(to_message(batch) + '\n');
  silence_ = {};
}

void WorkerLink::listen() {
  if (!process_) return;
  // In this order, so that all it printed is in hand once it is known to have ended.
  ending_ = process_->ending();
  unfinished_line_ += process_->exchange();
  if (ending_) unfinished_line_ += '\n';
  std::size_t start = 0;
  for (std::size_t end = 0; (end = unfinished_line_.find('\n', start)) != std::string::npos;
       start = end + 1) {
    take_line(std::string_view(unfinished_line_).substr(start, end - start));
  }
  unfinished_line_.erase(0, start);
}

void WorkerLink::take_line(std::string_view line) {
  if (const std::size_t mark = line.find(kAnswerMark); mark != std::string_view::npos) {
    line.remove_prefix(mark + kAnswerMark.size());
    if (machine_) {
      outcomes_.push_back(parse_message<Outcome>(line));
    } else {
      std::cerr << remarks_ << (remarks_.empty() ? "" : "\n");
      machine_ = parse_message<Machine>(line);
    }
    remarks_.clear();
    silence_ = {};
  } else if (!line.empty()) {
    // Why a worker cannot start is told once, as the loss.
    if (machine_) std::cerr << line << '\n';
    if (!remarks_.empty()) remarks_ += '\n';
    remarks_ += line;
    remarks_.resize(std::min(remarks_.size(), kLongestRemarks));
  }
}

std::optional<Outcome> WorkerLink::next_outcome() {
  if (outcomes_.empty()) return {};
  Outcome outcome = std::move(outcomes_.front());
  outcomes_.pop_front();
  return outcome;
}

std::optional<std::string> WorkerLink::loss() const {
  // A slow start is no fault of a case, so a short timeout does not apply to it.
  constexpr double kSecondsToStart = 120;
  const double patience = machine_ ? timeout_seconds_ : std::max(timeout_seconds_, kSecondsToStart);
  if (!ending_ && silence_.seconds() < patience) return {};
  const std::string event = ending_
                                ? fmt::format("The {} {}.", team_size_ > 0 ? "launcher" : "worker", *ending_)
                                : timed_out(patience);
  return remarks_.empty() ? event : remarks_ + '\n' + event;
}

void WorkerLink::dismiss() {
  if (process_) process_->close_input();
}

void WorkerLink::await_end() {
  constexpr double kSecondsToEnd = 10;
  for (const Stopwatch stopwatch; !ending_ && stopwatch.seconds() < kSecondsToEnd; listen()) {
    await_any({descriptor()});
  }
}

void await_any(const std::vector<int>& descriptors) {
  constexpr int kMilliseconds = 10;
  std::vector<pollfd> watched;
  watched.reserve(descriptors.size());
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  if (poll(watched.data(), watched.size(), kMilliseconds) < 0 && errno != EINTR) {
    fail<Error>("Waiting for the workers failed: {}.", system_message());
  }
}

Machine survey(const WorkerLaunch& launch, int team_size) {
  WorkerLink scout(launch, team_size);
  for (;; await_any({scout.descriptor()})) {
    scout.listen();
    if (const std::optional<Machine> machine = scout.machine()) {
      scout.dismiss();
      scout.await_end();
      return *machine;
    }
    if (const auto loss = scout.loss()) fail<UsageError>("{}", *loss);
  }
}

std::string timed_out(double timeout_seconds) {
  return fmt::format("No answer came within {:g} s: it hangs, or needs a longer --timeout.", timeout_seconds);
}

}  // namespace weft::verify
