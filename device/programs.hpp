#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "device/driver.hpp"

namespace weft {

/// Macros for a kernel's text: each name, with any parameters, and what it stands for.
using Macros = std::vector<std::pair<std::string, std::string>>;

/// Kernels are compiled together, so these macros, and those that the text defines, end with the text.
std::string with_macros(const Macros& macros, std::string_view text);

/// What a kernel calls the element: "float", "double2" and so on.
std::string kernel_type(Element element);

/// Kernels that are compiled together.
struct Program {
  /// A hash of the kernels and the compiler's identity, in hex digits: equal keys mean equal binaries.
  std::string key;
  std::vector<KernelSource> kernels;
};

/// Groups kernels with distinct names as the driver prefers, keeping their order.
std::vector<Program> bundle(const Driver& driver, std::vector<KernelSource> kernels);

/// A binary for each program: from the disk cache, or else compiled, in parallel, and then stored there.
std::vector<Binary> obtain_binaries(Driver& driver, std::span<const Program> programs);

/// Whether any thread is in the compiler now.
bool is_compiling();

/// The kernels of all the programs, in order. A binary that the driver rejects is compiled afresh.
std::vector<std::unique_ptr<Kernel>> load_kernels(Driver& driver, std::span<const Program> programs,
                                                  std::span<const Binary> binaries);

/// All three steps, for one rank on its own.
std::vector<std::unique_ptr<Kernel>> build_kernels(Driver& driver, std::vector<KernelSource> kernels);

}  // namespace weft
