#include <cstring>
#include <utility>

#include "core/fail.hpp"
#include "core/process_memory.hpp"
#include "core/text.hpp"
#include "device/opencl/driver.hpp"

namespace weft::opencl {
namespace {

constexpr std::string_view kDeviceMemory = "device memory";
constexpr std::string_view kPinnedMemory = "pinned host memory";

class CountedBuffer final : public Buffer {
 public:
  CountedBuffer(OwnedMemory memory, Bytes bytes, std::atomic<Bytes>& used)
      : memory_(std::move(memory)), bytes_(bytes), used_(used) {
    used_ += bytes_;
  }
  ~CountedBuffer() override { used_ -= bytes_; }

  [[nodiscard]] Address address() const override { return {memory_.get(), 0}; }

 private:
  OwnedMemory memory_;
  Bytes bytes_;
  std::atomic<Bytes>& used_;
};

class MappedBuffer final : public Buffer {
 public:
  MappedBuffer(OwnedMemory memory, void* data, cl_command_queue queue)
      : memory_(std::move(memory)), data_(data), queue_(queue) {}
  ~MappedBuffer() override {
    if (!memory_ || is_forked_child()) return;
    if (clEnqueueUnmapMemObject(queue_, memory_.get(), data_, 0, nullptr, nullptr) == CL_SUCCESS) {
      clFinish(queue_);
    }
  }

  [[nodiscard]] Address address() const override { return {data_}; }

 private:
  OwnedMemory memory_;
  void* data_;
  cl_command_queue queue_;
};

// While allocating, these statuses too mean that memory ran out.
void check_allocation(cl_int status, Bytes bytes, std::string_view what) {
  if (status == CL_SUCCESS) return;
  const bool ran_out =
      status == CL_OUT_OF_RESOURCES || status == CL_INVALID_BUFFER_SIZE || status == CL_MAP_FAILURE;
  check(ran_out ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status,
        fmt::format("allocate {} of {}", format_bytes(bytes), what));
}

// Drivers put off allocating until the first use.
void touch(cl_command_queue queue, cl_mem memory, Bytes bytes, std::string_view what) {
  if (memory == nullptr) return;
  const std::byte zero{};
  check_allocation(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, 1, &zero, 0, nullptr, nullptr), bytes,
                   what);
  check_allocation(clFinish(queue), bytes, what);
}

const void* first_word_of(const void* object) {
  const void* word = nullptr;
  std::memcpy(static_cast<void*>(&word), object, sizeof word);
  return word;
}

// From the extension cl_nv_create_buffer, which Khronos's headers lack.
using CreateBufferNv = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
constexpr cl_bitfield kLocationHostNv = 1;

}  // namespace

std::unique_ptr<Buffer> OpenClDriver::allocate(Bytes bytes) {
  // A driver may grant more than the device has, and then swap buffers out or fail at a launch.
  if (const Bytes left = free_memory(); bytes > left) {
    fail<MemoryError>("Cannot allocate {} of {}: {} is free.", format_bytes(bytes), kDeviceMemory,
                      format_bytes(left));
  }
  OwnedMemory memory = make_memory(CL_MEM_READ_WRITE, bytes, kDeviceMemory);
  touch(allocating_.get(), memory.get(), bytes, kDeviceMemory);
  return std::make_unique<CountedBuffer>(std::move(memory), bytes, used_);
}

std::unique_ptr<Buffer> OpenClDriver::allocate_pinned(Bytes bytes) {
  OwnedMemory memory = make_host_memory(bytes);
  void* data = nullptr;
  if (memory) {
    cl_int status = CL_SUCCESS;
    data = clEnqueueMapBuffer(allocating_.get(), memory.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                              0, nullptr, nullptr, &status);
    check_allocation(status, bytes, kPinnedMemory);
  }
  return std::make_unique<MappedBuffer>(std::move(memory), data, allocating_.get());
}

std::unique_ptr<Buffer> OpenClDriver::allocate_on_host(Bytes bytes) {
  OwnedMemory memory = make_host_memory(bytes);
  touch(allocating_.get(), memory.get(), bytes, kPinnedMemory);
  return std::make_unique<CountedBuffer>(std::move(memory), 0, used_);
}

// The driver pins the memory for as long as a buffer lies over it. Nothing may map or use that buffer, or
// NVIDIA's driver keeps a copy of it on the device.
std::unique_ptr<Buffer> OpenClDriver::pin(std::span<std::byte> memory) {
  refuse_forked_child();
  if (memory.empty() || !info_.is_gpu) return nullptr;
  cl_int status = CL_SUCCESS;
  OwnedMemory over(clCreateBuffer(context(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, memory.size(),
                                  memory.data(), &status));
  return status == CL_SUCCESS ? std::make_unique<CountedBuffer>(std::move(over), 0, used_) : nullptr;
}

// NVIDIA's driver would keep a copy of a CL_MEM_ALLOC_HOST_PTR buffer on the device.
OwnedMemory OpenClDriver::make_host_memory(Bytes bytes) const {
  // Null on other platforms.
  const auto create_buffer = reinterpret_cast<CreateBufferNv>(
      clGetExtensionFunctionAddressForPlatform(platform_of(device_), "clCreateBufferNV"));
  if (create_buffer == nullptr || bytes == 0)
    return make_memory(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, kPinnedMemory);
  cl_int status = CL_SUCCESS;
  OwnedMemory memory(create_buffer(context(), CL_MEM_READ_WRITE, kLocationHostNv, bytes, nullptr, &status));
  check_allocation(status, bytes, kPinnedMemory);
  return memory;
}

OwnedMemory OpenClDriver::make_memory(cl_mem_flags flags, Bytes bytes, std::string_view what) const {
  refuse_forked_child();
  if (bytes == 0) return nullptr;
  if (bytes > limits_.largest_allocation) {
    fail<MemoryError>("Cannot allocate {} of {}: the device's largest allocation is {}.", format_bytes(bytes),
                      what, format_bytes(limits_.largest_allocation));
  }
  // PoCL aborts the process if the system refuses it memory.
  if (const HostAllowance host = host_allowance(bytes, 16_MiB); host.bytes < bytes && !info_.is_gpu)
    fail<MemoryError>("Cannot allocate {} of {}.{}", format_bytes(bytes), what, host.advice);
  cl_int status = CL_SUCCESS;
  OwnedMemory memory(clCreateBuffer(context(), flags, bytes, nullptr, &status));
  check_allocation(status, bytes, what);
  return memory;
}

// Under cl_khr_icd, an object begins with a pointer to its platform's table of functions. The loader jumps
// through that pointer unchecked, so no call of OpenCL can test a handle.
const void* OpenClDriver::find_buffer_dispatch() const {
  const auto extensions = query<std::string>(clGetPlatformInfo, platform_of(device_), CL_PLATFORM_EXTENSIONS);
  if (extensions.find("cl_khr_icd") == std::string::npos) return nullptr;
  const OwnedMemory sample(create("make a buffer", clCreateBuffer, context(), CL_MEM_READ_WRITE, 1, nullptr));
  return first_word_of(sample.get());
}

Region OpenClDriver::locate(Address address, Bytes bytes) const {
  cl_mem memory = memory_at(address);
  if (bytes == 0) return {memory, address.offset};
  if (memory == nullptr) fail<UsageError>("The array's cl_mem is null.");
  if (buffer_dispatch_ != nullptr && first_word_of(memory) != buffer_dispatch_) {
    fail<UsageError>(
        "The array is no cl_mem of the device's OpenCL platform: it may be a host pointer. Copy the data to "
        "the device, or make a plan for host arrays (the option `residence`).");
  }
  if (query<cl_mem_object_type>(clGetMemObjectInfo, memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
    fail<UsageError>("The array's cl_mem is no buffer.");
  }
  if (query<cl_context>(clGetMemObjectInfo, memory, CL_MEM_CONTEXT) != context()) {
    fail<UsageError>(
        "The array belongs to another OpenCL context. Open the device with Device::from_opencl_queue.");
  }
  const auto size = static_cast<Bytes>(query<std::size_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE));
  if (address.offset < 0 || bytes < 0 || bytes > size - address.offset) {
    fail<UsageError>("A view of {} bytes from byte {} on runs past its allocation of {} bytes.", bytes,
                     address.offset, size);
  }
  auto* const parent = query<cl_mem>(clGetMemObjectInfo, memory, CL_MEM_ASSOCIATED_MEMOBJECT);
  if (parent == nullptr) return {memory, address.offset};
  return {parent,
          static_cast<Bytes>(query<std::size_t>(clGetMemObjectInfo, memory, CL_MEM_OFFSET)) + address.offset};
}

}  // namespace weft::opencl
