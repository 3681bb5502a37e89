#include <mutex>

#include "core/fail.hpp"
#include "device/opencl/driver.hpp"
#include "device/watch.hpp"

namespace weft::opencl {
namespace {

using SharedEvent = std::shared_ptr<std::remove_pointer_t<cl_event>>;

class Marker final : public Event {
 public:
  Marker(const OpenClDriver& driver, Timing timing) : driver_(driver), timing_(timing) {}

  void record(Stream stream) override {
    cl_command_queue queue = driver_.queue_of(stream);
    if (timing_ == Timing::on && !has_property(queue, CL_QUEUE_PROFILING_ENABLE)) {
      fail<UsageError>("Timing needs a queue that was made with CL_QUEUE_PROFILING_ENABLE.");
    }
    cl_event event = nullptr;
    check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event), "mark a point in the queue");
    replace(OwnedEvent(event));
    // Otherwise the work may never start, and whoever polls for it waits forever.
    check(clFlush(queue), "submit the queue's work");
  }

  void hold(Stream stream) override {
    const SharedEvent point = latest();
    if (cl_event event = point.get()) {
      check(clEnqueueBarrierWithWaitList(driver_.queue_of(stream), 1, &event, nullptr), "order two queues");
    }
  }

  bool reached() override {
    const SharedEvent point = latest();
    if (!point) return true;
    const auto state = query<cl_int>(clGetEventInfo, point.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (state < 0) check(state, "finish the queue's work");
    return state == CL_COMPLETE;
  }

  void wait() override {
    if (is_watched()) wait_until([&] { return reached(); }, driver_.info().is_gpu ? Pace::spin : Pace::sleep);
    const SharedEvent point = latest();
    if (cl_event event = point.get()) check(clWaitForEvents(1, &event), "finish the queue's work");
  }

  [[nodiscard]] double seconds_since(const Event& start) const override {
    return 1e-9 * static_cast<double>(nanoseconds() - dynamic_cast<const Marker&>(start).nanoseconds());
  }

 private:
  // One thread may record a new point while another still waits for the old one.
  void replace(SharedEvent event) {
    const std::scoped_lock lock(mutex_);
    event_.swap(event);
  }

  [[nodiscard]] SharedEvent latest() const {
    refuse_forked_child();
    const std::scoped_lock lock(mutex_);
    return event_;
  }

  [[nodiscard]] std::int64_t nanoseconds() const {
    return static_cast<std::int64_t>(
        query<cl_ulong>(clGetEventProfilingInfo, latest().get(), CL_PROFILING_COMMAND_END));
  }

  const OpenClDriver& driver_;
  Timing timing_;
  mutable std::mutex mutex_;
  SharedEvent event_;
};

}  // namespace

std::unique_ptr<Event> OpenClDriver::make_event(Timing timing) {
  return std::make_unique<Marker>(*this, timing);
}

void OpenClDriver::finish(Stream stream) {
  if (!is_watched()) return check(clFinish(queue_of(stream)), "finish the queue's work");
  Marker end(*this, Timing::off);
  end.record(stream);
  end.wait();
}

}  // namespace weft::opencl
