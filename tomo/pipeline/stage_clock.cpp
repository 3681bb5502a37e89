#include "tomo/pipeline/stage_clock.hpp"

#include "core/stopwatch.hpp"
#include "device/device_state.hpp"

namespace weft::tomo {

void StageClock::on_host(Stage stage, const std::function<void()>& work) {
  const Stopwatch stopwatch;
  work();
  seconds_[stage] += stopwatch.seconds();
}

void StageClock::on_device(Stage stage, const std::function<void()>& work) {
  collect();
  Driver& driver = driver_of(device_);
  Stretch stretch{stage, driver.make_event(Timing::on), driver.make_event(Timing::on)};
  stretch.start->record({});
  work();
  stretch.end->record({});
  queued_.push_back(std::move(stretch));
}

StageSeconds StageClock::seconds() {
  collect();
  return seconds_;
}

void StageClock::collect() {
  for (; !queued_.empty() && queued_.front().end->reached(); queued_.pop_front()) {
    const Stretch& stretch = queued_.front();
    seconds_[stretch.stage] += stretch.end->seconds_since(*stretch.start);
  }
}

}  // namespace weft::tomo
