#include "core/host_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string>

#include "core/control_groups.hpp"
#include "core/environment.hpp"
#include "core/number_text.hpp"
#include "core/system_files.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

// 0 unless it is set to a count that can be multiplied safely.
Index count_in(const char* variable) {
  return std::max(read_number<int>(environment(variable)).value_or(0), 0);
}

HostMemory of_machine(const fs::path& root) {
  const auto bytes = [&](std::string_view key, int pages) {
    const std::optional<Bytes> kibibytes = number_after(key, root / "proc/meminfo");
    return kibibytes ? *kibibytes * 1_KiB : sysconf(pages) * sysconf(_SC_PAGESIZE);
  };
  return {bytes("MemTotal:", _SC_PHYS_PAGES), bytes("MemAvailable:", _SC_AVPHYS_PAGES)};
}

struct GroupFiles {
  const char* limit;
  const char* usage;
  /// Version 1 marks the figures that include the groups below.
  std::string prefix;
};

std::optional<HostMemory> of_group(const fs::path& group, const GroupFiles& files) {
  const std::optional<Bytes> limit = number_in(group / files.limit);
  if (!limit) return {};
  Bytes used = number_in(group / files.usage).value_or(0);
  // Unlike "cache" and "file", these leave out shared memory, which cannot be dropped.
  for (const char* cache : {"active_file", "inactive_file"})
    used -= number_after(files.prefix + cache, group / "memory.stat").value_or(0);
  return HostMemory{*limit, *limit - std::clamp<Bytes>(used, 0, *limit)};
}

// Slurm counts in MiB, and 0 stands for all of the node. It may enforce this with no control group.
std::optional<HostMemory> of_slurm() {
  constexpr Index kMostMebibytes = Index{1} << 40;
  Index mebibytes = count_in("SLURM_MEM_PER_NODE");
  if (mebibytes == 0) mebibytes = count_in("SLURM_MEM_PER_CPU") * count_in("SLURM_CPUS_ON_NODE");
  if (mebibytes == 0 || mebibytes > kMostMebibytes) return {};
  return HostMemory{mebibytes * 1_MiB, mebibytes * 1_MiB};
}

}  // namespace

HostMemory host_memory(const fs::path& root) {
  HostMemory least = of_machine(root);
  const auto lower_to = [&](const std::optional<HostMemory>& other) {
    if (other) least = {std::min(least.limit, other->limit), std::min(least.available, other->available)};
  };
  for (const fs::path& group : control_groups("memory", root)) {
    lower_to(of_group(group, {"memory.max", "memory.current", ""}));
    lower_to(of_group(group, {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}));
  }
  lower_to(of_slurm());
  return least;
}

}  // namespace weft
