#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "cli/node.hpp"

// The JSON of `weftfft check`, as `weftfft plan --machine` reads it. docs/check.md describes the format.
namespace weft::cli {

inline constexpr std::string_view kMachineFormat = "weftfft-check";
/// It rises only when a key goes or changes its meaning. A key that is added later must be optional.
inline constexpr int kMachineVersion = 1;

/// Calls `visit(key, value, least, most)` for each number that a back end sets in a device's limits.
template <class SomeLimits, class Visit>
void for_each_limit(SomeLimits& limits, Visit visit) {
  visit("shared_bytes", limits.shared_bytes, 1_KiB, 1_GiB);
  visit("shared_bytes_per_unit", limits.shared_bytes_per_unit, 1_KiB, 1_GiB);
  visit("threads_per_block", limits.threads_per_block, 1, 1024);
  visit("registers_per_unit", limits.registers_per_unit, 1024, 1 << 24);
  visit("blocks_per_launch", limits.blocks_per_launch, 1024, Index{1} << 32);
  visit("largest_allocation_bytes", limits.largest_allocation, 1_MiB, 1'000'000_GiB);
  visit("widest_run_bytes", limits.widest_run, 0, 4_KiB);
  visit("sector_bytes", limits.sector_bytes, 0, 4_KiB);
  visit("prefetch_bytes", limits.prefetch_bytes, 0, 1_GiB);
  visit("fusion_bytes", limits.fusion_bytes, 0, 1_GiB);
  visit("fusion_lag_bytes", limits.fusion_lag_bytes, 0, 1_GiB);
}

/// The same for those that a file may lack.
template <class SomeLimits, class Visit>
void for_each_optional_limit(SomeLimits& limits, Visit visit) {
  visit("largest_cluster", limits.largest_cluster, 1, 8);
  visit("most_slices", limits.most_slices, 1, 8);
}

/// These throw UsageError, which names the cause.
Node parse_machine(std::string_view text);
Node read_machine_file(const std::filesystem::path& file);

/// Whether a check wrote the file, in any version, so that another check may replace it.
bool is_machine_file(const std::filesystem::path& file);

}  // namespace weft::cli
