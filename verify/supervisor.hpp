#pragma once

#include <algorithm>
#include <deque>
#include <list>
#include <memory>
#include <vector>

#include "verify/child_process.hpp"
#include "verify/run_context.hpp"

namespace weft::verify {

/// Runs batches in worker processes, as many at a time as cores and memory allow, and never touches a device
/// itself. A failure of any sort costs only its own case: the next one gets a fresh worker.
class Supervisor {
 public:
  Supervisor(const RunContext& context, std::vector<Batch> batches);

  /// Starts what has room, waits for a moment, and returns the records of the cases that have ended. Once the
  /// run must stop, it drops all other cases, and those that are under way get no record.
  std::vector<Record> step();
  [[nodiscard]] bool is_done() const { return queue_.empty() && busy_workers() == 0 && records_.empty(); }

 private:
  struct Task {
    Batch cases{};
    /// Set once it has been short of memory beside others.
    bool alone = false;
  };

  struct Worker {
    std::unique_ptr<ChildProcess> process;
    int team_size = 0;
    bool has_started = false;
    /// Its first case is the one under way.
    Task task{};
    Memory need{};

    [[nodiscard]] bool is_busy() const { return !task.cases.empty(); }
    void send_next_case() {
      process->send(to_message(Assignment{task.cases.front(), task.cases.size() == 1}));
    }
  };

  [[nodiscard]] Index busy_workers() const { return std::ranges::count_if(workers_, &Worker::is_busy); }
  [[nodiscard]] bool has_room_for(const Task& task) const;
  void start_next_task();
  void dismiss_idle(Index workers_to_keep);
  bool take_answers(Worker& worker);
  void end_case(Worker& worker, const Outcome& outcome);
  void cope_with_failed_start(Worker& worker, const std::string& loss);

  const RunContext& context_;
  int jobs_;
  std::deque<Task> queue_;
  std::list<Worker> workers_;
  std::vector<Record> records_;
};

}  // namespace weft::verify
