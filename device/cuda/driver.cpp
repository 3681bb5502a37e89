#include "device/cuda/driver.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"
#include "device/backends.hpp"

namespace weft::cuda {
namespace {

CUcontext retain_primary(CUdevice device) {
  CUcontext context = nullptr;
  check(api().cuDevicePrimaryCtxRetain(&context, device), "open the GPU");
  return context;
}

class OwnedStream final : public SideStream {
 public:
  explicit OwnedStream(Owned<CUstream> stream) : stream_(std::move(stream)) {}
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

}  // namespace

std::shared_ptr<Driver> open_device(int index) { return std::make_shared<CudaDriver>(find_gpus().at(index)); }

// The stream is a blocking one, so that a caller's plain cudaMemcpy and kernels are in order with the
// transforms.
CudaDriver::CudaDriver(Gpu gpu)
    : gpu_(std::move(gpu)),
      primary_(retain_primary(device()), {device()}),
      stream_(make("make a stream", api().cuStreamCreate, api().cuStreamDestroy, CU_STREAM_DEFAULT)) {}

void CudaDriver::while_current(const std::function<void()>& work) const {
  const Current current(context());
  work();
}

void CudaDriver::stay_current() const {
  CUcontext kept = retain_primary(device());
  CUcontext current = nullptr;
  check(api().cuCtxGetCurrent(&current), "name the current context");
  if (current == nullptr) check(api().cuCtxPushCurrent(kept), "enter the GPU's context");
}

void CudaDriver::check_stream(Stream stream) const {
  refuse_forked_child();
  if (!stream.backend()) return;
  if (stream.backend() != Backend::cuda)
    fail<UsageError>("The stream is OpenCL's, and the device is CUDA's.");
  CUcontext owner = nullptr;
  call("examine the stream", api().cuStreamGetCtx, stream_of(stream), &owner);
  if (owner != context()) {
    fail<UsageError>("The stream belongs to another GPU, or to another context than the primary one.");
  }
}

// A side stream carries communication, whose small kernels should not queue behind a pass's thousands of
// blocks.
std::unique_ptr<SideStream> CudaDriver::make_side_stream() {
  constexpr int kHighestPriority = -100;  // CUDA clamps it
  return std::make_unique<OwnedStream>(make("make a stream", api().cuStreamCreateWithPriority,
                                            api().cuStreamDestroy, CU_STREAM_NON_BLOCKING, kHighestPriority));
}

void CudaDriver::upload(Stream stream, Address to, const void* from, Bytes bytes) {
  if (bytes == 0) return;
  call("copy to the device", api().cuMemcpyHtoDAsync, pointer_at(to), from, bytes, stream_of(stream));
}

void CudaDriver::download(Stream stream, void* to, Address from, Bytes bytes) {
  if (bytes == 0) return;
  call("copy from the device", api().cuMemcpyDtoHAsync, to, pointer_at(from), bytes, stream_of(stream));
}

void CudaDriver::upload_rows(Stream stream, Address to, const std::byte* from, const Rows& rows) {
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
  call("copy rows to the device", api().cuMemcpy2DAsync, &copy, stream_of(stream));
}

void CudaDriver::download_rows(Stream stream, std::byte* to, Address from, const Rows& rows) {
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
  call("copy rows from the device", api().cuMemcpy2DAsync, &copy, stream_of(stream));
}

void CudaDriver::copy(Stream stream, Address to, Address from, Bytes bytes) {
  if (bytes == 0) return;
  call("copy within the device", api().cuMemcpyDtoDAsync, pointer_at(to), pointer_at(from), bytes,
       stream_of(stream));
}

void CudaDriver::finish(Stream stream) {
  call("finish the stream's work", api().cuStreamSynchronize, stream_of(stream));
}

}  // namespace weft::cuda
