#include "device/cuda/driver.hpp"
#include "device/watch.hpp"

namespace weft::cuda {
namespace {

class CudaEvent final : public Event {
 public:
  CudaEvent(const CudaDriver& driver, Timing timing)
      : driver_(driver),
        event_(driver.make("make an event", api().cuEventCreate, api().cuEventDestroy,
                           timing == Timing::on ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING)) {}

  void record(Stream stream) override {
    driver_.call("mark a point in the stream", api().cuEventRecord, event_.get(), driver_.stream_of(stream));
  }

  void hold(Stream stream) override {
    driver_.call("order two streams", api().cuStreamWaitEvent, driver_.stream_of(stream), event_.get(),
                 CU_EVENT_WAIT_DEFAULT);
  }

  bool reached() override { return driver_.has_passed(api().cuEventQuery, event_.get()); }

  void wait() override {
    if (!is_watched()) return driver_.call(kFinishing, api().cuEventSynchronize, event_.get());
    wait_until([&] { return reached(); }, Pace::spin);
  }

  [[nodiscard]] double seconds_since(const Event& start) const override {
    float milliseconds = 0;
    driver_.call("time the stream's work", api().cuEventElapsedTime, &milliseconds,
                 dynamic_cast<const CudaEvent&>(start).event_.get(), event_.get());
    return 1e-3 * milliseconds;
  }

 private:
  const CudaDriver& driver_;
  Owned<CUevent> event_;
};

}  // namespace

std::unique_ptr<Event> CudaDriver::make_event(Timing timing) {
  return std::make_unique<CudaEvent>(*this, timing);
}

}  // namespace weft::cuda
