#include "verify/supervisor.hpp"

#include <algorithm>
#include <deque>
#include <list>

#include "core/fail.hpp"

namespace weft::verify {
namespace {

struct Task {
  Batch cases{};
  /// Set once it has been short of memory beside others.
  bool alone = false;
};

struct WorkerSlot {
  WorkerSlot(const WorkerLaunch& launch, int team_size) : worker(launch, team_size) {}

  [[nodiscard]] bool is_busy() const { return !task.cases.empty(); }

  WorkerLink worker;
  /// Its first case is the one under way.
  Task task;
  Memory need;
  Stopwatch on_this_case;
};

class Supervisor {
 public:
  Supervisor(const WorkerLaunch& launch, const Capacity& capacity, const Observer& observer)
      : launch_(launch), capacity_(capacity), observer_(observer) {}

  void enqueue(Batch batch) {
    std::erase_if(batch, [&](const Case& what) {
      const auto shortfall = capacity_.host_shortfall(what, std::max(1, team_size(what)));
      if (shortfall) observer_.record(what, {.status = Status::skipped, .cause = *shortfall});
      return shortfall.has_value();
    });
    if (!batch.empty()) queue_.push_back({std::move(batch)});
  }

  void run() {
    while (!queue_.empty() || any_busy()) {
      while (!queue_.empty() && has_room_for(queue_.front())) start_next();
      std::vector<int> descriptors;
      for (const WorkerSlot& slot : slots_) descriptors.push_back(slot.worker.descriptor());
      await_any(descriptors);
      for (WorkerSlot& slot : slots_) slot.worker.listen();
      // Asked after listening: a scheduler that stops a job signals the workers too, and that is no crash.
      if (!observer_.keep_going()) return;
      for (auto slot = slots_.begin(); slot != slots_.end();) {
        slot = attend(*slot) ? std::next(slot) : vacate(slot);
      }
    }
    dismiss_idle(0);
  }

 private:
  [[nodiscard]] bool any_busy() const { return std::ranges::any_of(slots_, &WorkerSlot::is_busy); }

  // Tasks start in order, so small ones cannot starve a large one.
  [[nodiscard]] bool has_room_for(const Task& task) const {
    if (!any_busy()) return true;
    if (task.alone || std::ranges::count_if(slots_, &WorkerSlot::is_busy) >= capacity_.jobs) return false;
    Memory total = capacity_.need_of(task.cases);
    for (const WorkerSlot& slot : slots_) {
      if (!slot.is_busy()) continue;
      if (slot.task.alone) return false;
      total = total + slot.need;
    }
    return total.fits_in(capacity_.room);
  }

  void start_next() {
    Task task = std::move(queue_.front());
    queue_.pop_front();
    if (task.alone) dismiss_idle(1);
    WorkerSlot& slot = slot_for(team_size(task.cases.front()), task.alone ? 1 : capacity_.jobs);
    slot.worker.assign(task.cases);
    slot.need = capacity_.need_of(task.cases);
    slot.task = std::move(task);
    slot.on_this_case = {};
  }

  WorkerSlot& slot_for(int team, int most_slots) {
    for (WorkerSlot& slot : slots_) {
      if (!slot.is_busy() && slot.worker.team_size() == team) return slot;
    }
    dismiss_idle(most_slots - 1);
    return slots_.emplace_back(launch_, team);
  }

  void dismiss_idle(Index slots_to_keep) {
    std::list<WorkerSlot> leaving;
    for (auto next = slots_.begin(); next != slots_.end() && std::ssize(slots_) > slots_to_keep;) {
      const auto slot = next++;
      if (!slot->is_busy()) leaving.splice(leaving.end(), slots_, slot);
    }
    for (WorkerSlot& slot : leaving) slot.worker.dismiss();
    for (WorkerSlot& slot : leaving) slot.worker.await_end();
  }

  // False when the worker must go.
  bool attend(WorkerSlot& slot) {
    while (const std::optional<Outcome> outcome = slot.worker.next_outcome()) {
      settle(slot, *outcome);
      // A faulty kernel may have damaged anything in that process.
      if (outcome->status == Status::failed) return false;
    }
    const std::optional<std::string> loss = slot.worker.loss();
    if (!loss) return true;
    if (!slot.is_busy()) return false;
    if (slot.worker.machine()) {
      settle(slot, {.status = Status::failed, .cause = *loss, .seconds = slot.on_this_case.seconds()});
    } else {
      cope_with_failed_start(slot, *loss);
    }
    return false;
  }

  void settle(WorkerSlot& slot, const Outcome& outcome) {
    Batch& cases = slot.task.cases;
    if (outcome.short_of_memory && !slot.task.alone) {
      queue_.push_back({{cases.front()}, true});
    } else {
      observer_.record(cases.front(), outcome);
    }
    cases.erase(cases.begin());
    slot.on_this_case = {};
  }

  std::list<WorkerSlot>::iterator vacate(std::list<WorkerSlot>::iterator slot) {
    if (slot->is_busy()) queue_.push_front(std::move(slot->task));
    return slots_.erase(slot);
  }

  void cope_with_failed_start(WorkerSlot& slot, const std::string& loss) {
    if (const int ranks = slot.worker.team_size(); ranks > 0) {
      const Outcome skip{.status = Status::skipped,
                         .cause = fmt::format("Cannot start {} ranks.\n{}", ranks, loss)};
      while (slot.is_busy()) settle(slot, skip);
    } else if (slots_.size() > 1) {
      // The device may have room for no more contexts, or be in exclusive mode.
      capacity_.jobs = static_cast<int>(slots_.size()) - 1;
    } else {
      fail<DeviceError>("A fresh worker cannot start, so the run cannot go on.\n{}", loss);
    }
  }

  const WorkerLaunch& launch_;
  Capacity capacity_;
  const Observer& observer_;
  std::deque<Task> queue_;
  std::list<WorkerSlot> slots_;
};

}  // namespace

void supervise(std::vector<Batch> batches, const WorkerLaunch& launch, const Capacity& capacity,
               const Observer& observer) {
  Supervisor supervisor(launch, capacity, observer);
  for (Batch& batch : batches) supervisor.enqueue(std::move(batch));
  supervisor.run();
}

}  // namespace weft::verify
