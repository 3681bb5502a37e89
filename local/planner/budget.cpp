#include "local/planner/budget.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

constexpr Index kMostStreamedPieces = Index{1} << 16;

void check_positive(std::optional<Bytes> budget, std::string_view name) {
  if (budget && *budget <= 0) fail<UsageError>("The {} is {} bytes; it must be positive.", name, *budget);
}

std::string limit_text(std::optional<Bytes> stated, Bytes there, int sharers) {
  if (stated == there) return "the budget is " + format_bytes(there);
  return fmt::format("only {} is free{}", format_bytes(there),
                     sharers > 1 ? fmt::format(" for each of the {} ranks that share it", sharers) : "");
}

// Less than a candidate in rounds can take: the arrays and half a piece. It saves planning those that cannot
// fit.
Needs least_needs(const Needs& known, const Candidate& candidate) {
  const Bytes piece = candidate.mode == Mode::fast
                          ? 0
                          : known.share / candidate.divisor / (candidate.mode == Mode::lean ? 2 : 1);
  return {
      .memory = {.arrays = known.memory.arrays, .workspace = piece, .host_arrays = known.memory.host_arrays},
      .share = known.share};
}

}  // namespace

// Copying less than a page from the host is no use.
Bytes Candidate::piece_bytes(Bytes share) const {
  return std::max(ceil_div(share, divisor), mode == Mode::streamed ? 4_KiB : 1);
}

Limits Candidate::adapt(Limits limits, Bytes share) const {
  limits.preferred_scratch =
      std::min(limits.preferred_scratch, (mode == Mode::fast ? limits.preferred_scratch : share) / divisor);
  return limits;
}

std::vector<Candidate> candidates_for(const MemoryTerms& terms) {
  check_positive(terms.memory_budget, "memory budget");
  check_positive(terms.host_budget, "host budget");
  const bool on_host = terms.residence == Residence::host;
  if (terms.mode && on_host != (terms.mode == Mode::streamed)) {
    fail<UsageError>("The mode is {}, and the arrays are on the {}. Host arrays are streamed, and no others.",
                     name_of(*terms.mode), on_host ? "host" : "device");
  }
  std::vector<Candidate> candidates;
  const auto add = [&](Mode mode, Index divisor) {
    if (terms.mode.value_or(mode) == mode) candidates.push_back({mode, divisor, terms.workspace.has_value()});
  };
  if (on_host) {
    add(Mode::streamed, 1);
  } else {
    for (const Index divisor : {Index{1}, Index{16}, std::numeric_limits<Index>::max()})
      add(Mode::fast, divisor);
  }
  const Mode in_rounds = on_host ? Mode::streamed : Mode::lean;
  const Index most = on_host ? kMostStreamedPieces : kMostRounds;
  for (Index power = 2; power <= most; power *= 2) {
    add(in_rounds, power);
    if (power < most) add(in_rounds, power * 3 / 2);
  }
  return candidates;
}

Needs needs_of(const Signature& signature, const Resources& resources, const MemoryUse& memory) {
  return {memory, signature.capacity(), resources.largest_buffer(), resources.buffer_offsets().back()};
}

Bytes Budget::device_bytes(const MemoryUse& use) const {
  const Bytes there =
      device_free + (terms.arrays_allocated ? use.arrays : 0) + (terms.workspace ? use.workspace : 0);
  return std::min(terms.memory_budget.value_or(there), there);
}

Bytes Budget::host_bytes(const MemoryUse& use) const {
  const Bytes there = host_free + (terms.arrays_allocated ? use.host_arrays : 0);
  return std::min(terms.host_budget.value_or(there), there);
}

std::string Budget::shortage(const Needs& needs) const {
  const MemoryUse& use = needs.memory;
  const std::string_view whose = device_sharers > 0 ? "a rank's" : "the";
  if (use.device_total() > device_bytes(use)) {
    return fmt::format("needs {} on {} device ({}); {}", format_bytes(use.device_total()), whose,
                       describe(use), limit_text(terms.memory_budget, device_bytes(use), device_sharers));
  }
  if (use.host_total() > host_bytes(use)) {
    return fmt::format("needs {} on {} host ({}); {}", format_bytes(use.host_total()), whose,
                       describe_host(use), limit_text(terms.host_budget, host_bytes(use), host_sharers));
  }
  const Bytes in_all = use.device_total() + use.host_total();
  const Bytes allocated =
      (terms.arrays_allocated ? use.arrays + use.host_arrays : 0) + (terms.workspace ? use.workspace : 0);
  if (is_one_memory && in_all > host_free + allocated) {
    return fmt::format("needs {} on {} host, whose CPU is the device; {}", format_bytes(in_all), whose,
                       limit_text({}, host_free + allocated, host_sharers));
  }
  if (terms.workspace && needs.shared_workspace > terms.workspace->bytes()) {
    return fmt::format("needs a workspace of {} bytes; the one given has {}", needs.shared_workspace,
                       terms.workspace->bytes());
  }
  const Bytes array = terms.residence == Residence::device ? needs.share : 0;
  const Bytes largest = std::max(array, needs.largest_buffer);
  if (largest <= largest_allocation) return {};
  return fmt::format("needs {} of {}; the device's largest allocation is {}",
                     largest == array ? "an array" : "a buffer", format_bytes(largest),
                     format_bytes(largest_allocation));
}

Budget budget_of(MemoryTerms terms, Bytes device_free, Bytes host_free, const Limits& limits) {
  return {std::move(terms), limits.is_gpu ? device_free : std::min(device_free, host_free), host_free,
          limits.largest_allocation, !limits.is_gpu};
}

Outcome plan_within(const Budget& budget, const std::vector<Candidate>& candidates,
                    const std::function<Needs(const Candidate&)>& plan,
                    const std::function<bool(bool)>& on_all_ranks) {
  const auto attempt = [&](const Candidate& candidate) {
    const Needs needs = plan(candidate);
    return Outcome{candidate, needs, budget.shortage(needs)};
  };
  Outcome fastest = attempt(candidates.front());
  if (on_all_ranks(fastest.shortage.empty())) return fastest;
  Outcome outcome = fastest;
  for (const Candidate& candidate : std::span(candidates).subspan(1)) {
    const bool may_be_skipped = &candidate != &candidates.back();
    if (may_be_skipped && !on_all_ranks(budget.shortage(least_needs(outcome.needs, candidate)).empty()))
      continue;
    outcome = attempt(candidate);
    if (on_all_ranks(outcome.shortage.empty())) return outcome;
  }
  // For small arrays, the tables of many rounds take more than the rounds save.
  for (auto candidate = candidates.rbegin() + 1; candidate != candidates.rend(); ++candidate) {
    Outcome coarser = attempt(*candidate);
    if (on_all_ranks(coarser.shortage.empty())) return coarser;
    const MemoryUse& fine = outcome.needs.memory;
    const MemoryUse& coarse = coarser.needs.memory;
    const bool needs_less = fine.device_total() > budget.device_bytes(fine)
                                ? coarse.device_total() <= fine.device_total()
                                : coarse.host_total() < fine.host_total();
    if (!on_all_ranks(needs_less)) break;
    outcome = coarser;
  }
  // Rounds add to a job that has little or no workspace without them.
  const MemoryUse& whole = fastest.needs.memory;
  const bool needs_least = whole.device_total() < outcome.needs.memory.device_total() &&
                           whole.host_total() <= budget.host_bytes(whole);
  return on_all_ranks(needs_least) ? fastest : outcome;
}

MemoryUse memory_of(const Signature& signature, const Resources& resources, const Limits& limits) {
  MemoryUse use = resources.memory(limits);
  (signature.residence == Residence::host ? use.host_arrays : use.arrays) = signature.array_bytes();
  return use;
}

std::string describe(const MemoryUse& use) {
  return fmt::format("arrays {}, workspace {}, tables {}, reserve {}", format_bytes(use.arrays),
                     format_bytes(use.workspace), format_bytes(use.tables), format_bytes(use.reserve));
}

std::string describe_host(const MemoryUse& use) {
  return fmt::format("arrays {}, workspace {}, pinned buffers {}", format_bytes(use.host_arrays),
                     format_bytes(use.host_workspace), format_bytes(use.pinned_host));
}

}  // namespace weft
