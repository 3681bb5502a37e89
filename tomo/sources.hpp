#pragma once

#include <vector>

#include "device/kernel_set.hpp"

// Each operator's kernels. They depend on no size, so they are compiled once for a device.
namespace weft::tomo {

/// Those of these files in kernels/. Each begins with the macros of the file `frame`, if there is one.
std::vector<KernelSource> kernel_sources(const std::vector<std::string>& files, const Limits& limits,
                                         const Macros& macros = {}, std::string_view frame = {});

std::vector<KernelSource> correction_kernels(const Limits& limits);
std::vector<KernelSource> leveling_kernels(const Limits& limits);
std::vector<KernelSource> alignment_kernels(const Limits& limits);
std::vector<KernelSource> stripe_kernels(const Limits& limits);
std::vector<KernelSource> ramp_kernels(const Limits& limits);
std::vector<KernelSource> gridder_kernels(const Limits& limits, bool has_planes);
std::vector<KernelSource> axis_kernels(const Limits& limits);

}  // namespace weft::tomo
