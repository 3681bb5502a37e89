#pragma once

#include <array>
#include <memory>
#include <span>
#include <weftfft/array.hpp>

#include "device/driver.hpp"

namespace weft::tomo {

/// Two pinned buffers, of which the host works on one while the device's own stream copies the other.
class StagingBuffers {
 public:
  StagingBuffers(const Device& device, Index size);
  StagingBuffers(const StagingBuffers&) = delete;
  StagingBuffers& operator=(const StagingBuffers&) = delete;
  /// Waits for the copies.
  ~StagingBuffers();

  /// Changes over to the other buffer, and waits for its last copy.
  std::span<float> swap();
  /// These queue a copy between the start of the present buffer and all of the view.
  void upload(const View& to);
  void download(const View& from);

 private:
  struct Slot {
    std::unique_ptr<Buffer> buffer;
    std::unique_ptr<Event> copied;
  };

  Device device_;
  Index size_;
  std::array<Slot, 2> slots_;
};

}  // namespace weft::tomo
