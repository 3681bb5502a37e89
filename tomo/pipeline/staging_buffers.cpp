#include "tomo/pipeline/staging_buffers.hpp"

#include <utility>

#include "device/device_state.hpp"
#include "tomo/pipeline/chunking.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {

StagingBuffers::StagingBuffers(const Device& device, Index size) : device_(device), size_(size) {
  Driver& driver = driver_of(device_);
  for (Slot& slot : slots_)
    slot = {driver.allocate_pinned(size * kValueBytes), driver.make_event(Timing::off)};
}

StagingBuffers::~StagingBuffers() {
  failure_of([&] { device_.synchronize(); });
}

std::span<float> StagingBuffers::swap() {
  std::swap(slots_[0], slots_[1]);
  slots_[0].copied->wait();
  return {reinterpret_cast<float*>(slots_[0].buffer->data()), static_cast<std::size_t>(size_)};
}

void StagingBuffers::upload(const View& to) {
  driver_of(device_).upload({}, address_of(to), slots_[0].buffer->data(), to.size() * kValueBytes);
  slots_[0].copied->record({});
}

void StagingBuffers::download(const View& from) {
  driver_of(device_).download({}, slots_[0].buffer->data(), address_of(from), from.size() * kValueBytes);
  slots_[0].copied->record({});
}

}  // namespace weft::tomo
