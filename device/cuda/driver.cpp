#include "device/driver.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/fork_guard.hpp"
#include "device/backends.hpp"
#include "device/cuda/compiler.hpp"
#include "device/cuda/context.hpp"
#include "device/cuda/devices.hpp"
#include "device/cuda/event.hpp"
#include "device/cuda/memory.hpp"
#include "device/cuda/module.hpp"
#include "device/cuda/peers.hpp"

namespace weft::cuda {
namespace {

class UrgentStream final : public SideStream {
 public:
  // This stream carries communication, whose small kernels should not queue behind a pass's thousands of
  // blocks.
  explicit UrgentStream(const Context& context) {
    constexpr int kHighestPriority = -100;  // CUDA clamps it
    CUstream stream = nullptr;
    context.call("make a stream", api().cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING,
                 kHighestPriority);
    stream_ = context.own(stream, api().cuStreamDestroy);
  }
  [[nodiscard]] Stream stream() const override { return Stream::cuda(stream_.get()); }

 private:
  Owned<CUstream> stream_;
};

// CUDA's pitches are 32-bit.
bool go_one_by_one(const Rows& rows) {
  return rows.count <= 1 ||
         std::max(rows.host_pitch, rows.device_pitch) > std::numeric_limits<std::int32_t>::max();
}

CUDA_MEMCPY2D copy_of(const Rows& rows) {
  CUDA_MEMCPY2D copy{};
  copy.WidthInBytes = rows.bytes;
  copy.Height = rows.count;
  return copy;
}

class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(Gpu gpu) : gpu_(std::move(gpu)), context_(gpu_.handle) {}

  [[nodiscard]] const DeviceInfo& info() const override { return gpu_.info; }
  [[nodiscard]] Limits limits() const override { return limits_of(gpu_); }
  [[nodiscard]] std::string identity() const override { return identity_of(gpu_); }
  [[nodiscard]] Bytes free_memory() const override { return cuda::free_memory(context_); }
  [[nodiscard]] Stream own_stream() const override { return Stream::cuda(context_.stream_of({})); }
  void check_stream(Stream stream) const override { context_.check_stream(stream); }
  [[nodiscard]] Region locate(Address address, Bytes bytes) const override {
    return cuda::locate(context_, address, bytes);
  }

  void while_current(const std::function<void()>& work) const override {
    const Current current(context_.handle());
    work();
  }

  void stay_current() const override { context_.stay_current(); }

  std::unique_ptr<Buffer> allocate(Bytes bytes) override { return cuda::allocate(context_, bytes); }
  std::unique_ptr<PinnedBuffer> allocate_pinned(Bytes bytes) override {
    return cuda::allocate_pinned(context_, bytes);
  }
  std::unique_ptr<Buffer> allocate_on_host(Bytes bytes) override {
    return cuda::allocate_on_host(context_, bytes);
  }

  std::unique_ptr<Pin> pin(std::span<std::byte> memory) override { return cuda::pin(context_, memory); }

  void upload(Stream stream, Address to, const void* from, Bytes bytes) override {
    if (bytes == 0) return;
    context_.call("copy to the device", api().cuMemcpyHtoDAsync, pointer_at(to), from, bytes,
                  context_.stream_of(stream));
  }

  void download(Stream stream, void* to, Address from, Bytes bytes) override {
    if (bytes == 0) return;
    context_.call("copy from the device", api().cuMemcpyDtoHAsync, to, pointer_at(from), bytes,
                  context_.stream_of(stream));
  }

  void upload_rows(Stream stream, Address to, const std::byte* from, const Rows& rows) override {
    if (go_one_by_one(rows)) {
      for (Index row = 0; row < rows.count; ++row)
        upload(stream, to + row * rows.device_pitch, from + row * rows.host_pitch, rows.bytes);
      return;
    }
    CUDA_MEMCPY2D copy = copy_of(rows);
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = from;
    copy.srcPitch = rows.host_pitch;
    copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.dstDevice = pointer_at(to);
    copy.dstPitch = rows.device_pitch;
    context_.call("copy rows to the device", api().cuMemcpy2DAsync, &copy, context_.stream_of(stream));
  }

  void download_rows(Stream stream, std::byte* to, Address from, const Rows& rows) override {
    if (go_one_by_one(rows)) {
      for (Index row = 0; row < rows.count; ++row)
        download(stream, to + row * rows.host_pitch, from + row * rows.device_pitch, rows.bytes);
      return;
    }
    CUDA_MEMCPY2D copy = copy_of(rows);
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = pointer_at(from);
    copy.srcPitch = rows.device_pitch;
    copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    copy.dstHost = to;
    copy.dstPitch = rows.host_pitch;
    context_.call("copy rows from the device", api().cuMemcpy2DAsync, &copy, context_.stream_of(stream));
  }

  void copy(Stream stream, Address to, Address from, Bytes bytes) override {
    if (bytes == 0) return;
    context_.call("copy within the device", api().cuMemcpyDtoDAsync, pointer_at(to), pointer_at(from), bytes,
                  context_.stream_of(stream));
  }

  void finish(Stream stream) override {
    context_.call("finish the stream's work", api().cuStreamSynchronize, context_.stream_of(stream));
  }

  std::unique_ptr<Event> make_event(Timing timing) override { return cuda::make_event(context_, timing); }
  std::unique_ptr<SideStream> make_side_stream() override { return std::make_unique<UrgentStream>(context_); }
  PeerAccess* peer_access() override { return peers_.get(); }

  [[nodiscard]] std::string compiler_identity() const override {
    refuse_forked_child();
    return cuda::compiler_identity(gpu_.target);
  }
  [[nodiscard]] bool prefers_one_program() const override { return false; }
  Binary compile(std::span<const KernelSource> kernels) override {
    return cuda::compile(kernels, gpu_.target);
  }
  std::vector<std::unique_ptr<Kernel>> load(const Binary& binary,
                                            std::span<const KernelSource> kernels) override {
    return cuda::load(context_, binary, kernels);
  }

 private:
  Gpu gpu_;
  Context context_;
  std::unique_ptr<PeerAccess> peers_ = make_peer_access(context_);
};

}  // namespace

std::shared_ptr<Driver> open_device(int index) { return std::make_shared<CudaDriver>(find_gpus().at(index)); }

}  // namespace weft::cuda
