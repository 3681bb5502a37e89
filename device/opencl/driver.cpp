#include "device/opencl/driver.hpp"

#include <array>
#include <cstdlib>
#include <new>
#include <utility>

#include "core/fail.hpp"
#include "core/number_text.hpp"
#include "device/backends.hpp"

namespace weft::opencl {
namespace {

cl_device_id device_of(cl_command_queue queue) {
  if (queue == nullptr) fail<UsageError>("The OpenCL queue is null.");
  return query<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
}

cl_context context_of(cl_command_queue queue) {
  return query<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
}

OwnedContext make_context(cl_device_id device) {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform_of(device)), 0};
  return OwnedContext(
      create("open the device", clCreateContext, properties.data(), 1, &device, nullptr, nullptr));
}

template <class Handle>
Handle retained(cl_int (*retain)(Handle), Handle handle) {
  check(retain(handle), "share the caller's queue");
  return handle;
}

class SideQueue final : public SideStream {
 public:
  explicit SideQueue(OwnedQueue queue) : queue_(std::move(queue)) {}
  [[nodiscard]] Stream stream() const override { return Stream::opencl(queue_.get()); }

 private:
  OwnedQueue queue_;
};

// A corner or the extents of a rectangle, in bytes, rows and slices.
std::array<std::size_t, 3> triple(std::size_t bytes, std::size_t rows = 0, std::size_t slices = 0) {
  return {bytes, rows, slices};
}

// A PoCL binary holds finished code, yet each process compiles a variant of every kernel at its first launch,
// and another for large grids. Only this setting stops that. It covers the whole process, so the user's own
// value stands, and it is not made for a caller who brings a queue, and with it kernels of their own.
void keep_pocl_from_recompiling() {
  if (setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", /*replace=*/0) != 0) throw std::bad_alloc();
}

// PoCL 7.1 gives wrong values for some kernels unless it forms their work-groups by this method.
void keep_pocl_from_miscompiling(cl_device_id device) {
  if (!is_pocl(device)) return;
  const auto version = query<std::string>(clGetDeviceInfo, device, CL_DRIVER_VERSION);
  if (read_number<int>(version.substr(0, version.find('.'))).value_or(0) < 7) return;
  if (setenv("POCL_WORK_GROUP_METHOD", "cbs", /*replace=*/1) != 0) throw std::bad_alloc();
}

}  // namespace

std::shared_ptr<Driver> open_device(int index) {
  cl_device_id device = find_devices().at(index);
  keep_pocl_from_miscompiling(device);
  if (is_pocl(device)) keep_pocl_from_recompiling();
  return std::make_shared<OpenClDriver>(device);
}

std::shared_ptr<Driver> open_queue(void* queue) {
  auto* const callers = static_cast<cl_command_queue>(queue);
  keep_pocl_from_miscompiling(device_of(callers));
  auto driver = std::make_shared<OpenClDriver>(device_of(callers), callers);
  driver->check_stream(Stream::opencl(callers));
  return driver;
}

bool has_property(cl_command_queue queue, cl_command_queue_properties property) {
  return (query<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) & property) !=
         0;
}

OpenClDriver::OpenClDriver(cl_device_id device, cl_command_queue queue)
    : device_(device),
      context_(queue == nullptr ? make_context(device)
                                : OwnedContext(retained(clRetainContext, context_of(queue)))),
      queue_(queue == nullptr ? make_queue() : OwnedQueue(retained(clRetainCommandQueue, queue))) {}

cl_command_queue OpenClDriver::queue_of(Stream stream) const {
  refuse_forked_child();
  return stream.backend() ? static_cast<cl_command_queue>(stream.handle()) : queue_.get();
}

OwnedQueue OpenClDriver::make_queue() const {
  return OwnedQueue(
      create("make a queue", clCreateCommandQueue, context(), device_, CL_QUEUE_PROFILING_ENABLE));
}

void OpenClDriver::check_stream(Stream stream) const {
  refuse_forked_child();
  if (!stream.backend()) return;
  if (stream.backend() != Backend::opencl)
    fail<UsageError>("The stream is CUDA's, and the device is OpenCL's.");
  cl_command_queue queue = queue_of(stream);
  if (device_of(queue) != device_ || context_of(queue) != context()) {
    fail<UsageError>(
        "The queue belongs to another OpenCL context or device. Open the device with "
        "Device::from_opencl_queue.");
  }
  if (has_property(queue, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
    fail<UsageError>("The queue runs its commands out of order; weftfft needs an in-order queue.");
  }
}

std::unique_ptr<SideStream> OpenClDriver::make_side_stream() {
  return std::make_unique<SideQueue>(make_queue());
}

void OpenClDriver::upload(Stream stream, Address to, const void* from, Bytes bytes) {
  if (bytes == 0) return;
  enqueue("copy to the device", clEnqueueWriteBuffer, stream, memory_at(to), CL_FALSE, to.offset, bytes,
          from);
}

void OpenClDriver::download(Stream stream, void* to, Address from, Bytes bytes) {
  if (bytes == 0) return;
  enqueue("copy from the device", clEnqueueReadBuffer, stream, memory_at(from), CL_FALSE, from.offset, bytes,
          to);
}

void OpenClDriver::upload_rows(Stream stream, Address to, const std::byte* from, const Rows& rows) {
  if (rows.count <= 1) return upload(stream, to, from, rows.count * rows.bytes);
  enqueue("copy rows to the device", clEnqueueWriteBufferRect, stream, memory_at(to), CL_FALSE,
          triple(to.offset).data(), triple(0).data(), triple(rows.bytes, rows.count, 1).data(),
          rows.device_pitch, 0, rows.host_pitch, 0, from);
}

void OpenClDriver::download_rows(Stream stream, std::byte* to, Address from, const Rows& rows) {
  if (rows.count <= 1) return download(stream, to, from, rows.count * rows.bytes);
  enqueue("copy rows from the device", clEnqueueReadBufferRect, stream, memory_at(from), CL_FALSE,
          triple(from.offset).data(), triple(0).data(), triple(rows.bytes, rows.count, 1).data(),
          rows.device_pitch, 0, rows.host_pitch, 0, to);
}

void OpenClDriver::copy(Stream stream, Address to, Address from, Bytes bytes) {
  if (bytes == 0) return;
  enqueue("copy within the device", clEnqueueCopyBuffer, stream, memory_at(from), memory_at(to), from.offset,
          to.offset, bytes);
}

void OpenClDriver::copy_rows(Stream stream, Pitched to, Pitched from, Index count, Bytes bytes) {
  // Within one buffer, OpenCL wants equal pitches.
  if (count <= 1 || to.start.handle == from.start.handle) {
    for (Index row = 0; row < count; ++row)
      copy(stream, to.start + row * to.pitch, from.start + row * from.pitch, bytes);
    return;
  }
  enqueue("copy rows within the device", clEnqueueCopyBufferRect, stream, memory_at(from.start),
          memory_at(to.start), triple(from.start.offset).data(), triple(to.start.offset).data(),
          triple(bytes, count, 1).data(), from.pitch, 0, to.pitch, 0);
}

}  // namespace weft::opencl
