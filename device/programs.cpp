#include "device/programs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <sstream>
#include <utility>

#include "core/element.hpp"
#include "core/environment.hpp"
#include "core/fail.hpp"
#include "core/failure.hpp"
#include "core/process_memory.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "device/digest.hpp"
#include "device/kernel_cache.hpp"

namespace weft {
namespace {

// A compiler that runs into a ulimit crashes or hangs. PoCL's takes up to 350 MiB of address space.
constexpr Bytes kCompilerBytes = 384_MiB;

Index most_compilers_at_once() {
  return std::max<Bytes>(host_allowance(usable_cores() * kCompilerBytes, 0).bytes / kCompilerBytes, 1);
}

std::atomic<int> busy_compilers = 0;

Binary compile(Driver& driver, const Program& program) {
  if (const HostAllowance host = host_allowance(kCompilerBytes, 0); host.bytes < kCompilerBytes)
    fail<MemoryError>("Compiling kernels needs {} on the host.{}", format_bytes(kCompilerBytes), host.advice);
  Binary binary;
  ++busy_compilers;
  run_each([&] { binary = driver.compile(program.kernels); }, [] { --busy_compilers; });
  return binary;
}

Program make_program(const std::string& compiler, std::vector<KernelSource> kernels) {
  std::string contents = digest(compiler);
  for (const KernelSource& kernel : kernels) contents += digest(kernel.text);
  return {.key = digest(contents), .kernels = std::move(kernels)};
}

std::vector<std::unique_ptr<Kernel>> load_program(Driver& driver, const Program& program,
                                                  const Binary& binary) {
  try {
    return driver.load(binary, program.kernels);
  } catch (const DeviceError&) {
    // A driver can change without changing its version. Any other fault comes back below.
    const Binary fresh = compile(driver, program);
    KernelCache().store(program.key, fresh);
    return driver.load(fresh, program.kernels);
  }
}

}  // namespace

bool is_compiling() { return busy_compilers > 0; }

std::string kernel_type(Element element) {
  return fmt::format("{}{}", is_double(element) ? "double" : "float", is_complex(element) ? "2" : "");
}

std::string with_macros(const Macros& macros, std::string_view text) {
  std::string all;
  for (const auto& [macro, meaning] : macros) all += fmt::format("#define {} {}\n", macro, meaning);
  all += text;
  std::istringstream words(all);
  for (std::string word, macro; words >> word;) {
    if (word == "#define" && words >> macro)
      all += fmt::format("#undef {}\n", macro.substr(0, macro.find('(')));
  }
  return all;
}

std::vector<Program> bundle(const Driver& driver, std::vector<KernelSource> kernels) {
  const std::string compiler = driver.compiler_identity();
  std::vector<Program> programs;
  if (driver.prefers_one_program() && !kernels.empty()) {
    programs.push_back(make_program(compiler, std::move(kernels)));
  } else {
    for (KernelSource& kernel : kernels) programs.push_back(make_program(compiler, {std::move(kernel)}));
  }
  return programs;
}

std::vector<Binary> obtain_binaries(Driver& driver, std::span<const Program> programs) {
  const KernelCache cache;
  const Bytes capacity = cache_capacity();
  std::vector<Binary> binaries(programs.size());
  std::atomic<bool> has_grown = false;
  on_threads(std::ssize(programs), most_compilers_at_once(), [&](Index i) {
    binaries[i] = cache.find_or_compile(programs[i].key, [&] {
      has_grown = true;
      return compile(driver, programs[i]);
    });
  });
  if (has_grown) cache.trim(capacity);
  return binaries;
}

std::vector<std::unique_ptr<Kernel>> load_kernels(Driver& driver, std::span<const Program> programs,
                                                  std::span<const Binary> binaries) {
  if (programs.size() != binaries.size()) {
    fail<UsageError>("There are {} binaries for {} programs.", binaries.size(), programs.size());
  }
  std::vector<std::unique_ptr<Kernel>> kernels;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    std::ranges::move(load_program(driver, programs[i], binaries[i]), std::back_inserter(kernels));
  }
  return kernels;
}

std::vector<std::unique_ptr<Kernel>> build_kernels(Driver& driver, std::vector<KernelSource> kernels) {
  const std::vector<Program> programs = bundle(driver, std::move(kernels));
  return load_kernels(driver, programs, obtain_binaries(driver, programs));
}

}  // namespace weft
