#include "tests/dist/host_peers.hpp"

#include <CL/cl.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <mutex>

#include "core/descriptor.hpp"
#include "core/fail.hpp"
#include "tests/dist/host_steps.hpp"
#include "tests/support/forwarding_driver.hpp"

namespace weft {
namespace {

// What a ticket's handle holds.
struct FileOfProcess {
  pid_t process;
  int file;
  std::array<std::byte, 56> unused;
};

struct Mapping {
  Mapping(Descriptor opened, Bytes size, Sharing kind)
      : file(std::move(opened)),
        bytes(size),
        sharing(kind),
        data(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                  file.number() < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file.number(), 0)) {
    if (data == MAP_FAILED) fail<MemoryError>("mmap failed.");
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(data, bytes); }

  Descriptor file;
  Bytes bytes;
  Sharing sharing;
  void* data;
};

Descriptor checked_file(int number) {
  if (number < 0) fail<DeviceError>("Cannot open the file of a buffer.");
  return Descriptor(number);
}

class HostPeers final : public ForwardingDriver {
 public:
  HostPeers(Driver& real, bool has_pointers) : ForwardingDriver(real), has_pointers_(has_pointers) {
    if (clGetCommandQueueInfo(static_cast<cl_command_queue>(real.own_stream().handle()), CL_QUEUE_CONTEXT,
                              sizeof(cl_context), static_cast<void*>(&context_), nullptr) != CL_SUCCESS) {
      fail<DeviceError>("clGetCommandQueueInfo failed.");
    }
  }

  std::unique_ptr<Buffer> allocate(Bytes bytes) override {
    if (bytes >= kLeastSharedBuffer) return allocate_shared(bytes, Sharing::by_handles);
    if (bytes == 0 || !has_pointers_) return ForwardingDriver::allocate(bytes);
    return std::make_unique<MappedBuffer>(*this, Descriptor(), bytes, Sharing::by_handles);
  }
  std::unique_ptr<Buffer> allocate_on_host(Bytes bytes) override {
    return has_pointers_ ? allocate(bytes) : ForwardingDriver::allocate_on_host(bytes);
  }
  [[nodiscard]] bool has_pointers() const override { return has_pointers_; }
  [[nodiscard]] std::byte* pointer(Address address) const override {
    return static_cast<std::byte*>(mapping_of(address).data) + address.offset;
  }

  PeerAccess* peer_access() override { return this; }
  std::unique_ptr<Buffer> allocate_as_file(Bytes bytes) override {
    return allocate_shared(bytes, Sharing::as_files);
  }

  MemoryTicket share(Address buffer) override {
    const Mapping& mapping = mapping_of(buffer);
    if (mapping.sharing == Sharing::as_files)
      return {.file = dup(mapping.file.number()), .bytes = mapping.bytes};
    const FileOfProcess handle{getpid(), mapping.file.number(), {}};
    return {.handle = std::bit_cast<decltype(MemoryTicket::handle)>(handle), .bytes = mapping.bytes};
  }

  std::unique_ptr<Buffer> map(const MemoryTicket& ticket) override {
    const auto handle = std::bit_cast<FileOfProcess>(ticket.handle);
    const int file =
        ticket.file >= 0
            ? dup(ticket.file)
            : open(fmt::format("/proc/{}/fd/{}", handle.process, handle.file).c_str(), O_RDWR | O_CLOEXEC);
    return std::make_unique<MappedBuffer>(*this, checked_file(file), ticket.bytes, Sharing::by_handles);
  }

  [[nodiscard]] Bytes distance(Address from, Address to) const override {
    return pointer(to) - pointer(from);
  }

  void raise(Stream stream, std::span<const Address> flags, std::uint32_t value) override {
    queue_host_step(queue_of(stream), [words = words_at(flags), value] {
      for (const Flag& flag : words) flag = value;
      return true;
    });
  }

  void await(Stream stream, std::span<const Address> flags, std::uint32_t value) override {
    queue_host_step(queue_of(stream), [words = words_at(flags), value] {
      return std::ranges::all_of(
          words, [&](const Flag& flag) { return static_cast<std::int32_t>(flag - value) >= 0; });
    });
  }

 private:
  using Flag = std::atomic_ref<std::uint32_t>;

  // PoCL's kernels use a host pointer as it is, so they reach other mappings by plain arithmetic.
  class MappedBuffer final : public Buffer {
   public:
    MappedBuffer(HostPeers& driver, Descriptor file, Bytes bytes, Sharing sharing)
        : driver_(driver),
          mapping_(std::move(file), bytes, sharing),
          memory_(clCreateBuffer(driver.context_, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes,
                                 mapping_.data, nullptr)) {
      if (memory_ == nullptr) fail<DeviceError>("clCreateBuffer failed.");
      const std::scoped_lock lock(driver.mutex_);
      driver.mappings_[memory_] = &mapping_;
    }
    ~MappedBuffer() override {
      // Freeing waits for the device, as under CUDA.
      clFinish(static_cast<cl_command_queue>(driver_.own_stream().handle()));
      const std::scoped_lock lock(driver_.mutex_);
      driver_.mappings_.erase(memory_);
      clReleaseMemObject(memory_);
    }

    [[nodiscard]] Address address() const override { return {memory_, 0}; }

   private:
    HostPeers& driver_;
    Mapping mapping_;
    cl_mem memory_;
  };

  std::unique_ptr<Buffer> allocate_shared(Bytes bytes, Sharing sharing) {
    Descriptor file = checked_file(memfd_create("weftfft-test", MFD_CLOEXEC));
    if (ftruncate(file.number(), bytes) != 0) fail<MemoryError>("ftruncate failed.");
    return std::make_unique<MappedBuffer>(*this, std::move(file), bytes, sharing);
  }

  [[nodiscard]] const Mapping& mapping_of(Address address) const {
    const std::scoped_lock lock(mutex_);
    return *mappings_.at(address.handle);
  }

  [[nodiscard]] void* queue_of(Stream stream) const {
    return (stream.handle() != nullptr ? stream : own_stream()).handle();
  }

  [[nodiscard]] std::vector<Flag> words_at(std::span<const Address> flags) const {
    std::vector<Flag> words;
    for (const Address& flag : flags) words.emplace_back(*reinterpret_cast<std::uint32_t*>(pointer(flag)));
    return words;
  }

  bool has_pointers_;
  cl_context context_ = nullptr;
  mutable std::mutex mutex_;
  std::map<void*, const Mapping*> mappings_;
};

}  // namespace

std::shared_ptr<Driver> with_host_peers(Driver& real, bool has_pointers) {
  return std::make_shared<HostPeers>(real, has_pointers);
}

}  // namespace weft
