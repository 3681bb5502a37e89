#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <utility>
#include <weftfft/device.hpp>

#include "core/fail.hpp"
#include "core/fork_guard.hpp"
#include "device/backends.hpp"
#include "device/device_state.hpp"
#include "device/watch.hpp"

namespace weft {
namespace {

// In order of preference.
constexpr std::array kBackends{Backend::cuda, Backend::opencl};

BackendStatus status_of(Backend backend) {
  try {
    guard_against_fork();
    return {.backend = backend,
            .devices = backend == Backend::cuda ? cuda::list_devices() : opencl::list_devices()};
  } catch (const Error& error) {
    return {.backend = backend, .problem = error.what()};
  }
}

// Stops at the first back end with a device, since merely starting another costs time and memory.
std::vector<DeviceInfo> preferred_devices(std::optional<Backend> wanted) {
  refuse_forked_child();
  std::string problems;
  for (const Backend backend : kBackends) {
    if (wanted && backend != *wanted) continue;
    BackendStatus status = status_of(backend);
    if (!status.devices.empty()) return std::move(status.devices);
    // OpenCL, perhaps on the CPU, would hide the fault behind a job that is merely slow.
    if (!wanted && backend == Backend::cuda && cuda::is_present()) {
      fail<UsageError>(
          "CUDA is installed here, but does not work. {} To run without it, ask for the back end opencl.",
          status.problem);
    }
    problems += fmt::format("\n  {}: {}", name_of(backend), status.problem);
  }
  fail<UsageError>("There is no device to run on.{}", problems);
}

// A device is opened once, so that an array made on one Device serves a plan made on an equal one.
std::shared_ptr<Driver> shared_driver(Backend backend, int index) {
  static std::mutex mutex;
  static std::map<std::pair<Backend, int>, std::weak_ptr<Driver>> open;
  const std::scoped_lock lock(mutex);
  std::weak_ptr<Driver>& entry = open[{backend, index}];
  std::shared_ptr<Driver> driver = entry.lock();
  if (!driver)
    entry = driver = backend == Backend::cuda ? cuda::open_device(index) : opencl::open_device(index);
  return driver;
}

std::shared_ptr<Driver> choose_driver(std::optional<Backend> wanted, int index) {
  const std::vector<DeviceInfo> devices = preferred_devices(wanted);
  const Backend backend = devices.front().backend;
  if (index < 0 || index >= std::ssize(devices)) {
    fail<UsageError>("There is no {} device {}. This machine has {}, numbered from 0.", name_of(backend),
                     index, devices.size());
  }
  return shared_driver(backend, index);
}

std::shared_ptr<const detail::DeviceState> state_for(const std::shared_ptr<Driver>& driver) {
  return std::make_shared<const detail::DeviceState>(detail::DeviceState{driver, driver->limits()});
}

}  // namespace

std::vector<BackendStatus> list_backends() {
  std::vector<BackendStatus> statuses(kBackends.size());
  std::ranges::transform(kBackends, statuses.begin(), status_of);
  return statuses;
}

std::vector<DeviceInfo> usable_devices(std::optional<Backend> backend) {
  std::vector<DeviceInfo> devices = preferred_devices(backend);
  if (devices.front().is_gpu) std::erase_if(devices, [](const DeviceInfo& device) { return !device.is_gpu; });
  return devices;
}

std::unique_ptr<Buffer> allocate_holding(Driver& driver, std::span<const std::byte> bytes) {
  std::unique_ptr<Buffer> buffer = driver.allocate(std::ssize(bytes));
  driver.upload({}, buffer->address(), bytes.data(), std::ssize(bytes));
  driver.finish({});
  return buffer;
}

void wait_for(Event& event, Timeout timeout) {
  if (!timeout) {
    event.wait();
  } else if (!wait_until([&] { return event.reached(); }, Pace::sleep, timeout->count())) {
    fail<DeviceError>("The device did not finish within {:g} s.", timeout->count());
  }
}

Device::Device(std::optional<Backend> backend, int index)
    : state_(state_for(choose_driver(backend, index))) {}
Device::Device(std::shared_ptr<const detail::DeviceState> state) : state_(std::move(state)) {}

Device Device::from_opencl_queue(void* queue) {
  guard_against_fork();
  return Device(state_for(opencl::open_queue(queue)));
}

const DeviceInfo& Device::info() const { return state_->driver->info(); }
Bytes Device::free_memory() const { return state_->driver->free_memory(); }
Stream Device::stream() const { return state_->driver->own_stream(); }

void Device::synchronize(Timeout timeout) const {
  const std::unique_ptr<Event> end = state_->driver->make_event(Timing::off);
  end->record({});
  wait_for(*end, timeout);
}

}  // namespace weft
