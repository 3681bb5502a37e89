#include "device/cuda/compiler.hpp"

#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "core/fail.hpp"
#include "device/cuda/toolkit.hpp"
#include "device/nvidia.hpp"
#include "device/shared_library.hpp"

namespace weft::cuda {
namespace {

constexpr std::array kMajorVersions{13, 12};

// The host adds a buffer's offset to its pointer, so here a BUFFER is one parameter.
constexpr std::string_view kPlainPrelude = R"(
typedef int i32;
typedef unsigned int u32;
typedef long i64;
typedef unsigned long u64;
#define KERNEL(threads, blocks) extern "C" __global__ void __launch_bounds__(threads, blocks)
#define FUNCTION __device__ __attribute__((noinline))
#define BUFFER(name) char* name##_handle
#define AT(type, name) ((type*)name##_handle)
#define GLOBAL
#define LOCAL
extern __shared__ __align__(16) char weft_shared_memory[];
#define SHARED(type, name, count) type* const name = (type*)weft_shared_memory
#define READ_ONLY(pointer) __ldg(pointer)
#define BARRIER() __syncthreads()
#define ATOMIC_ADD(pointer, value) atomicAdd(pointer, value)
#define ADD_DOUBLE(pointer, value) atomicAdd(pointer, value)
#define INLINE __device__ __forceinline__
#define INLINE_ON_GPU INLINE
#define THREAD ((i32)threadIdx.x)
#define BLOCK ((i32)blockIdx.x)
#define CLUSTER(blocks) __cluster_dims__(blocks, 1, 1)
#define CLUSTER_STARTED() \
  asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" : : : "memory")
#define CLUSTER_BARRIER() \
  asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" : : : "memory")
template <class T>
INLINE T* IN_BLOCK(T* pointer, i32 rank) {
  asm("mapa.u64 %0, %0, %1;" : "+l"(pointer) : "r"(rank));
  return pointer;
}
)";

std::string prelude() { return fmt::format("{}{}", kPlainPrelude, kPtxPrelude); }

struct Nvrtc {
  SharedLibrary library;

  WEFT_IMPORT(library, nvrtcVersion);
  WEFT_IMPORT(library, nvrtcGetErrorString);
  WEFT_IMPORT(library, nvrtcGetNumSupportedArchs);
  WEFT_IMPORT(library, nvrtcGetSupportedArchs);
  WEFT_IMPORT(library, nvrtcCreateProgram);
  WEFT_IMPORT(library, nvrtcDestroyProgram);
  WEFT_IMPORT(library, nvrtcCompileProgram);
  WEFT_IMPORT(library, nvrtcGetProgramLogSize);
  WEFT_IMPORT(library, nvrtcGetProgramLog);
  WEFT_IMPORT(library, nvrtcGetCUBINSize);
  WEFT_IMPORT(library, nvrtcGetCUBIN);
  WEFT_IMPORT(library, nvrtcGetPTXSize);
  WEFT_IMPORT(library, nvrtcGetPTX);

  void check(nvrtcResult status, std::string_view action) const {
    if (status != NVRTC_SUCCESS)
      fail<DeviceError>("NVRTC could not {}: {}.", action, nvrtcGetErrorString(status));
  }

  [[nodiscard]] std::string name() const { return "NVRTC " + version(); }

  [[nodiscard]] std::pair<int, int> release() const {
    std::pair<int, int> numbers;
    check(nvrtcVersion(&numbers.first, &numbers.second), "give its version");
    return numbers;
  }

  [[nodiscard]] std::string version() const {
    return fmt::format("{}.{}", release().first, release().second);
  }

  /// The newest architecture that it knows and that is no newer than `sm`; 0 if it has dropped them all.
  [[nodiscard]] int nearest_architecture(int sm) const {
    int count = 0;
    check(nvrtcGetNumSupportedArchs(&count), "list its targets");
    std::vector<int> known(count);
    check(nvrtcGetSupportedArchs(known.data()), "list its targets");
    std::erase_if(known, [&](int architecture) { return architecture > sm; });
    return known.empty() ? 0 : std::ranges::max(known);
  }
};

const Nvrtc& load_nvrtc(int major) {
  static std::mutex mutex;
  static std::map<int, Nvrtc> loaded;
  const std::scoped_lock lock(mutex);
  if (!loaded.contains(major)) {
    const std::vector<std::string> files = toolkit_files(fmt::format("libnvrtc.so.{}", major));
    const Nvrtc nvrtc{.library = SharedLibrary(fmt::format("NVRTC {}", major), files)};
    // NVRTC opens this by its bare name, which outside the loader's path works only if it is loaded already.
    nvrtc.library.load_neighbour("libnvrtc-builtins.so." + nvrtc.version());
    loaded.emplace(major, nvrtc);
  }
  return loaded.at(major);
}

struct Toolchain {
  const Nvrtc* nvrtc;
  bool emits_cubin;
  std::string architecture_option;
};

// A driver loads no code from a newer major version, and NVRTC 13 has dropped GPUs that 12 serves.
Toolchain toolchain_for(Target target) {
  std::string problems;
  for (const int major : kMajorVersions) {
    if (major > target.cuda_major) continue;
    try {
      const Nvrtc& nvrtc = load_nvrtc(major);
      if (const int nearest = nvrtc.nearest_architecture(target.sm); nearest > 0) {
        const bool exact = nearest == target.sm;
        return {&nvrtc, exact, fmt::format("--gpu-architecture={}_{}", exact ? "sm" : "compute", nearest)};
      }
      problems += fmt::format(" {} has dropped that GPU.", nvrtc.name());
    } catch (const UsageError& error) {
      problems += fmt::format(" {}", error.what());
    }
  }
  fail<UsageError>(
      "There is no compiler for sm_{} under a CUDA {} driver.{} Install NVRTC, or set CUDA_HOME to its "
      "toolkit.",
      target.sm, target.cuda_major, problems);
}

// A program's log, cubin or PTX.
Binary fetch(const Nvrtc& nvrtc, nvrtcProgram program, decltype(::nvrtcGetPTXSize)* get_size,
             decltype(::nvrtcGetPTX)* get) {
  std::size_t size = 0;
  nvrtc.check(get_size(program, &size), "give out its result");
  Binary bytes(size);
  nvrtc.check(get(program, reinterpret_cast<char*>(bytes.data())), "give out its result");
  return bytes;
}

}  // namespace

std::string compiler_name(Target target) { return toolchain_for(target).nvrtc->name(); }

std::string compiler_identity(Target target) {
  const Toolchain toolchain = toolchain_for(target);
  return fmt::format("{}\n{}\n{}", toolchain.nvrtc->name(), toolchain.architecture_option, prelude());
}

Binary compile(std::span<const KernelSource> kernels, Target target) {
  const Toolchain toolchain = toolchain_for(target);
  std::string source = prelude();
  for (const KernelSource& kernel : kernels) source += kernel.text + '\n';
  const Nvrtc& nvrtc = *toolchain.nvrtc;
  nvrtcProgram program = nullptr;
  nvrtc.check(nvrtc.nvrtcCreateProgram(&program, source.c_str(), "weftfft.cu", 0, nullptr, nullptr),
              "read a program");
  const std::unique_ptr<nvrtcProgram, decltype(nvrtc.nvrtcDestroyProgram)> owner(&program,
                                                                                 nvrtc.nvrtcDestroyProgram);

  // These only save time: our kernels use few of CUDA's built-ins, and we have a cache of our own.
  std::vector<const char*> options{toolchain.architecture_option.c_str(), "--disable-warnings"};
  if (nvrtc.release() >= std::pair(12, 4)) options.push_back("--minimal");
  if (nvrtc.release() >= std::pair(12, 9)) options.push_back("--no-cache");
  const nvrtcResult status =
      nvrtc.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  if (status != NVRTC_SUCCESS) {
    const Binary log = fetch(nvrtc, program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog);
    fail<DeviceError>("NVRTC could not compile a kernel ({}):\n{}", nvrtc.nvrtcGetErrorString(status),
                      log.empty() ? "" : reinterpret_cast<const char*>(log.data()));
  }
  return toolchain.emits_cubin ? fetch(nvrtc, program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)
                               : fetch(nvrtc, program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX);
}

}  // namespace weft::cuda
