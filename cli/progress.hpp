#pragma once

#include <chrono>
#include <functional>
#include <ostream>
#include <string>
#include <thread>
#include <weftfft/types.hpp>

#include "device/programs.hpp"

namespace weft::cli {

/// Tells how far a run has come. On a terminal it redraws a bar, and wipes it at the end. In a log it adds a
/// plain line now and then, and none for a short run. Nothing in it is collective.
class Progress {
 public:
  using Seconds = std::chrono::duration<double>;

  struct Outlet {
    /// Null for silence.
    std::ostream* stream = nullptr;
    bool is_terminal = false;
    std::function<Seconds()> clock{};
  };

  /// Rank 0 speaks, on stderr, and the other ranks are silent.
  explicit Progress(int rank);
  explicit Progress(Outlet outlet);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Starts a stage, such as "reading", of `total` units of work. With 0 it shows its name alone.
  void start(std::string stage, Index total = 0);
  void advance(Index units = 1);
  /// Both at once, for work that counts for itself. What follows a comma is a note, and starts no stage.
  void reach(std::string_view stage, Index done, Index total);
  /// A line that stays, however short the run.
  void say(const std::string& line);

 private:
  [[nodiscard]] int percent() const;
  [[nodiscard]] std::string text_at(Seconds now) const;
  void show(bool is_new_stage);
  void draw(const std::string& bar);

  Outlet outlet_;
  std::string stage_;
  std::string note_;
  Index total_ = 0;
  Index done_ = 0;
  Seconds started_{};
  Seconds shown_at_{};
  int shown_percent_ = 0;
  std::size_t drawn_width_ = 0;
};

/// While it lives, it says once that kernels are being compiled, if that has taken so long in all.
class CompilerNotice {
 public:
  /// Null is for silence.
  explicit CompilerNotice(std::ostream* stream, Progress::Seconds patience = Progress::Seconds(3),
                          std::function<bool()> is_busy = is_compiling);

 private:
  std::jthread watcher_;
};

}  // namespace weft::cli
