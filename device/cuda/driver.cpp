#include "device/cuda/driver.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"
#include "device/backends.hpp"
#include "device/watch.hpp"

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

}  // namespace

std::shared_ptr<Driver> open_device(int index) { return std::make_shared<CudaDriver>(find_gpus().at(index)); }

// The stream is a blocking one, so that a caller's plain cudaMemcpy and kernels are in order with the
// transforms.
CudaDriver::CudaDriver(Gpu gpu)
    : gpu_(std::move(gpu)),
      primary_(retain_primary(device()), {device()}),
      stream_(make("make a stream", api().cuStreamCreate, api().cuStreamDestroy, CU_STREAM_DEFAULT)) {
  int can_flush = 0;
  call("describe a GPU", api().cuDeviceGetAttribute, &can_flush, CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES,
       device());
  can_flush_remote_writes_ = can_flush != 0;
}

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

bool CudaDriver::is_capturing(Stream stream) const {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  call("examine the stream", api().cuStreamIsCapturing, stream_of(stream), &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// A side stream carries communication, whose small kernels should not queue behind a pass's thousands of
// blocks.
std::unique_ptr<SideStream> CudaDriver::make_side_stream() {
  constexpr int kHighestPriority = -100;  // CUDA clamps it
  return std::make_unique<OwnedStream>(make("make a stream", api().cuStreamCreateWithPriority,
                                            api().cuStreamDestroy, CU_STREAM_NON_BLOCKING, kHighestPriority));
}

// CUDA tells the host's memory from the device's by the address.
void CudaDriver::copy(Stream stream, Address to, Address from, Bytes bytes) {
  if (bytes != 0)
    call("copy memory", api().cuMemcpyAsync, pointer_at(to), pointer_at(from), bytes, stream_of(stream));
}

void CudaDriver::upload(Stream stream, Address to, const void* from, Bytes bytes) {
  copy(stream, to, {const_cast<void*>(from)}, bytes);
}

void CudaDriver::upload_rows(Stream stream, Address to, const std::byte* from, const Rows& rows) {
  copy_rows(stream, {to, rows.device_pitch}, {{const_cast<std::byte*>(from)}, rows.host_pitch}, rows.count,
            rows.bytes);
}

void CudaDriver::download_rows(Stream stream, std::byte* to, Address from, const Rows& rows) {
  copy_rows(stream, {{to}, rows.host_pitch}, {from, rows.device_pitch}, rows.count, rows.bytes);
}

void CudaDriver::copy_rows(Stream stream, Pitched to, Pitched from, Index count, Bytes bytes) {
  // CUDA's pitches are 32-bit.
  if (count <= 1 || std::max(to.pitch, from.pitch) > std::numeric_limits<std::int32_t>::max()) {
    for (Index row = 0; row < count; ++row)
      copy(stream, to.start + row * to.pitch, from.start + row * from.pitch, bytes);
    return;
  }
  CUDA_MEMCPY2D all{};
  all.srcMemoryType = all.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  all.srcDevice = pointer_at(from.start);
  all.srcPitch = from.pitch;
  all.dstDevice = pointer_at(to.start);
  all.dstPitch = to.pitch;
  all.WidthInBytes = bytes;
  all.Height = count;
  call("copy rows", api().cuMemcpy2DAsync, &all, stream_of(stream));
}

void CudaDriver::finish(Stream stream) {
  if (!is_watched()) return call(kFinishing, api().cuStreamSynchronize, stream_of(stream));
  wait_until([&] { return has_passed(api().cuStreamQuery, stream_of(stream)); }, Pace::spin);
}

}  // namespace weft::cuda
