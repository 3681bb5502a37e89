#pragma once

#include <atomic>

#include "device/driver.hpp"
#include "device/opencl/devices.hpp"

namespace weft::opencl {

inline cl_mem memory_at(Address address) { return static_cast<cl_mem>(address.handle); }

bool has_property(cl_command_queue queue, cl_command_queue_properties property);

/// An open device: its context and its own queue.
class OpenClDriver final : public Driver {
 public:
  /// Given a caller's queue, the driver shares that queue and its context.
  explicit OpenClDriver(cl_device_id device, cl_command_queue queue = nullptr);

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] Limits limits() const override { return limits_; }
  [[nodiscard]] std::string identity() const override { return identity_of(device_); }
  void while_current(const std::function<void()>& work) const override { work(); }
  [[nodiscard]] bool has_pointers() const override { return false; }
  PeerAccess* peer_access() override { return nullptr; }

  // driver.cpp
  [[nodiscard]] Stream own_stream() const override { return Stream::opencl(queue_of({})); }
  void check_stream(Stream stream) const override;
  std::unique_ptr<SideStream> make_side_stream() override;
  void upload(Stream stream, Address to, const void* from, Bytes bytes) override;
  void download(Stream stream, void* to, Address from, Bytes bytes) override;
  void upload_rows(Stream stream, Address to, const std::byte* from, const Rows& rows) override;
  void download_rows(Stream stream, std::byte* to, Address from, const Rows& rows) override;
  void copy(Stream stream, Address to, Address from, Bytes bytes) override;
  void copy_rows(Stream stream, Pitched to, Pitched from, Index count, Bytes bytes) override;

  // memory.cpp
  [[nodiscard]] Bytes free_memory() const override { return info_.memory - used_; }
  [[nodiscard]] Region locate(Address address, Bytes bytes) const override;
  std::unique_ptr<Buffer> allocate(Bytes bytes) override;
  std::unique_ptr<Buffer> allocate_pinned(Bytes bytes) override;
  std::unique_ptr<Buffer> allocate_on_host(Bytes bytes) override;
  std::unique_ptr<Buffer> pin(std::span<std::byte> memory) override;

  // event.cpp
  std::unique_ptr<Event> make_event(Timing timing) override;
  void finish(Stream stream) override;

  // program.cpp
  [[nodiscard]] std::string compiler_identity() const override;
  [[nodiscard]] bool prefers_one_program() const override { return is_pocl(device_); }
  Binary compile(std::span<const KernelSource> kernels) override;
  std::vector<std::unique_ptr<Kernel>> load(const Binary& binary,
                                            std::span<const KernelSource> kernels) override;

  [[nodiscard]] cl_device_id device() const { return device_; }
  [[nodiscard]] cl_context context() const { return context_.get(); }
  [[nodiscard]] cl_command_queue queue_of(Stream stream) const;

  /// Calls one of the clEnqueue... functions with no events, and checks its status.
  void enqueue(std::string_view action, auto function, Stream stream, auto... arguments) const {
    check(function(queue_of(stream), arguments..., 0, nullptr, nullptr), action);
  }

 private:
  [[nodiscard]] OwnedQueue make_queue() const;
  [[nodiscard]] const void* find_buffer_dispatch() const;
  [[nodiscard]] OwnedMemory make_memory(cl_mem_flags flags, Bytes bytes, std::string_view what) const;
  [[nodiscard]] OwnedMemory make_host_memory(Bytes bytes) const;

  cl_device_id device_;
  OwnedContext context_;
  OwnedQueue queue_;
  DeviceInfo info_ = describe(device_);
  Limits limits_ = limits_of(device_);
  /// What the platform's buffers begin with, or null if that is not known.
  const void* buffer_dispatch_ = find_buffer_dispatch();
  /// A queue apart, so that allocating never waits for a transform.
  OwnedQueue allocating_ = make_queue();
  /// The device memory that was handed out. OpenCL cannot say how much is free.
  std::atomic<Bytes> used_ = 0;
};

}  // namespace weft::opencl
