#include "transpose/timed_wait.hpp"

#include <future>
#include <thread>
#include <utility>

#include "core/fail.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

constexpr std::chrono::milliseconds kBetweenQuestions{100};
// After a failure, for work that is busy and not stuck. The program may be about to exit beneath it.
constexpr std::chrono::seconds kGrace{2};

// The work, with all that it owns, is gone by the time that its outcome is there.
std::shared_future<void> start_apart(std::function<void()> work) {
  std::packaged_task<void()> task([work = std::move(work)]() mutable { std::exchange(work, nullptr)(); });
  const std::shared_future<void> outcome = task.get_future();
  std::thread(std::move(task)).detach();
  return outcome;
}

}  // namespace

TimedWait::TimedWait(const Communicator& comm, std::string subject, std::chrono::duration<double> patience)
    : comm_(comm), subject_(std::move(subject)), patience_(patience) {}

void TimedWait::wait(const Poll& poll) const {
  const auto is_over = [&] {
    if (poll(kBetweenQuestions)) return true;
    if (running_.seconds() > patience_.count())
      fail<CommunicationError>("{} did not finish within {:g} s.", subject_, patience_.count());
    return false;
  };
  while (!comm_.all(together(comm_, is_over))) {
  }
}

void TimedWait::run(std::function<void()> work) const {
  std::shared_future<void> outcome;
  try {
    together(comm_, [&] { outcome = start_apart(std::move(work)); });
    wait([&](std::chrono::milliseconds time) {
      if (outcome.wait_for(time) != std::future_status::ready) return false;
      outcome.get();
      return true;
    });
  } catch (const Error&) {
    if (outcome.valid()) outcome.wait_for(kGrace);
    throw;
  }
}

}  // namespace weft
