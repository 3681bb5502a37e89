#include "bench/rivals/set_limit.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/number_text.hpp"
#include "core/text.hpp"

namespace weft::bench {
namespace {

struct Knob {
  std::string_view name;
  Index Limits::* member;
  Index least;
  Index most;
};

constexpr auto kKnobs = std::to_array<Knob>({
    {"preferred_threads", &Limits::preferred_threads, 1, 1024},
    {"blocks_together", &Limits::blocks_together, 1, 16},
    {"narrowest_run", &Limits::narrowest_run, 1, 128},
    {"widest_run", &Limits::widest_run, 0, 1_KiB},
    {"prefetch_bytes", &Limits::prefetch_bytes, 0, 1_GiB},
    {"sector_bytes", &Limits::sector_bytes, 0, 256},
    {"largest_radix", &Limits::largest_radix, 16, 32},
    {"fusion_bytes", &Limits::fusion_bytes, 0, 1_GiB},
    {"fusion_lag_bytes", &Limits::fusion_lag_bytes, 0, 1_GiB},
    {"preferred_scratch", &Limits::preferred_scratch, 1, 1024_GiB},
});

}  // namespace

void set_limit(Limits& limits, std::string_view setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string_view::npos)
    fail<UsageError>("Cannot read the limit '{}'. Write it as in fusion_bytes=6MiB.", setting);
  std::array<std::string_view, kKnobs.size()> names;
  std::ranges::transform(kKnobs, names.begin(), &Knob::name);
  const Knob& knob = kKnobs.at(parse_choice(setting.substr(0, equals), names, "limit"));

  const std::string_view text = setting.substr(equals + 1);
  const std::optional<Index> number = read_number<Index>(text);
  const Index value = number ? *number : parse_bytes(text);
  if (value < knob.least || value > knob.most)
    fail<UsageError>("{} is {}, and must be from {} to {}.", knob.name, value, knob.least, knob.most);
  const bool needs_hardware = knob.member == &Limits::fusion_bytes || knob.member == &Limits::prefetch_bytes;
  if (needs_hardware && limits.is_gpu && limits.*knob.member == 0 && value > 0)
    fail<UsageError>("{} is off for this GPU, which may lack the instructions for it.", knob.name);
  limits.*knob.member = value;
}

}  // namespace weft::bench
