#include "device/cuda/api.hpp"

#include "core/fail.hpp"

namespace weft::cuda {

const Api& api() {
  // Never destroyed, since a static Device may be released later than any other static.
  static const Api* const functions = new Api{.library = SharedLibrary("NVIDIA's driver", {"libcuda.so.1"})};
  return *functions;
}

void check(CUresult status, std::string_view action) {
  if (status == CUDA_SUCCESS) return;
  const auto text_from = [&](auto* describe, const char* otherwise) {
    const char* text = nullptr;
    return describe(status, &text) == CUDA_SUCCESS && text != nullptr ? std::string(text) : otherwise;
  };
  const std::string number = fmt::format("status {}", static_cast<int>(status));
  const std::string message =
      fmt::format("CUDA could not {}: {} ({}).", action, text_from(api().cuGetErrorString, "the call failed"),
                  text_from(api().cuGetErrorName, number.c_str()));
  if (status == CUDA_ERROR_OUT_OF_MEMORY) throw MemoryError(message);
  throw DeviceError(message);
}

Current::Current(CUcontext context) {
  refuse_forked_child();
  check(api().cuCtxPushCurrent(context), "enter the GPU's context");
}

Current::~Current() {
  CUcontext popped = nullptr;
  api().cuCtxPopCurrent(&popped);
}

}  // namespace weft::cuda
