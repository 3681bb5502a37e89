#pragma once

#include <weftfft/device.hpp>

#include "device/opencl/api.hpp"

namespace weft::opencl {

/// An open device: its context and its own queue.
class Context {
 public:
  explicit Context(cl_device_id device);
  /// Shares the caller's queue and its context. Throws UsageError unless the queue is in order.
  explicit Context(cl_command_queue queue);

  [[nodiscard]] cl_device_id device() const { return device_; }
  [[nodiscard]] cl_context handle() const { return context_.get(); }
  [[nodiscard]] cl_command_queue queue_of(Stream stream) const;
  [[nodiscard]] OwnedQueue make_queue() const;
  void check_stream(Stream stream) const;
  /// False for a handle that is certainly no `cl_mem` of this platform. The handle must be readable.
  [[nodiscard]] bool may_be_buffer(const void* handle) const;

 private:
  cl_device_id device_;
  OwnedContext context_;
  OwnedQueue queue_;
  /// What the platform's buffers begin with, or null if that is not known.
  const void* buffer_dispatch_ = nullptr;
};

bool has_property(cl_command_queue queue, cl_command_queue_properties property);

}  // namespace weft::opencl
