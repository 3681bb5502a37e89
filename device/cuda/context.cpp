#include "device/cuda/context.hpp"

#include "core/fail.hpp"
#include "core/fork_guard.hpp"

namespace weft::cuda {
namespace {

CUcontext retain_primary(CUdevice device) {
  CUcontext context = nullptr;
  check(api().cuDevicePrimaryCtxRetain(&context, device), "open the GPU");
  return context;
}

}  // namespace

Current::Current(CUcontext context) {
  refuse_forked_child();
  check(api().cuCtxPushCurrent(context), "enter the GPU's context");
}

Current::~Current() {
  CUcontext popped = nullptr;
  api().cuCtxPopCurrent(&popped);
}

Context::Context(CUdevice device) : primary_(retain_primary(device), {device}) {
  // A blocking stream, so that a caller's plain cudaMemcpy and kernels are in order with the transforms.
  CUstream stream = nullptr;
  call("make a stream", api().cuStreamCreate, &stream, CU_STREAM_DEFAULT);
  stream_ = own(stream, api().cuStreamDestroy);
}

void Context::stay_current() const {
  CUcontext kept = retain_primary(device());
  CUcontext current = nullptr;
  check(api().cuCtxGetCurrent(&current), "name the current context");
  if (current == nullptr) check(api().cuCtxPushCurrent(kept), "enter the GPU's context");
}

CUstream Context::stream_of(Stream stream) const {
  return stream.backend() ? static_cast<CUstream>(stream.handle()) : stream_.get();
}

void Context::check_stream(Stream stream) const {
  refuse_forked_child();
  if (!stream.backend()) return;
  if (stream.backend() != Backend::cuda)
    fail<UsageError>("The stream is OpenCL's, and the device is CUDA's.");
  CUcontext owner = nullptr;
  call("examine the stream", api().cuStreamGetCtx, stream_of(stream), &owner);
  if (owner != handle()) {
    fail<UsageError>("The stream belongs to another GPU, or to another context than the primary one.");
  }
}

}  // namespace weft::cuda
