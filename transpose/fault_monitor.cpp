#include "transpose/fault_monitor.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "core/fail.hpp"
#include "device/watch.hpp"
#include "transpose/log.hpp"

namespace weft {
namespace {

// The rank with the fault gives up first, so that the job's output has the cause once.
constexpr double kOwnPatience = 15;
constexpr double kOthersPatience = 20;
constexpr int kNoticeTag = 0;
constexpr int kWaitingTag = 1;

// A fault of a device brings faults of the network with it, and those make ranks exit. So the weightiest
// cause is taken for the first.
enum class Weight : std::int64_t { none, hearsay, exit, fault, device_fault };

}  // namespace

void abort_job(const std::string& message) {
  std::cerr << fmt::format("weftfft: {}\n", message) << std::flush;
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

void FaultMonitor::add(Work& work) {
  const std::scoped_lock lock(mutex_);
  // The fault came while this rank still made the plan. Faster ranks had theirs by then, and it has failed.
  const bool has_failed = faults_ != faults_at_answer_;
  entries_.push_back({&work, has_failed});
  if (has_failed) work.mark_failed(last_fault_);
}

void FaultMonitor::remove(Work& work) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const Entry& entry) { return entry.work == &work; });
}

FaultMonitor::Words FaultMonitor::meet(const Words& mine) {
  std::unique_lock lock(mutex_);
  if (leaving_words_) fail<UsageError>("MPI is being finalized, so plans take no more calls.");
  const std::int64_t faults_before = faults_;
  // A wait that cannot throw may have met the fault. The ranks that have thrown it will not come here.
  if (faults_ != faults_at_answer_) raise_announced_fault();
  lock.unlock();

  bool has_entered = false;
  wait_quietly(
      [&] {
        const std::scoped_lock held(mutex_);
        if (faults_ == faults_before && !has_entered && !cause_ && stage_ == Stage::idle) {
          enter_meeting(mine);
          has_entered = true;
        }
        if (stage_ == Stage::meeting) advance();
        return answer_ || faults_ != faults_before;
      },
      Pace::spin);

  lock.lock();
  // Other ranks act on a meeting that had no fault, so this one must too, whatever has happened since.
  if (answer_) return std::exchange(answer_, {}).value();
  const Failure fault = last_fault_;
  lock.unlock();
  wait_until([] { return true; }, Pace::spin);
  fault.raise();
}

void FaultMonitor::report(const Failure& fault) {
  const std::scoped_lock lock(mutex_);
  if (!cause_ && !leaving_words_ && stage_ <= Stage::meeting) sound_alarm(own_cause(fault), true);
}

void FaultMonitor::leave(const std::string& words) {
  const std::scoped_lock lock(mutex_);
  if (!leaving_words_) leaving_words_ = words;
}

void FaultMonitor::poll() noexcept {
  const std::scoped_lock lock(mutex_);
  if (stage_ == Stage::ended) return;
  const std::exception_ptr failure = failure_of([&] {
    if (!cause_ && stage_ <= Stage::meeting) inspect();
    advance();
    bool is_released = true;
    for (const Entry& entry : entries_) {
      if (entry.has_failed && !entry.work->release()) is_released = false;
    }
    keep_deadline(stage_ != Stage::ended && (cause_ || stage_ > Stage::meeting || !is_released));
  });
  if (!failure) return;
  abort_job(fmt::format("On rank {}: {}\nThe other ranks cannot be told, so the job is aborted.",
                        comm_.rank(), Failure::of(failure).message));
}

void FaultMonitor::inspect() {
  receive_notices();
  bool is_done = true;
  const std::exception_ptr failure = failure_of([&] {
    for (const Entry& entry : entries_) {
      if (!entry.has_failed && !entry.work->is_done()) is_done = false;
    }
  });
  if (failure) return sound_alarm(own_cause(Failure::of(failure)), true);
  // Other ranks still need what this one has queued.
  if (leaving_words_ && is_done && !cause_ && stage_ == Stage::idle) enter_meeting({});
}

template <class Message>
std::optional<Message> FaultMonitor::receive(int tag) const {
  int is_there = 0;
  MPI_Status status;
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, tag, comm_.handle(), &is_there, &status), "MPI_Iprobe");
  if (is_there == 0) return {};
  Message message{};
  check_mpi(
      MPI_Recv(&message, sizeof message, MPI_BYTE, status.MPI_SOURCE, tag, comm_.handle(), MPI_STATUS_IGNORE),
      "MPI_Recv");
  return message;
}

template <class Message>
void FaultMonitor::send(const Message& message, int rank, int tag) {
  comm_.keep_for_good();
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(MPI_Isend(&message, sizeof message, MPI_BYTE, rank, tag, comm_.handle(), &request), "MPI_Isend");
  check_mpi(MPI_Request_free(&request), "MPI_Request_free");
}

void FaultMonitor::receive_notices() {
  while (const std::optional<int> change = receive<int>(kWaitingTag)) waiting_ranks_ += *change;
  while (const std::optional<Cause> notice = receive<Cause>(kNoticeTag)) {
    if (notice->number == faults_ && !cause_) sound_alarm(*notice, false);
  }
}

void FaultMonitor::tell_waiting(MPI_Comm other, int rank, bool waits) {
  static constexpr std::array kChanges{-1, 1};
  const std::scoped_lock lock(mutex_);
  if (const std::optional<int> ours = translate_rank(other, rank, comm_.handle()))
    send(kChanges.at(waits ? 1 : 0), *ours, kWaitingTag);
}

// Each rank passes a notice on to those at distances of 1, 2, 4 and so on, which reaches all in few steps.
void FaultMonitor::sound_alarm(const Cause& cause, bool is_own) {
  log_debug("alarm: {}", cause.text.data());
  cause_ = cause;
  is_own_cause_ = is_own;
  keep_deadline(true);
  const Cause& notice = sent_.emplace_back(cause);
  for (std::int64_t distance = 1; distance < comm_.size(); distance *= 2)
    send(notice, static_cast<int>((comm_.rank() + distance) % comm_.size()), kNoticeTag);
}

void FaultMonitor::enter_meeting(const Words& words) {
  Weight weight = leaving_words_ ? Weight::exit : Weight::none;
  if (cause_) weight = cause_->kind == Failure::Kind::device ? Weight::device_fault : Weight::fault;
  if (cause_ && !is_own_cause_) weight = Weight::hearsay;
  const std::int64_t claim =
      static_cast<std::int64_t>(weight) * comm_.size() + comm_.size() - 1 - comm_.rank();
  meeting_ = {weight == Weight::none ? 0 : claim, !leaving_words_ || cause_ ? 1 : 0, words};
  shared_ = cause_.value_or(Cause{});
  if (weight == Weight::exit)
    shared_ = own_cause({Failure::Kind::communication, leaving_words_.value_or("")});
  check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &meeting_, sizeof meeting_ / sizeof(std::int64_t), MPI_INT64_T,
                           MPI_MAX, comm_.handle(), &request_),
            "MPI_Iallreduce");
  stage_ = Stage::meeting;
}

void FaultMonitor::advance() {
  if (stage_ == Stage::idle && cause_) enter_meeting({});
  if (stage_ == Stage::meeting && is_complete(request_)) {
    if (meeting_.claim == 0) {
      answer_ = meeting_.words;
      faults_at_answer_ = faults_;
      stage_ = Stage::idle;
      return;
    }
    stage_ = meeting_.stays == 0 ? Stage::ended : Stage::stopping;
    keep_deadline(stage_ == Stage::stopping);
  }
  if (stage_ == Stage::stopping) {
    const auto still_receives = [](const Entry& entry) { return !entry.work->stop_receiving(); };
    if (std::ranges::count_if(entries_, still_receives) > 0) return;
    // Unlike a broadcast, a reduction ends on no rank before all have entered it.
    if (comm_.size() - 1 - meeting_.claim % comm_.size() != comm_.rank()) shared_ = {};
    check_mpi(
        MPI_Iallreduce(MPI_IN_PLACE, &shared_, sizeof shared_, MPI_BYTE, MPI_BOR, comm_.handle(), &request_),
        "MPI_Iallreduce");
    stage_ = Stage::sharing;
  }
  if (stage_ == Stage::sharing && is_complete(request_)) conclude();
}

// The monitor is then ready for new plans.
void FaultMonitor::conclude() {
  last_fault_ = {shared_.kind, shared_.text.data()};
  log_debug("all ranks know: {}", last_fault_.message);
  comm_.keep_for_good();
  if (!leaving_words_) announce_fault(last_fault_);
  for (Entry& entry : entries_) {
    if (!std::exchange(entry.has_failed, true)) entry.work->mark_failed(last_fault_);
  }
  ++faults_;
  cause_.reset();
  stage_ = Stage::idle;
}

FaultMonitor::Cause FaultMonitor::own_cause(const Failure& failure) const {
  Cause cause{faults_, failure.kind};
  fmt::format_to_n(cause.text.begin(), cause.text.size() - 1, "On rank {}: {}", comm_.rank(),
                   failure.message);
  return cause;
}

void FaultMonitor::keep_deadline(bool is_alarmed) {
  if (!is_alarmed_.exchange(is_alarmed)) alarm_age_ = {};
  const double patience = cause_ && is_own_cause_ ? kOwnPatience : kOthersPatience;
  if (!is_alarmed || alarm_age_.seconds() < patience) return;
  if (stage_ == Stage::idle && !cause_) {
    abort_job(fmt::format("{}\nThe device of rank {} is still stuck after {:g} s, so the job is aborted.",
                          last_fault_.message, comm_.rank(), patience));
  }
  abort_job(fmt::format("{}\nNot all ranks have answered within {:g} s, so the job is aborted.",
                        cause_ ? cause_->text.data() : "A rank has failed or exited.", patience));
}

}  // namespace weft
