#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>
#include <weftfft/device.hpp>

#include "device/limits.hpp"

// The interface between the engine and a back end. All of it may be called from any thread, and leaves that
// thread's current CUDA context as it was. Destructors never throw. What a driver makes must not outlive it.
namespace weft {

/// A place in device memory: a CUDA pointer or a `cl_mem`, and bytes after it.
struct Address {
  void* handle = nullptr;
  Bytes offset = 0;

  friend Address operator+(Address address, Bytes bytes) { return {address.handle, address.offset + bytes}; }
};

/// For CUDA's memory and the host's. A `cl_mem` is no pointer.
inline std::byte* pointer_to(Address address) {
  return static_cast<std::byte*>(address.handle) + address.offset;
}

class Buffer {
 public:
  virtual ~Buffer() = default;
  /// Aligned for every element type. The handle is null when the buffer has no bytes.
  [[nodiscard]] virtual Address address() const = 0;
  /// For pinned memory.
  [[nodiscard]] std::byte* data() const { return pointer_to(address()); }
};

/// Runs of bytes that lie at even steps, on the host and on the device.
struct Rows {
  Index count = 1;
  Bytes bytes = 0;
  Bytes host_pitch = 0;
  Bytes device_pitch = 0;
};

/// Where the first of some rows starts on the device, and the step to the next.
struct Pitched {
  Address start;
  Bytes pitch;
};

/// A point in a stream. One that was never recorded counts as reached.
class Event {
 public:
  virtual ~Event() = default;
  virtual void record(Stream stream) = 0;
  /// Makes the stream's later work wait for this point. The host does not wait.
  virtual void hold(Stream stream) = 0;
  /// Throws DeviceError after a fault.
  [[nodiscard]] virtual bool reached() = 0;
  /// Here and in Driver::finish(), the fault may be another rank's: see device/watch.hpp.
  virtual void wait() = 0;
  /// Device time since `start`. Both have been reached, and were made with `Timing::on`.
  [[nodiscard]] virtual double seconds_since(const Event& start) const = 0;
};

enum class Timing { off, on };

/// One kernel in the dialect of device/dialect.md. Its name identifies its text.
struct KernelSource {
  std::string name;
  std::string text;
  int threads = 1;
  Bytes shared_bytes = 0;
};

/// An Address fills a `BUFFER(name)`.
using KernelArgument = std::variant<Address, Index, float, double>;

class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void launch(Stream stream, Index blocks, std::span<const KernelArgument> arguments) = 0;

  /// Any number of blocks. `first_block` is the argument that tells each launch where it starts.
  void launch_all(Stream stream, Index blocks, Index blocks_per_launch,
                  std::span<const KernelArgument> arguments, KernelArgument& first_block) {
    for (Index done = 0; done < blocks; done += blocks_per_launch) {
      first_block = done;
      launch(stream, std::min(blocks_per_launch, blocks - done), arguments);
    }
  }
};

using Binary = std::vector<std::byte>;

/// The bytes that a view covers, in a form that lets two views be compared.
struct Region {
  /// The allocation that holds it; null where the device has one flat address space.
  const void* allocation = nullptr;
  Bytes start = 0;
};

inline bool overlap(Region a, Bytes a_bytes, Region b, Bytes b_bytes) {
  return a.allocation == b.allocation &&
         std::max(a.start, b.start) < std::min(a.start + a_bytes, b.start + b_bytes);
}

/// A stream of our own, whose work can overlap the caller's.
class SideStream {
 public:
  virtual ~SideStream() = default;
  [[nodiscard]] virtual Stream stream() const = 0;
};

/// What another process needs to map a buffer.
struct MemoryTicket {
  std::array<std::byte, 64> handle{};
  /// In place of the handle, for a buffer from allocate_as_file(): a descriptor that the holder must close.
  int file = -1;
  Bytes bytes = 0;
};

/// How buffers are made for other processes to map.
enum class Sharing { by_handles, as_files };

/// The capability to store into the device memory of other processes on the node.
class PeerAccess {
 public:
  virtual ~PeerAccess() = default;
  /// Device memory that lives until its last mapping ends, so its owner may free it at any time. Any other
  /// buffer must outlive its mappings.
  [[nodiscard]] virtual std::unique_ptr<Buffer> allocate_as_file(Bytes bytes) = 0;
  /// For the start of a buffer of at least `kLeastSharedBuffer`.
  [[nodiscard]] virtual MemoryTicket share(Address buffer) = 0;
  [[nodiscard]] virtual std::unique_ptr<Buffer> map(const MemoryTicket& ticket) = 0;
  /// What a kernel adds to a pointer to `from` to reach `to`.
  [[nodiscard]] virtual Bytes distance(Address from, Address to) const = 0;

  /// Sets 32-bit flags, once all of the stream's earlier stores can be seen.
  virtual void raise(Stream stream, std::span<const Address> flags, std::uint32_t value) = 0;
  /// Holds the stream until each flag has reached the value, modulo 2^32. No kernel spins meanwhile.
  virtual void await(Stream stream, std::span<const Address> flags, std::uint32_t value) = 0;
};

/// Smaller buffers share their pages with others, which mapping them would expose.
inline constexpr Bytes kLeastSharedBuffer = 2_MiB;

class Driver {
 public:
  virtual ~Driver() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual Limits limits() const = 0;
  /// Equal in two processes of one node exactly when they have the same physical device.
  [[nodiscard]] virtual std::string identity() const = 0;
  [[nodiscard]] virtual Bytes free_memory() const = 0;
  [[nodiscard]] virtual Stream own_stream() const = 0;
  /// Throws UsageError for a stream of another back end or context, and for an out-of-order queue.
  virtual void check_stream(Stream stream) const = 0;
  /// Whether the stream records its work in a CUDA graph. Such work can wait for no event, and end in none.
  [[nodiscard]] virtual bool is_capturing(Stream /*stream*/) const { return false; }
  /// Throws UsageError unless this device can reach `bytes` bytes at the address.
  [[nodiscard]] virtual Region locate(Address address, Bytes bytes) const = 0;
  /// Whether other libraries can reach the device's memory by pointers, and the pointer for an address.
  [[nodiscard]] virtual bool has_pointers() const = 0;
  [[nodiscard]] virtual std::byte* pointer(Address address) const { return pointer_to(address); }
  /// For libraries, such as NCCL, that expect the device to be the thread's current one.
  virtual void while_current(const std::function<void()>& work) const = 0;
  /// For those, such as MPI, that also need it between our calls. Keeps the device open until the process
  /// ends, and makes it the thread's current one if there is none.
  virtual void stay_current() const {}

  /// These throw MemoryError now, never at the first use.
  [[nodiscard]] virtual std::unique_ptr<Buffer> allocate(Bytes bytes) = 0;
  /// Host memory that the device copies to and from at full speed.
  [[nodiscard]] virtual std::unique_ptr<Buffer> allocate_pinned(Bytes bytes) = 0;
  /// Pinned host memory that kernels and copies take for the device's own. They reach it over the bus.
  /// An upload to it or a download from it may block the host until it is done.
  [[nodiscard]] virtual std::unique_ptr<Buffer> allocate_on_host(Bytes bytes) = 0;
  /// Pins the caller's memory while the result lives. Null where that fails: copies are then only slower.
  [[nodiscard]] virtual std::unique_ptr<Buffer> pin(std::span<std::byte> memory) = 0;

  /// These are queued; host memory must stay valid until the stream has passed them. No bytes is no error.
  virtual void upload(Stream stream, Address to, const void* from, Bytes bytes) = 0;
  virtual void download(Stream stream, void* to, Address from, Bytes bytes) = 0;
  virtual void upload_rows(Stream stream, Address to, const std::byte* from, const Rows& rows) = 0;
  virtual void download_rows(Stream stream, std::byte* to, Address from, const Rows& rows) = 0;
  virtual void copy(Stream stream, Address to, Address from, Bytes bytes) = 0;
  virtual void copy_rows(Stream stream, Pitched to, Pitched from, Index count, Bytes bytes) = 0;
  virtual void finish(Stream stream) = 0;
  [[nodiscard]] virtual std::unique_ptr<Event> make_event(Timing timing) = 0;
  [[nodiscard]] virtual std::unique_ptr<SideStream> make_side_stream() = 0;
  /// Null where the back end has none.
  [[nodiscard]] virtual PeerAccess* peer_access() = 0;

  /// All that a binary depends on but its kernels: the compiler, its options, the prelude and the target.
  [[nodiscard]] virtual std::string compiler_identity() const = 0;
  /// Whether starting the compiler is so slow that a plan's kernels had better form one program.
  [[nodiscard]] virtual bool prefers_one_program() const = 0;
  [[nodiscard]] virtual Binary compile(std::span<const KernelSource> kernels) = 0;
  /// The kernels of a compiled program, in the same order, ready to launch with no further compiling.
  [[nodiscard]] virtual std::vector<std::unique_ptr<Kernel>> load(const Binary& binary,
                                                                  std::span<const KernelSource> kernels) = 0;
};

}  // namespace weft
