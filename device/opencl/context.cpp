#include "device/opencl/context.hpp"

#include <array>
#include <cstring>

#include "core/fail.hpp"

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
  auto* const platform = query<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                        reinterpret_cast<cl_context_properties>(platform), 0};
  return OwnedContext(
      create("open the device", clCreateContext, properties.data(), 1, &device, nullptr, nullptr));
}

const void* first_word_of(const void* object) {
  const void* word = nullptr;
  std::memcpy(static_cast<void*>(&word), object, sizeof word);
  return word;
}

// Under cl_khr_icd, an object begins with a pointer to its platform's table of functions. The loader jumps
// through that pointer unchecked, so no call of OpenCL can test a handle.
const void* buffer_dispatch_of(cl_context context, cl_device_id device) {
  auto* const platform = query<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  const auto extensions = query<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_EXTENSIONS);
  if (extensions.find("cl_khr_icd") == std::string::npos) return nullptr;
  const OwnedMemory sample(create("make a buffer", clCreateBuffer, context, CL_MEM_READ_WRITE, 1, nullptr));
  return first_word_of(sample.get());
}

}  // namespace

Context::Context(cl_device_id device)
    : device_(device),
      context_(make_context(device)),
      queue_(make_queue()),
      buffer_dispatch_(buffer_dispatch_of(handle(), device)) {}

Context::Context(cl_command_queue queue) : device_(device_of(queue)) {
  cl_context context = context_of(queue);
  check(clRetainContext(context), "share the context");
  context_.reset(context);
  check_stream(Stream::opencl(queue));
  check(clRetainCommandQueue(queue), "share the queue");
  queue_.reset(queue);
  buffer_dispatch_ = buffer_dispatch_of(context, device_);
}

cl_command_queue Context::queue_of(Stream stream) const {
  refuse_forked_child();
  return stream.backend() ? static_cast<cl_command_queue>(stream.handle()) : queue_.get();
}

OwnedQueue Context::make_queue() const {
  return OwnedQueue(
      create("make a queue", clCreateCommandQueue, handle(), device_, CL_QUEUE_PROFILING_ENABLE));
}

void Context::check_stream(Stream stream) const {
  refuse_forked_child();
  if (!stream.backend()) return;
  if (stream.backend() != Backend::opencl)
    fail<UsageError>("The stream is CUDA's, and the device is OpenCL's.");
  cl_command_queue queue = queue_of(stream);
  if (device_of(queue) != device_ || context_of(queue) != handle()) {
    fail<UsageError>(
        "The queue belongs to another OpenCL context or device. Open the device with "
        "Device::from_opencl_queue.");
  }
  if (has_property(queue, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
    fail<UsageError>("The queue runs its commands out of order; weftfft needs an in-order queue.");
  }
}

bool Context::may_be_buffer(const void* handle) const {
  return buffer_dispatch_ == nullptr || first_word_of(handle) == buffer_dispatch_;
}

bool has_property(cl_command_queue queue, cl_command_queue_properties property) {
  return (query<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) & property) !=
         0;
}

}  // namespace weft::opencl
