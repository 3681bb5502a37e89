// Stands in for a libcuda.so.1 that is too old to use: it has cuInit alone.

#include <cuda.h>

#include <cstdlib>
#include <string>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): NVIDIA's name is not in our style
[[gnu::visibility("default")]] CUresult cuInit(unsigned /*flags*/) {
  const char* status = std::getenv("BROKEN_CUDA_STATUS");
  return status == nullptr ? CUDA_SUCCESS : static_cast<CUresult>(std::stoi(status));
}
