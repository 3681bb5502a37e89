#include "bench/rivals/set_limit.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/number_text.hpp"
#include "core/text.hpp"

namespace weft::bench {
namespace {

struct SettableLimit {
  std::string_view name;
  Index Limits::* member;
  Index least;
  Index most;
};

constexpr auto kSettableLimits = std::to_array<SettableLimit>({
    {"preferred_threads", &Limits::preferred_threads, 1, 1024},
    {"blocks_together", &Limits::blocks_together, 1, 16},
    {"narrowest_run", &Limits::narrowest_run, 1, 128},
    {"widest_run", &Limits::widest_run, 0, 1_KiB},
    {"prefetch_bytes", &Limits::prefetch_bytes, 0, 1_GiB},
    {"sector_bytes", &Limits::sector_bytes, 0, 256},
    {"largest_radix", &Limits::largest_radix, 16, 32},
    {"fusion_bytes", &Limits::fusion_bytes, 0, 1_GiB},
    {"fusion_lag_bytes", &Limits::fusion_lag_bytes, 0, 1_GiB},
    {"fusion_rank", &Limits::fusion_rank, 0, 1000},
    {"largest_cluster", &Limits::largest_cluster, 1, 8},
    {"most_slices", &Limits::most_slices, 1, 8},
    {"preferred_scratch", &Limits::preferred_scratch, 1, 1024_GiB},
});

}  // namespace

void set_limit(Limits& limits, std::string_view setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string_view::npos)
    fail<UsageError>("Cannot read the limit '{}'. Write it as in fusion_bytes=6MiB.", setting);
  Names names{"limit", {}};
  for (const SettableLimit& limit : kSettableLimits) names.values.push_back(limit.name);
  const SettableLimit& limit = kSettableLimits.at(parse_choice(setting.substr(0, equals), names));

  const std::string_view text = setting.substr(equals + 1);
  const std::optional<Index> number = read_number<Index>(text);
  const Index value = number ? *number : parse_bytes(text);
  if (value < limit.least || value > limit.most)
    fail<UsageError>("{} is {}, and must be from {} to {}.", limit.name, value, limit.least, limit.most);
  const bool needs_hardware =
      limit.member == &Limits::fusion_bytes || limit.member == &Limits::prefetch_bytes;
  if (limit.member == &Limits::largest_cluster && value > limits.largest_cluster)
    fail<UsageError>("largest_cluster is {}, and this device allows {}.", value, limits.largest_cluster);
  if (needs_hardware && limits.is_gpu && limits.*limit.member == 0 && value > 0)
    fail<UsageError>("{} is off for this GPU, which may lack the instructions for it.", limit.name);
  limits.*limit.member = value;
}

}  // namespace weft::bench
