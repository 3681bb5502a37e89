#include "device/driver.hpp"

#include <array>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "device/backends.hpp"
#include "device/opencl/context.hpp"
#include "device/opencl/devices.hpp"
#include "device/opencl/event.hpp"
#include "device/opencl/memory.hpp"
#include "device/opencl/program.hpp"

namespace weft::opencl {
namespace {

class SideQueue final : public SideStream {
 public:
  explicit SideQueue(const Context& context) : queue_(context.make_queue()) {}
  [[nodiscard]] Stream stream() const override { return Stream::opencl(queue_.get()); }

 private:
  OwnedQueue queue_;
};

// Rows, as OpenCL's copies of rectangles take them.
struct Rectangle {
  using Triple = std::array<std::size_t, 3>;

  Rectangle(Address address, const Rows& rows)
      : device_origin{static_cast<std::size_t>(address.offset), 0, 0},
        extents{static_cast<std::size_t>(rows.bytes), static_cast<std::size_t>(rows.count), 1} {}

  Triple device_origin;
  Triple host_origin{};
  Triple extents;
};

class OpenClDriver final : public Driver {
 public:
  explicit OpenClDriver(Context context)
      : context_(std::move(context)),
        info_(describe(context_.device())),
        limits_(limits_of(context_.device())),
        allocator_(context_, info_.memory, limits_.largest_allocation) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] Limits limits() const override { return limits_; }
  [[nodiscard]] std::string identity() const override { return identity_of(context_.device()); }
  [[nodiscard]] Bytes free_memory() const override { return allocator_.free_bytes(); }
  [[nodiscard]] Stream own_stream() const override { return Stream::opencl(context_.queue_of({})); }
  void check_stream(Stream stream) const override { context_.check_stream(stream); }
  [[nodiscard]] Region locate(Address address, Bytes bytes) const override {
    return opencl::locate(context_, address, bytes);
  }
  void while_current(const std::function<void()>& work) const override { work(); }

  std::unique_ptr<Buffer> allocate(Bytes bytes) override { return allocator_.allocate(bytes); }
  std::unique_ptr<PinnedBuffer> allocate_pinned(Bytes bytes) override {
    return allocator_.allocate_pinned(bytes);
  }
  std::unique_ptr<Buffer> allocate_on_host(Bytes bytes) override {
    return allocator_.allocate_on_host(bytes);
  }

  std::unique_ptr<Pin> pin(std::span<std::byte>) override { return nullptr; }

  void upload(Stream stream, Address to, const void* from, Bytes bytes) override {
    if (bytes == 0) return;
    check(clEnqueueWriteBuffer(context_.queue_of(stream), memory_at(to), CL_FALSE, to.offset, bytes, from, 0,
                               nullptr, nullptr),
          "copy to the device");
  }

  void download(Stream stream, void* to, Address from, Bytes bytes) override {
    if (bytes == 0) return;
    check(clEnqueueReadBuffer(context_.queue_of(stream), memory_at(from), CL_FALSE, from.offset, bytes, to, 0,
                              nullptr, nullptr),
          "copy from the device");
  }

  void upload_rows(Stream stream, Address to, const std::byte* from, const Rows& rows) override {
    if (rows.count <= 1) return upload(stream, to, from, rows.count * rows.bytes);
    const Rectangle area(to, rows);
    check(clEnqueueWriteBufferRect(context_.queue_of(stream), memory_at(to), CL_FALSE,
                                   area.device_origin.data(), area.host_origin.data(), area.extents.data(),
                                   rows.device_pitch, 0, rows.host_pitch, 0, from, 0, nullptr, nullptr),
          "copy rows to the device");
  }

  void download_rows(Stream stream, std::byte* to, Address from, const Rows& rows) override {
    if (rows.count <= 1) return download(stream, to, from, rows.count * rows.bytes);
    const Rectangle area(from, rows);
    check(clEnqueueReadBufferRect(context_.queue_of(stream), memory_at(from), CL_FALSE,
                                  area.device_origin.data(), area.host_origin.data(), area.extents.data(),
                                  rows.device_pitch, 0, rows.host_pitch, 0, to, 0, nullptr, nullptr),
          "copy rows from the device");
  }

  void copy(Stream stream, Address to, Address from, Bytes bytes) override {
    if (bytes == 0) return;
    check(clEnqueueCopyBuffer(context_.queue_of(stream), memory_at(from), memory_at(to), from.offset,
                              to.offset, bytes, 0, nullptr, nullptr),
          "copy within the device");
  }

  void finish(Stream stream) override {
    check(clFinish(context_.queue_of(stream)), "finish the queue's work");
  }
  std::unique_ptr<Event> make_event(Timing timing) override { return opencl::make_event(context_, timing); }
  std::unique_ptr<SideStream> make_side_stream() override { return std::make_unique<SideQueue>(context_); }
  PeerAccess* peer_access() override { return nullptr; }

  [[nodiscard]] std::string compiler_identity() const override { return opencl::compiler_identity(context_); }
  [[nodiscard]] bool prefers_one_program() const override { return is_pocl(context_.device()); }

  Binary compile(std::span<const KernelSource> kernels) override {
    const std::scoped_lock lock(compiler_mutex);
    return opencl::compile(context_, kernels);
  }

  std::vector<std::unique_ptr<Kernel>> load(const Binary& binary,
                                            std::span<const KernelSource> kernels) override {
    const std::scoped_lock lock(compiler_mutex);
    return opencl::load(context_, binary, kernels);
  }

 private:
  Context context_;
  DeviceInfo info_;
  Limits limits_;
  Allocator allocator_;
  // Two builds at once in one context corrupt some implementations, Oclgrind among them, and the drivers of
  // a caller's queues may share a context.
  static inline std::mutex compiler_mutex;
};

// A PoCL binary holds finished code, yet each process compiles a variant of every kernel at its first launch,
// and another for large grids. Only this setting stops that. It covers the whole process, so the user's own
// value stands, and it is not made for a caller who brings a queue, and with it kernels of their own.
void keep_pocl_from_recompiling() {
  if (setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", /*replace=*/0) != 0) throw std::bad_alloc();
}

}  // namespace

std::shared_ptr<Driver> open_device(int index) {
  cl_device_id device = find_devices().at(index);
  if (is_pocl(device)) keep_pocl_from_recompiling();
  return std::make_shared<OpenClDriver>(Context(device));
}

std::shared_ptr<Driver> open_queue(void* queue) {
  return std::make_shared<OpenClDriver>(Context(static_cast<cl_command_queue>(queue)));
}

}  // namespace weft::opencl
