#include "core/process_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/descriptor.hpp"
#include "core/fail.hpp"
#include "core/system_files.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

struct ProcessLimit {
  decltype(RLIMIT_AS) resource;
  /// The line of /proc/self/status that counts against the limit, in KiB.
  std::string_view usage;
  std::string_view command;
};

constexpr std::array kLimits{ProcessLimit{RLIMIT_AS, "VmSize:", "ulimit -v"},
                             ProcessLimit{RLIMIT_DATA, "VmData:", "ulimit -d"}};

}  // namespace

HostAllowance host_allowance(Bytes share, Bytes headroom) {
  HostAllowance least{share};
  for (const auto& [resource, usage, command] : kLimits) {
    rlimit setting{};
    if (getrlimit(resource, &setting) != 0) fail<Error>("Cannot read `{}`: {}.", command, system_message());
    if (!std::in_range<Bytes>(setting.rlim_cur)) continue;  // RLIM_INFINITY
    const auto limit = static_cast<Bytes>(setting.rlim_cur);
    const Bytes used = number_after(usage, "/proc/self/status").value_or(0) * 1_KiB;
    const Bytes left = std::max<Bytes>(limit - used, 0);
    const Bytes usable = left - std::min(headroom, left / 2);
    if (usable >= least.bytes) continue;
    least = {
        usable,
        fmt::format(
            " `{}` limits this process to {}, of which it uses {}; raise that limit for more host memory.",
            command, format_bytes(limit), format_bytes(used))};
  }
  return least;
}

}  // namespace weft
