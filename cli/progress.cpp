#include "cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <utility>

namespace weft::cli {
namespace {

using Seconds = Progress::Seconds;

constexpr int kBarWidth = 25;
constexpr Seconds kBetweenDrawings{0.1};
// A log gets a line for each tenth of a stage, but no more often than the one, and no less than the other.
constexpr Seconds kLeastBetweenLines{10};
constexpr Seconds kMostBetweenLines{300};

// mpirun hands its ranks a pipe, and passes what they write on to its own stderr.
bool stderr_reaches_a_terminal() {
  if (isatty(STDERR_FILENO) != 0) return true;
  std::error_code unknown;
  return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr &&
         std::filesystem::is_fifo("/proc/self/fd/2", unknown) &&
         std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), unknown)
             .string()
             .starts_with("/dev/pts/");
}

std::string format_duration(Seconds time) {
  const double seconds = time.count();
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Progress::Progress(int rank)
    : Progress(Outlet{rank == 0 ? &std::cerr : nullptr, stderr_reaches_a_terminal(),
                      [] { return Seconds(std::chrono::steady_clock::now().time_since_epoch()); }}) {}

Progress::Progress(Outlet outlet) : outlet_(std::move(outlet)), shown_at_(outlet_.clock()) {}

Progress::~Progress() { draw({}); }

void Progress::start(std::string stage, Index total) {
  stage_ = std::move(stage);
  total_ = total;
  done_ = 0;
  shown_percent_ = 0;
  started_ = outlet_.clock();
  show(true);
}

void Progress::advance(Index units) {
  done_ = std::min(done_ + units, total_);
  show(false);
}

void Progress::reach(std::string_view stage, Index done, Index total) {
  const std::string_view name = stage.substr(0, stage.find(','));
  note_ = stage.substr(name.size());
  if (name != stage_) start(std::string(name), total);
  if (done > done_) advance(done - done_);
}

void Progress::say(const std::string& line) {
  draw({});
  if (outlet_.stream != nullptr) *outlet_.stream << line + '\n' << std::flush;
}

int Progress::percent() const { return total_ == 0 ? 0 : static_cast<int>(100.0L * done_ / total_); }

std::string Progress::text_at(Seconds now) const {
  if (total_ == 0) return stage_;
  std::string text = stage_;
  if (outlet_.is_terminal)
    text += fmt::format(" [{:<{}}]", std::string(percent() * kBarWidth / 100, '#'), kBarWidth);
  text += fmt::format(" {}%{}", percent(), note_);
  if (done_ == 0 || done_ == total_) return text;
  const Seconds left = (now - started_) * static_cast<double>(total_ - done_) / static_cast<double>(done_);
  return fmt::format("{}, {} left", text, format_duration(left));
}

void Progress::show(bool is_new_stage) {
  if (outlet_.stream == nullptr) return;
  const Seconds now = outlet_.clock();
  const Seconds silence = now - shown_at_;
  if (outlet_.is_terminal) {
    if (!is_new_stage && silence < kBetweenDrawings) return;
    draw(text_at(now));
  } else {
    const bool has_news = is_new_stage || percent() >= shown_percent_ + 10;
    if (silence < (has_news ? kLeastBetweenLines : kMostBetweenLines)) return;
    say(text_at(now));
  }
  shown_at_ = now;
  shown_percent_ = percent();
}

// Spaces wipe the last bar on any terminal. The cursor goes back, so that an error would start its own line.
void Progress::draw(const std::string& bar) {
  if (bar.empty() && drawn_width_ == 0) return;
  *outlet_.stream << bar + std::string(drawn_width_ - std::min(drawn_width_, bar.size()), ' ') + '\r'
                  << std::flush;
  drawn_width_ = bar.size();
}

CompilerNotice::CompilerNotice(std::ostream* stream, Seconds patience, std::function<bool()> is_busy) {
  if (stream == nullptr) return;
  watcher_ = std::jthread([stream, patience, is_busy = std::move(is_busy)](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any sleeper;
    std::unique_lock lock(mutex);
    for (Seconds busy{}; busy < patience; busy += is_busy() ? kBetweenDrawings : Seconds()) {
      if (sleeper.wait_for(lock, stop, kBetweenDrawings, [&] { return stop.stop_requested(); })) return;
    }
    *stream << "Compiling kernels for these sizes. The next run will find them in the cache.\n" << std::flush;
  });
}

}  // namespace weft::cli
