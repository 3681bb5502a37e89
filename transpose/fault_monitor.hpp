#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/failure.hpp"
#include "core/stopwatch.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// Makes one rank's fault or exit known to all ranks of a communicator, and frees what waits for that rank.
///
/// Every call of a plan starts with a meeting, which is one small reduction. A rank that exits enters the
/// next meeting too, and says so there. A rank with a fault does the same, and sends notices that bring the
/// waiting ranks to that meeting. A second reduction spreads the cause. Only then are streams released, so no
/// rank can take their output for a result. If a rank stays away, the job is aborted with the cause.
///
/// Nothing here blocks but meet(). transpose/monitors.hpp polls all the monitors of a process.
class FaultMonitor {
 public:
  /// What a plan has queued. These are called from any thread, and must not wait.
  class Work {
   public:
    virtual ~Work() = default;
    /// Throws after a fault of the device or of the network.
    [[nodiscard]] virtual bool is_done() = 0;
    /// After a fault, until it returns true: no message will be written to this rank's memory any more.
    [[nodiscard]] virtual bool stop_receiving() = 0;
    virtual void mark_failed(const Failure& fault) = 0;
    /// After that, at every poll: lets the streams run on without other ranks. True while they are idle.
    [[nodiscard]] virtual bool release() = 0;
  };

  using Words = std::array<std::int64_t, 10>;

  /// Collective.
  explicit FaultMonitor(MPI_Comm comm) : comm_(comm) {}

  void add(Work& work);
  void remove(Work& work);

  /// Collective, for one thread at a time. Each word's largest value on any rank. Throws a fault instead.
  Words meet(const Words& mine);
  /// Starts to tell the other ranks, unless a fault is known already.
  void report(const Failure& fault);
  /// This rank makes no more calls. That is a fault, in these words, if another rank makes one.
  void leave(const std::string& words);

  /// Tells a rank of another communicator, if it is one of these too, that this one waits for it there or no
  /// longer does.
  void tell_waiting(MPI_Comm other, int rank, bool waits);
  [[nodiscard]] bool is_awaited() const { return waiting_ranks_ > 0; }

  void poll() noexcept;
  [[nodiscard]] bool is_alarmed() const { return is_alarmed_; }
  /// All ranks have left.
  [[nodiscard]] bool has_ended() const { return stage_ == Stage::ended; }

 private:
  enum class Stage { idle, meeting, stopping, sharing, ended };

  struct Cause {
    /// How many faults came before. It tells late notices from new ones.
    std::int64_t number = 0;
    Failure::Kind kind{};
    std::array<char, 1015> text{};
  };
  struct Meeting {
    /// The largest claim's rank has the cause that counts. Zero is no fault.
    std::int64_t claim = 0;
    std::int64_t stays = 0;
    Words words{};
  };
  struct Entry {
    Work* work = nullptr;
    bool has_failed = false;
  };

  // The mutex is held in all of these.
  void inspect();
  template <class Message>
  [[nodiscard]] std::optional<Message> receive(int tag) const;
  /// The message must outlive the monitor's use of MPI.
  template <class Message>
  void send(const Message& message, int rank, int tag);
  void receive_notices();
  void sound_alarm(const Cause& cause, bool is_own);
  void enter_meeting(const Words& words);
  void advance();
  void conclude();
  [[nodiscard]] Cause own_cause(const Failure& failure) const;
  void keep_deadline(bool is_alarmed);

  Communicator comm_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::atomic<Stage> stage_ = Stage::idle;
  MPI_Request request_ = MPI_REQUEST_NULL;
  Meeting meeting_;
  /// What a meeting without a fault has given, until meet() takes it.
  std::optional<Words> answer_;
  std::optional<std::string> leaving_words_;
  std::atomic<int> waiting_ranks_ = 0;

  /// The fault that this rank has had or heard of, and the one that the ranks agree on.
  std::optional<Cause> cause_;
  bool is_own_cause_ = false;
  Cause shared_;
  /// MPI may read a notice at any time after it was sent.
  std::deque<Cause> sent_;
  std::int64_t faults_ = 0;
  /// As it was at the last meeting without a fault.
  std::int64_t faults_at_answer_ = 0;
  Failure last_fault_;
  std::atomic<bool> is_alarmed_ = false;
  Stopwatch alarm_age_;
};

/// Prints the message, and has MPI end every rank.
[[noreturn]] void abort_job(const std::string& message);

}  // namespace weft
