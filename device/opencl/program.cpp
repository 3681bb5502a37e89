#include <algorithm>
#include <mutex>

#include "core/fail.hpp"
#include "core/overloaded.hpp"
#include "device/nvidia.hpp"
#include "device/opencl/driver.hpp"

namespace weft::opencl {
namespace {

// Some compilers print their warnings to stderr. Those that ignore this option heed the pragma below.
constexpr const char* kOptions = "-w";

constexpr std::string_view kPlainPrelude = R"(
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef int i32;
typedef uint u32;
typedef long i64;
typedef ulong u64;
#define KERNEL(threads, blocks) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define FUNCTION __attribute__((noinline))
#define BUFFER(name) __global char* name##_handle, i64 name##_offset_bytes
#define AT(type, name) ((__global type*)(name##_handle + name##_offset_bytes))
#define GLOBAL __global
#define LOCAL __local
#define SHARED(type, name, count) __local type name[count] __attribute__((aligned(16)))
#define READ_ONLY(pointer) (*(pointer))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define ATOMIC_ADD(pointer, value) atomic_add(pointer, value)
#define INLINE static inline __attribute__((overloadable))
#define THREAD ((i32)get_local_id(0))
#define BLOCK ((i32)get_group_id(0))
#define make_float2(x, y) ((float2)((float)(x), (float)(y)))
#define make_double2(x, y) ((double2)((double)(x), (double)(y)))
#if defined(cl_khr_fp64) && defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define DOUBLE_ADDER(space) \
  INLINE void ADD_DOUBLE(space double* pointer, double value) { \
    for (u64 seen = *(volatile space u64*)pointer, assumed = ~seen; seen != assumed;) { \
      assumed = seen; \
      seen = atom_cmpxchg((volatile space u64*)pointer, assumed, as_ulong(as_double(assumed) + value)); \
    } \
  }
DOUBLE_ADDER(GLOBAL)
DOUBLE_ADDER(LOCAL)
#endif
)";

// OpenCL promises this order only within a block. On a CPU it reaches the others too.
constexpr std::string_view kInPlaceOfPtx = R"(
INLINE i32 ACQUIRE(GLOBAL i32* pointer) {
  const i32 value = *(volatile GLOBAL i32*)pointer;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  return value;
}
INLINE void add_float(GLOBAL float* pointer, float value) {
  for (u32 seen = *(volatile GLOBAL u32*)pointer, assumed = ~seen; seen != assumed;) {
    assumed = seen;
    seen = atomic_cmpxchg((volatile GLOBAL u32*)pointer, assumed, as_uint(as_float(assumed) + value));
  }
}
INLINE void ADD_PAIR(GLOBAL float2* pointer, float x, float y) {
  add_float((GLOBAL float*)pointer, x);
  add_float((GLOBAL float*)pointer + 1, y);
}
#ifdef DOUBLE_ADDER
INLINE void ADD_PAIR(GLOBAL double2* pointer, double x, double y) {
  ADD_DOUBLE((GLOBAL double*)pointer, x);
  ADD_DOUBLE((GLOBAL double*)pointer + 1, y);
}
#endif
#define RELEASE(pointer) (mem_fence(CLK_GLOBAL_MEM_FENCE), atomic_inc(pointer))
#define PAUSE()
#define PREFETCH(pointer) prefetch((GLOBAL char*)(pointer), 1)
#define LOAD_WIDELY(pointer) (*(pointer))
#define LOAD_ONCE(pointer) (*(pointer))
#define STORE_PAST(pointer, value) (*(pointer) = (value))
)";

// On a CPU, PoCL inlines a kernel into two launchers, and so optimises it three times. LLVM never inlines the
// caller of a function that may return twice, and every kernel uses BLOCK, so this saves a third of the time.
constexpr std::string_view kAgainstInlining = R"(
__attribute__((noinline, returns_twice)) void forbid_inlining(void) { __asm__ volatile(""); }
#undef BLOCK
#define BLOCK (forbid_inlining(), (i32)get_group_id(0))
)";

// Two builds at once in one context corrupt some implementations, Oclgrind among them, and the drivers of
// a caller's queues may share a context.
std::mutex compiler_mutex;

std::string prelude(cl_device_id device) {
  const bool is_gpu = describe(device).is_gpu;
  return fmt::format("{}#define INLINE_ON_GPU {}\n{}{}", kPlainPrelude, is_gpu ? "INLINE" : "FUNCTION",
                     nvidia_sm(device) ? kPtxPrelude : kInPlaceOfPtx,
                     is_pocl(device) && !is_gpu ? kAgainstInlining : "");
}

class LoadedKernel final : public Kernel {
 public:
  LoadedKernel(const OpenClDriver& driver, cl_program program, const KernelSource& source)
      : driver_(driver),
        kernel_(create("load the kernel " + source.name, clCreateKernel, program, source.name.c_str())),
        threads_(source.threads),
        launching_("launch the kernel " + source.name) {}

  void launch(Stream stream, Index blocks, std::span<const KernelArgument> arguments) override {
    if (blocks == 0) return;
    const std::scoped_lock lock(arguments_mutex_);
    cl_uint position = 0;
    const auto pass = [&]<class Value>(Value value) {
      check(clSetKernelArg(kernel_.get(), position++, sizeof(Value), static_cast<const void*>(&value)),
            launching_);
    };
    const auto pass_buffer = [&](Address address) {
      pass(memory_at(address));
      pass(address.offset);
    };
    for (const KernelArgument& argument : arguments) std::visit(Overloaded{pass, pass_buffer}, argument);
    const std::size_t work_items = blocks * threads_;
    driver_.enqueue(launching_, clEnqueueNDRangeKernel, stream, kernel_.get(), 1, nullptr, &work_items,
                    &threads_);
  }

 private:
  const OpenClDriver& driver_;
  OwnedKernel kernel_;
  std::size_t threads_;
  std::string launching_;
  // OpenCL keeps the arguments in the kernel until the launch.
  std::mutex arguments_mutex_;
};

void build(cl_device_id device, cl_program program) {
  const cl_int status = clBuildProgram(program, 1, &device, kOptions, nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    fail<DeviceError>("OpenCL could not compile a kernel:\n{}",
                      query<std::string>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
  }
  check(status, "build a program");
}

// A program has a binary for each device of its context, and a caller's context may have several.
Binary binary_of(cl_device_id device, cl_program program) {
  const auto devices = query<std::vector<cl_device_id>>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  const auto sizes = query<std::vector<std::size_t>>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  const auto ours = static_cast<std::size_t>(std::ranges::find(devices, device) - devices.begin());
  Binary binary(sizes.at(ours));
  std::vector<std::byte*> targets(sizes.size());
  targets[ours] = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, std::span(targets).size_bytes(),
                         static_cast<void*>(targets.data()), nullptr),
        "give out a compiled program");
  return binary;
}

}  // namespace

std::string OpenClDriver::compiler_identity() const {
  return fmt::format("{}\n{}\n{}\n{}\n{}", info_.driver, info_.name,
                     query<std::string>(clGetDeviceInfo, device_, CL_DEVICE_VERSION), kOptions,
                     prelude(device_));
}

Binary OpenClDriver::compile(std::span<const KernelSource> kernels) {
  const std::scoped_lock lock(compiler_mutex);
  std::string source = prelude(device_);
  for (const KernelSource& kernel : kernels) source += kernel.text + '\n';
  const char* text = source.c_str();
  const OwnedProgram program(
      create("read a program", clCreateProgramWithSource, context(), 1, &text, nullptr));
  build(device_, program.get());
  return binary_of(device_, program.get());
}

std::vector<std::unique_ptr<Kernel>> OpenClDriver::load(const Binary& binary,
                                                        std::span<const KernelSource> kernels) {
  const std::scoped_lock lock(compiler_mutex);
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const OwnedProgram program(create("load a compiled program", clCreateProgramWithBinary, context(), 1,
                                    &device_, &size, &bytes, nullptr));
  build(device_, program.get());
  std::vector<std::unique_ptr<Kernel>> loaded;
  for (const KernelSource& kernel : kernels)
    loaded.push_back(std::make_unique<LoadedKernel>(*this, program.get(), kernel));
  return loaded;
}

}  // namespace weft::opencl
