#include "verify/supervisor.hpp"

#include "core/fail.hpp"
#include "verify/worker.hpp"

namespace weft::verify {

Supervisor::Supervisor(const RunContext& context, std::vector<Batch> batches)
    : context_(context), jobs_(context.capacity.jobs) {
  for (Batch& batch : batches) {
    std::erase_if(batch, [&](const Case& what) {
      const auto shortfall = context.capacity.host_shortfall(what, std::max(1, team_size(what)));
      if (shortfall) records_.push_back(context.record_of(what, {Status::skipped, *shortfall}));
      return shortfall.has_value();
    });
    if (!batch.empty()) queue_.push_back({std::move(batch)});
  }
}

std::vector<Record> Supervisor::step() {
  while (!queue_.empty() && has_room_for(queue_.front())) start_next_task();
  std::vector<ChildProcess*> processes;
  for (const Worker& worker : workers_) processes.push_back(worker.process.get());
  ChildProcess::listen(processes);
  // Asked after listening: a scheduler that stops a job signals the workers too, and that is no crash.
  if (context_.must_stop()) {
    queue_.clear();
    workers_.clear();
  }
  for (auto next = workers_.begin(); next != workers_.end();) {
    const auto worker = next++;
    if (take_answers(*worker)) continue;
    if (worker->is_busy()) queue_.push_front(std::move(worker->task));
    workers_.erase(worker);
  }
  if (queue_.empty() && busy_workers() == 0) dismiss_idle(0);
  return std::exchange(records_, {});
}

// Tasks start in order, so small ones cannot starve a large one.
bool Supervisor::has_room_for(const Task& task) const {
  if (busy_workers() == 0) return true;
  if (task.alone || busy_workers() >= jobs_) return false;
  Memory total = context_.capacity.need_of(task.cases);
  for (const Worker& worker : workers_) {
    if (!worker.is_busy()) continue;
    if (worker.task.alone) return false;
    total = total + worker.need;
  }
  return total.fits_in(context_.capacity.room);
}

void Supervisor::start_next_task() {
  Task task = std::move(queue_.front());
  queue_.pop_front();
  if (task.alone) dismiss_idle(1);
  const int team = team_size(task.cases.front());
  auto worker = std::ranges::find_if(
      workers_, [&](const Worker& each) { return !each.is_busy() && each.team_size == team; });
  if (worker == workers_.end()) {
    dismiss_idle(task.alone ? 0 : jobs_ - 1);
    worker = workers_.insert(worker, {start_worker(context_.request, team, context_.worker_setup()), team});
  }
  worker->need = context_.capacity.need_of(task.cases);
  worker->task = std::move(task);
  worker->send_next_case();
}

void Supervisor::dismiss_idle(Index workers_to_keep) {
  std::list<Worker> leaving;
  for (auto next = workers_.begin(); next != workers_.end() && std::ssize(workers_) > workers_to_keep;) {
    const auto worker = next++;
    if (!worker->is_busy()) leaving.splice(leaving.end(), workers_, worker);
  }
  for (Worker& worker : leaving) worker.process->close_input();
  for (Worker& worker : leaving) worker.process->wait(kSecondsToEnd);
}

// False when the worker must go.
bool Supervisor::take_answers(Worker& worker) {
  while (const std::optional<std::string> message = worker.process->next_answer()) {
    // The first answer only describes the device.
    if (!std::exchange(worker.has_started, true)) continue;
    const auto outcome = parse_message<Outcome>(*message);
    end_case(worker, outcome);
    // A faulty kernel may have damaged anything in that process.
    if (outcome.status == Status::failed) return false;
    if (worker.is_busy()) worker.send_next_case();
  }
  const std::optional<std::string> loss = worker.process->loss(context_.request.timeout_seconds);
  if (!loss || !worker.is_busy()) return !loss;
  if (worker.has_started) {
    end_case(worker, {.status = Status::failed, .cause = *loss, .seconds = worker.process->silent_seconds()});
  } else {
    cope_with_failed_start(worker, *loss);
  }
  return false;
}

void Supervisor::end_case(Worker& worker, const Outcome& outcome) {
  Batch& cases = worker.task.cases;
  if (outcome.short_of_memory && !worker.task.alone) {
    queue_.push_back({{cases.front()}, true});
  } else {
    records_.push_back(context_.record_of(cases.front(), outcome));
  }
  cases.erase(cases.begin());
}

void Supervisor::cope_with_failed_start(Worker& worker, const std::string& loss) {
  if (worker.team_size > 0) {
    const Outcome skip{Status::skipped, fmt::format("Cannot start {} ranks.\n{}", worker.team_size, loss)};
    while (worker.is_busy()) end_case(worker, skip);
  } else if (workers_.size() > 1) {
    // The device may have room for no more contexts, or be in exclusive mode.
    jobs_ = static_cast<int>(workers_.size()) - 1;
  } else {
    fail<DeviceError>("A fresh worker cannot start, so the run cannot go on.\n{}", loss);
  }
}

}  // namespace weft::verify
