#pragma once

#include <optional>
#include <utility>

#include "device/cuda/api.hpp"
#include "device/cuda/compiler.hpp"
#include "device/driver.hpp"

namespace weft::cuda {

/// What CUDA says about a GPU before it is opened.
struct Gpu {
  CUdevice handle = 0;
  Target target{};
  DeviceInfo info{};
};

/// The visible GPUs for which there is a compiler. Throws an Error, with the cause, when there is none.
std::vector<Gpu> find_gpus();

inline constexpr std::string_view kFinishing = "finish the stream's work";

inline CUdeviceptr pointer_at(Address address) {
  return reinterpret_cast<CUdeviceptr>(address.handle) + address.offset;
}

/// Owns device memory, pinned memory or a mapping. With unified addressing, one pointer serves host and
/// device.
class Allocation final : public Buffer {
 public:
  explicit Allocation(Owned<void*> memory) : memory_(std::move(memory)) {}
  [[nodiscard]] Address address() const override { return {memory_.get(), 0}; }

 private:
  Owned<void*> memory_;
};

/// An open GPU: its primary context, which the runtime API and other libraries share, and its own stream.
class CudaDriver final : public Driver, public PeerAccess {
 public:
  explicit CudaDriver(Gpu gpu);

  // devices.cpp
  [[nodiscard]] const DeviceInfo& info() const override { return gpu_.info; }
  [[nodiscard]] Limits limits() const override;
  [[nodiscard]] std::string identity() const override;

  // driver.cpp
  void while_current(const std::function<void()>& work) const override;
  void stay_current() const override;
  [[nodiscard]] bool has_pointers() const override { return true; }
  [[nodiscard]] Stream own_stream() const override { return Stream::cuda(stream_.get()); }
  void check_stream(Stream stream) const override;
  [[nodiscard]] bool is_capturing(Stream stream) const override;
  std::unique_ptr<SideStream> make_side_stream() override;
  void upload(Stream stream, Address to, const void* from, Bytes bytes) override;
  void download(Stream stream, void* to, Address from, Bytes bytes) override {
    copy(stream, {to}, from, bytes);
  }
  void upload_rows(Stream stream, Address to, const std::byte* from, const Rows& rows) override;
  void download_rows(Stream stream, std::byte* to, Address from, const Rows& rows) override;
  void copy(Stream stream, Address to, Address from, Bytes bytes) override;
  void copy_rows(Stream stream, Pitched to, Pitched from, Index count, Bytes bytes) override;
  void finish(Stream stream) override;

  // memory.cpp
  [[nodiscard]] Bytes free_memory() const override;
  [[nodiscard]] Region locate(Address address, Bytes bytes) const override;
  std::unique_ptr<Buffer> allocate(Bytes bytes) override;
  std::unique_ptr<Buffer> allocate_pinned(Bytes bytes) override { return allocate_host(bytes); }
  std::unique_ptr<Buffer> allocate_on_host(Bytes bytes) override { return allocate_host(bytes); }
  std::unique_ptr<Buffer> pin(std::span<std::byte> memory) override;

  // virtual_memory.cpp
  std::unique_ptr<Buffer> allocate_as_file(Bytes bytes) override;

  // event.cpp
  std::unique_ptr<Event> make_event(Timing timing) override;

  // peers.cpp, through CUDA IPC and stream memory operations
  PeerAccess* peer_access() override { return this; }
  MemoryTicket share(Address buffer) override;
  std::unique_ptr<Buffer> map(const MemoryTicket& ticket) override;
  [[nodiscard]] Bytes distance(Address from, Address to) const override;
  void raise(Stream stream, std::span<const Address> flags, std::uint32_t value) override;
  void await(Stream stream, std::span<const Address> flags, std::uint32_t value) override;

  // module.cpp
  [[nodiscard]] std::string compiler_identity() const override;
  [[nodiscard]] bool prefers_one_program() const override { return false; }
  Binary compile(std::span<const KernelSource> kernels) override {
    return cuda::compile(kernels, gpu_.target);
  }
  std::vector<std::unique_ptr<Kernel>> load(const Binary& binary,
                                            std::span<const KernelSource> kernels) override;

  [[nodiscard]] CUdevice device() const { return gpu_.handle; }
  [[nodiscard]] CUcontext context() const { return primary_.get(); }
  [[nodiscard]] CUstream stream_of(Stream stream) const {
    return stream.backend() ? static_cast<CUstream>(stream.handle()) : stream_.get();
  }

  /// Calls a function of CUDA within the GPU's context, and checks its status.
  template <class... Parameters>
  void call(std::string_view action, CUresult (*function)(Parameters...),
            std::type_identity_t<Parameters>... arguments) const {
    const Current current(context());
    check(function(arguments...), action);
  }

  /// The same for a function that asks whether a stream has come to some point.
  template <class Handle>
  [[nodiscard]] bool has_passed(CUresult (*query)(Handle), Handle point) const {
    const Current current(context());
    const CUresult status = query(point);
    if (status != CUDA_ERROR_NOT_READY) check(status, kFinishing);
    return status == CUDA_SUCCESS;
  }

  /// The same for a function that makes a handle, which `release` frees later.
  template <class Handle, class... Parameters>
  [[nodiscard]] Owned<Handle> make(std::string_view action, CUresult (*function)(Handle*, Parameters...),
                                   CUresult (*release)(Handle),
                                   std::type_identity_t<Parameters>... arguments) const {
    Handle made = nullptr;
    call(action, function, &made, arguments...);
    return {made, {context(), release}};
  }

 private:
  struct ReleasePrimary {
    CUdevice device;
    void operator()(CUcontext /*context*/) const {
      if (!is_forked_child()) api().cuDevicePrimaryCtxRelease(device);
    }
  };

  /// Nothing for a buffer that is not from allocate_as_file().
  [[nodiscard]] std::optional<MemoryTicket> share_as_file(Address buffer) const;
  [[nodiscard]] std::unique_ptr<Buffer> map_file(const MemoryTicket& ticket) const;
  [[nodiscard]] std::unique_ptr<Allocation> allocate_host(Bytes bytes) const;
  [[nodiscard]] std::unique_ptr<Allocation> own(void* memory, CUresult (*release)(void*)) const {
    return std::make_unique<Allocation>(Owned<void*>(memory, {context(), release}));
  }

  Gpu gpu_;
  std::unique_ptr<std::remove_pointer_t<CUcontext>, ReleasePrimary> primary_;
  Owned<CUstream> stream_;
  bool can_flush_remote_writes_ = false;
};

}  // namespace weft::cuda
