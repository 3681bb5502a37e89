#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <utility>

#include "device/driver.hpp"
#include "tomo/pipeline/stages.hpp"

namespace weft::tomo {

/// Adds up one rank's time by stage, and never makes the host wait for the device to do so.
class StageClock {
 public:
  explicit StageClock(Device device) : device_(std::move(device)) {}

  void on_host(Stage stage, const std::function<void()>& work);
  /// Times what `work` queues on the device's own stream.
  void on_device(Stage stage, const std::function<void()>& work);
  /// Once the device is done.
  [[nodiscard]] StageSeconds seconds();

 private:
  struct Stretch {
    Stage stage;
    std::unique_ptr<Event> start;
    std::unique_ptr<Event> end;
  };

  void collect();

  Device device_;
  std::deque<Stretch> queued_;
  StageSeconds seconds_;
};

}  // namespace weft::tomo
