#include "tests/dist/host_steps.hpp"

#include <CL/cl.h>

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

namespace weft {
namespace {

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL has failed with " + std::to_string(status));
}

struct Step {
  cl_event before = nullptr;
  cl_event end = nullptr;
  std::function<bool()> run;

  // True once the queue has been let go on.
  bool advance() {
    cl_int state = CL_QUEUED;
    check(clGetEventInfo(before, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr));
    if (state != CL_COMPLETE || !run()) return false;
    run = nullptr;
    check(clSetUserEventStatus(end, CL_COMPLETE));
    check(clReleaseEvent(before));
    check(clReleaseEvent(end));
    return true;
  }
};

class Worker {
 public:
  Worker() { std::thread(&Worker::work, this).detach(); }

  void add(Step step) {
    const std::scoped_lock lock(mutex_);
    added_.push_back(std::move(step));
    changed_.notify_one();
  }

 private:
  [[noreturn]] void work() {
    for (std::list<Step> steps;;) {
      {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return !steps.empty() || !added_.empty(); });
        steps.splice(steps.end(), added_);
      }
      if (steps.remove_if([](Step& step) { return step.advance(); }) == 0)
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Step> added_;
};

}  // namespace

void queue_host_step(void* queue, std::function<bool()> step) {
  static auto* const worker = new Worker;
  auto* const commands = static_cast<cl_command_queue>(queue);
  cl_context context = nullptr;
  check(clGetCommandQueueInfo(commands, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context),
                              nullptr));
  cl_int status = CL_SUCCESS;
  Step queued{.end = clCreateUserEvent(context, &status), .run = std::move(step)};
  check(status);
  check(clEnqueueMarkerWithWaitList(commands, 0, nullptr, &queued.before));
  check(clEnqueueBarrierWithWaitList(commands, 1, &queued.end, nullptr));
  check(clFlush(commands));
  worker->add(std::move(queued));
}

}  // namespace weft
