#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/fail.hpp"
#include "core/overloaded.hpp"
#include "device/cuda/driver.hpp"

namespace weft::cuda {
namespace {

// A kernel's parameters may take 4 KiB.
constexpr std::size_t kMaxArguments = 4_KiB / sizeof(std::uint64_t);

using SharedModule = std::shared_ptr<std::remove_pointer_t<CUmodule>>;

class LoadedKernel final : public Kernel {
 public:
  LoadedKernel(const CudaDriver& driver, SharedModule module, const KernelSource& source)
      : driver_(driver),
        module_(std::move(module)),
        threads_(source.threads),
        shared_bytes_(static_cast<int>(source.shared_bytes)),
        launching_("launch the kernel " + source.name) {
    const std::string loading = "load the kernel " + source.name;
    driver.call(loading, api().cuModuleGetFunction, &function_, module_.get(), source.name.c_str());
    if (source.shared_bytes > 48_KiB) {
      driver.call(loading, api().cuFuncSetAttribute, function_,
                  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes_);
    }
  }

  void launch(Stream stream, Index blocks, std::span<const KernelArgument> arguments) override {
    if (blocks == 0) return;
    if (arguments.size() > kMaxArguments || !std::in_range<std::int32_t>(blocks)) {
      fail<DeviceError>("CUDA cannot {} with {} arguments on {} blocks.", launching_, arguments.size(),
                        blocks);
    }
    std::array<std::uint64_t, kMaxArguments> values;
    std::array<void*, kMaxArguments> pointers;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      pointers[i] = &values[i];
      std::visit(Overloaded{[&](Address address) { values[i] = pointer_at(address); },
                            [&](auto number) { std::memcpy(&values[i], &number, sizeof(number)); }},
                 arguments[i]);
    }
    driver_.call(launching_, api().cuLaunchKernel, function_, blocks, 1, 1, threads_, 1, 1, shared_bytes_,
                 driver_.stream_of(stream), pointers.data(), nullptr);
  }

 private:
  const CudaDriver& driver_;
  SharedModule module_;
  CUfunction function_ = nullptr;
  int threads_;
  int shared_bytes_;
  std::string launching_;
};

// The driver is given no size: it reads whatever is no ELF file as text, up to a zero.
bool is_cubin_or_text(const Binary& binary) {
  const std::string_view bytes(reinterpret_cast<const char*>(binary.data()), binary.size());
  return bytes.starts_with("\177ELF") || bytes.ends_with('\0');
}

}  // namespace

std::string CudaDriver::compiler_identity() const {
  refuse_forked_child();
  return cuda::compiler_identity(gpu_.target);
}

std::vector<std::unique_ptr<Kernel>> CudaDriver::load(const Binary& binary,
                                                      std::span<const KernelSource> kernels) {
  if (!is_cubin_or_text(binary)) fail<DeviceError>("A compiled program is neither a cubin nor PTX.");
  const SharedModule module =
      make("load a compiled program", api().cuModuleLoadData, api().cuModuleUnload, binary.data());
  std::vector<std::unique_ptr<Kernel>> loaded;
  for (const KernelSource& kernel : kernels)
    loaded.push_back(std::make_unique<LoadedKernel>(*this, module, kernel));
  return loaded;
}

}  // namespace weft::cuda
