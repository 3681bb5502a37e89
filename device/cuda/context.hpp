#pragma once

#include <memory>
#include <type_traits>
#include <weftfft/device.hpp>

#include "core/fork_guard.hpp"
#include "device/cuda/api.hpp"

namespace weft::cuda {

/// Makes a context the thread's current one for a scope.
class Current {
 public:
  explicit Current(CUcontext context);
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();
};

/// Releases a handle within its context. After a fault or at exit that can fail, and nothing is left to do.
template <class Handle>
struct Release {
  CUcontext context = nullptr;
  CUresult (*release)(Handle) = nullptr;

  void operator()(Handle handle) const {
    if (is_forked_child() || api().cuCtxPushCurrent(context) != CUDA_SUCCESS) return;
    release(handle);
    CUcontext popped = nullptr;
    api().cuCtxPopCurrent(&popped);
  }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Handle>>;

/// An open GPU: its primary context, which the runtime API and other libraries share, and its own stream.
class Context {
 public:
  explicit Context(CUdevice device);

  [[nodiscard]] CUdevice device() const { return primary_.get_deleter().device; }
  [[nodiscard]] CUcontext handle() const { return primary_.get(); }
  [[nodiscard]] CUstream stream_of(Stream stream) const;
  void check_stream(Stream stream) const;
  /// See Driver::stay_current().
  void stay_current() const;

  /// Calls a function of the driver within this context, and checks its status.
  template <class... Parameters>
  void call(std::string_view action, CUresult (*function)(Parameters...),
            std::type_identity_t<Parameters>... arguments) const {
    const Current current(handle());
    check(function(arguments...), action);
  }

  template <class Handle>
  [[nodiscard]] Owned<Handle> own(Handle made, CUresult (*release)(Handle)) const {
    return {made, {handle(), release}};
  }

 private:
  struct ReleasePrimary {
    CUdevice device;
    void operator()(CUcontext /*context*/) const {
      if (!is_forked_child()) api().cuDevicePrimaryCtxRelease(device);
    }
  };

  std::unique_ptr<std::remove_pointer_t<CUcontext>, ReleasePrimary> primary_;
  Owned<CUstream> stream_;
};

}  // namespace weft::cuda
