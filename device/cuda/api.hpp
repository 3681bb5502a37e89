#pragma once

#include <cuda.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "core/fork_guard.hpp"
#include "device/shared_library.hpp"

namespace weft::cuda {

/// The functions of NVIDIA's driver. All of them are in every driver for CUDA 12 and later.
struct Api {
  SharedLibrary library;

  WEFT_IMPORT(library, cuInit);
  WEFT_IMPORT(library, cuDriverGetVersion);
  WEFT_IMPORT(library, cuGetErrorName);
  WEFT_IMPORT(library, cuGetErrorString);

  WEFT_IMPORT(library, cuDeviceGetCount);
  WEFT_IMPORT(library, cuDeviceGet);
  WEFT_IMPORT(library, cuDeviceGetName);
  WEFT_IMPORT(library, cuDeviceGetAttribute);
  WEFT_IMPORT(library, cuDeviceTotalMem);
  // Only the second version tells the parts of a partitioned GPU apart, and CUDA 12's header does not pick
  // it.
  WEFT_IMPORT_SYMBOL(library, cuDeviceGetUuid, "cuDeviceGetUuid_v2");

  WEFT_IMPORT(library, cuDevicePrimaryCtxRetain);
  WEFT_IMPORT(library, cuDevicePrimaryCtxRelease);
  WEFT_IMPORT(library, cuCtxGetCurrent);
  WEFT_IMPORT(library, cuCtxPushCurrent);
  WEFT_IMPORT(library, cuCtxPopCurrent);

  WEFT_IMPORT(library, cuMemGetInfo);
  WEFT_IMPORT(library, cuMemAlloc);
  WEFT_IMPORT(library, cuMemFree);
  WEFT_IMPORT(library, cuMemHostAlloc);
  WEFT_IMPORT(library, cuMemFreeHost);
  WEFT_IMPORT(library, cuMemHostRegister);
  WEFT_IMPORT(library, cuMemHostUnregister);
  WEFT_IMPORT(library, cuMemcpy2DAsync);
  WEFT_IMPORT(library, cuMemcpyAsync);
  WEFT_IMPORT(library, cuPointerGetAttributes);
  WEFT_IMPORT(library, cuPointerGetAttribute);
  WEFT_IMPORT(library, cuIpcGetMemHandle);
  WEFT_IMPORT(library, cuIpcOpenMemHandle);
  WEFT_IMPORT(library, cuIpcCloseMemHandle);

  WEFT_IMPORT(library, cuMemGetAllocationGranularity);
  WEFT_IMPORT(library, cuMemCreate);
  WEFT_IMPORT(library, cuMemRelease);
  WEFT_IMPORT(library, cuMemRetainAllocationHandle);
  WEFT_IMPORT(library, cuMemExportToShareableHandle);
  WEFT_IMPORT(library, cuMemImportFromShareableHandle);
  WEFT_IMPORT(library, cuMemAddressReserve);
  WEFT_IMPORT(library, cuMemAddressFree);
  WEFT_IMPORT(library, cuMemMap);
  WEFT_IMPORT(library, cuMemUnmap);
  WEFT_IMPORT(library, cuMemSetAccess);

  WEFT_IMPORT(library, cuStreamCreate);
  WEFT_IMPORT(library, cuStreamCreateWithPriority);
  WEFT_IMPORT(library, cuStreamBatchMemOp);
  WEFT_IMPORT(library, cuStreamDestroy);
  WEFT_IMPORT(library, cuStreamGetCtx);
  WEFT_IMPORT(library, cuStreamIsCapturing);
  WEFT_IMPORT(library, cuStreamQuery);
  WEFT_IMPORT(library, cuStreamSynchronize);
  WEFT_IMPORT(library, cuStreamWaitEvent);

  WEFT_IMPORT(library, cuEventCreate);
  WEFT_IMPORT(library, cuEventDestroy);
  WEFT_IMPORT(library, cuEventRecord);
  WEFT_IMPORT(library, cuEventQuery);
  WEFT_IMPORT(library, cuEventSynchronize);
  // CUDA 13's header picks a second version, which drivers before 12.8 lack.
  WEFT_IMPORT_SYMBOL(library, cuEventElapsedTime, "cuEventElapsedTime");

  WEFT_IMPORT(library, cuModuleLoadData);
  WEFT_IMPORT(library, cuModuleUnload);
  WEFT_IMPORT(library, cuModuleGetFunction);
  WEFT_IMPORT(library, cuFuncSetAttribute);
  WEFT_IMPORT(library, cuLaunchKernel);
};

/// Loads the driver at the first call. Throws UsageError on a machine without it.
const Api& api();

/// Throws MemoryError or DeviceError unless the status is success. `action` completes "CUDA could not ...".
void check(CUresult status, std::string_view action);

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

}  // namespace weft::cuda
