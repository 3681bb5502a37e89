#include "device/opencl/program.hpp"

#include <algorithm>
#include <mutex>

#include "core/fail.hpp"
#include "core/overloaded.hpp"
#include "device/nvidia.hpp"
#include "device/opencl/devices.hpp"
#include "device/opencl/memory.hpp"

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
)";

// OpenCL promises this order only within a block. On a CPU it reaches the others too.
constexpr std::string_view kInPlaceOfPtx = R"(
INLINE i32 ACQUIRE(GLOBAL i32* pointer) {
  const i32 value = *(volatile GLOBAL i32*)pointer;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  return value;
}
#define RELEASE(pointer) (mem_fence(CLK_GLOBAL_MEM_FENCE), atomic_inc(pointer))
#define PAUSE()
#define PREFETCH(pointer) prefetch((GLOBAL char*)(pointer), 1)
#define LOAD_WIDELY(pointer) (*(pointer))
#define STORE_PAST(pointer, value) (*(pointer) = (value))
)";

// On a CPU, PoCL inlines a kernel into two launchers, and so optimises it three times. LLVM never inlines the
// caller of a function that may return twice, and every kernel uses BLOCK, so this saves a third of the time.
constexpr std::string_view kAgainstInlining = R"(
__attribute__((noinline, returns_twice)) void forbid_inlining(void) { __asm__ volatile(""); }
#undef BLOCK
#define BLOCK (forbid_inlining(), (i32)get_group_id(0))
)";

std::string prelude(const Context& context) {
  cl_device_id device = context.device();
  return fmt::format("{}{}{}", kPlainPrelude, nvidia_sm(device) ? kPtxPrelude : kInPlaceOfPtx,
                     is_pocl(device) && !describe(device).is_gpu ? kAgainstInlining : "");
}

class LoadedKernel final : public Kernel {
 public:
  LoadedKernel(const Context& context, cl_program program, const KernelSource& source)
      : context_(context),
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
    check(clEnqueueNDRangeKernel(context_.queue_of(stream), kernel_.get(), 1, nullptr, &work_items, &threads_,
                                 0, nullptr, nullptr),
          launching_);
  }

 private:
  const Context& context_;
  OwnedKernel kernel_;
  std::size_t threads_;
  std::string launching_;
  // OpenCL keeps the arguments in the kernel until the launch.
  std::mutex arguments_mutex_;
};

void build(const Context& context, cl_program program) {
  cl_device_id device = context.device();
  const cl_int status = clBuildProgram(program, 1, &device, kOptions, nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    fail<DeviceError>("OpenCL could not compile a kernel:\n{}",
                      query<std::string>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
  }
  check(status, "build a program");
}

// A program has a binary for each device of its context, and a caller's context may have several.
Binary binary_of(const Context& context, cl_program program) {
  const auto devices = query<std::vector<cl_device_id>>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  const auto sizes = query<std::vector<std::size_t>>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  const auto ours = static_cast<std::size_t>(std::ranges::find(devices, context.device()) - devices.begin());
  Binary binary(sizes.at(ours));
  std::vector<std::byte*> targets(sizes.size());
  targets[ours] = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, std::span(targets).size_bytes(),
                         static_cast<void*>(targets.data()), nullptr),
        "give out a compiled program");
  return binary;
}

}  // namespace

std::string compiler_identity(const Context& context) {
  const DeviceInfo info = describe(context.device());
  return fmt::format("{}\n{}\n{}\n{}\n{}", info.driver, info.name,
                     query<std::string>(clGetDeviceInfo, context.device(), CL_DEVICE_VERSION), kOptions,
                     prelude(context));
}

Binary compile(const Context& context, std::span<const KernelSource> kernels) {
  std::string source = prelude(context);
  for (const KernelSource& kernel : kernels) source += kernel.text + '\n';
  const char* text = source.c_str();
  const OwnedProgram program(
      create("read a program", clCreateProgramWithSource, context.handle(), 1, &text, nullptr));
  build(context, program.get());
  return binary_of(context, program.get());
}

std::vector<std::unique_ptr<Kernel>> load(const Context& context, const Binary& binary,
                                          std::span<const KernelSource> kernels) {
  cl_device_id device = context.device();
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const OwnedProgram program(create("load a compiled program", clCreateProgramWithBinary, context.handle(), 1,
                                    &device, &size, &bytes, nullptr));
  build(context, program.get());
  std::vector<std::unique_ptr<Kernel>> loaded;
  for (const KernelSource& kernel : kernels)
    loaded.push_back(std::make_unique<LoadedKernel>(context, program.get(), kernel));
  return loaded;
}

}  // namespace weft::opencl
