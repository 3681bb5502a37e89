#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/arithmetic.hpp"
#include "device/device_state.hpp"
#include "device/programs.hpp"

namespace weft {

/// The usual number of threads in a block of a hand-written kernel: a power of 2.
int block_threads(const Limits& limits);

/// A kernel's text may use NAME, THREADS, and ITEM, the thread's number in all the launches. It may define
/// macros of its own, and its last parameter is `i64 first_block`.
KernelSource kernel_source(std::string_view stem, std::string_view text, int threads, Macros macros = {});

/// A buffer that holds a table for kernels to read.
template <class T>
std::unique_ptr<Buffer> upload_table(const Device& device, const std::vector<T>& table) {
  return allocate_holding(driver_of(device), std::as_bytes(std::span(table)));
}

/// An operator's kernels, compiled together. As a member it must follow the buffers that they use.
class KernelSet {
 public:
  KernelSet(const Device& device, std::vector<KernelSource> sources);
  KernelSet(const KernelSet&) = delete;
  KernelSet& operator=(const KernelSet&) = delete;
  /// Waits for the last call.
  ~KernelSet();

  /// Around each call. A call waits for the one before, which may be using the buffers on another stream.
  void begin(Stream stream) const;
  void end(Stream stream) const;
  void synchronize(Timeout timeout) const { wait_for(*last_call_, timeout); }

  /// Runs the kernel at that position among the sources, on at least `items` threads. Arrays and buffers
  /// are passed by their addresses.
  template <class... Arguments>
  void launch(std::size_t kernel, Stream stream, Index items, const Arguments&... arguments) const {
    std::array<KernelArgument, sizeof...(Arguments) + 1> all{argument_of(arguments)..., Index{0}};
    kernels_.at(kernel)->launch_all(stream, ceil_div(items, threads(kernel)),
                                    limits_of(device_).blocks_per_launch, all, all.back());
  }

  [[nodiscard]] int threads(std::size_t kernel) const { return threads_.at(kernel); }
  [[nodiscard]] const Device& device() const { return device_; }

 private:
  static KernelArgument argument_of(const KernelArgument& argument) { return argument; }
  static KernelArgument argument_of(const AnyArray& array) { return address_of(array); }
  static KernelArgument argument_of(const std::unique_ptr<Buffer>& buffer) { return buffer->address(); }

  Device device_;
  std::vector<int> threads_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
  std::unique_ptr<Event> last_call_;
};

}  // namespace weft
