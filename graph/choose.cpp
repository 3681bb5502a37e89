#include "graph/choose.hpp"

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

std::vector<Bytes> least_excesses(std::span<const Candidate> candidates, const Judge& judge) {
  std::vector<Bytes> excesses(candidates.size());
  std::ranges::transform(candidates, excesses.begin(),
                         [&](const Candidate& candidate) { return judge.budget.excess(candidate.least); });
  judge.maximize(excesses);
  return excesses;
}

Bytes excess_of(const Candidate& candidate, const Judge& judge) {
  Bytes excess = judge.budget.excess(judge.needs(candidate));
  judge.maximize({&excess, 1});
  return excess;
}

// A refusal should come soon, and its figure need not be the very least.
constexpr int kMostTries = 100;

// Thousands of pieces are slow to lower.
bool is_worth_a_try(const Candidate& candidate, const Candidate& nearest) {
  return candidate.divisor <= kMostRounds || candidate.mode == Mode::fast ||
         (candidate.decomposition == nearest.decomposition && candidate.divisor <= 4 * nearest.divisor);
}

}  // namespace

std::optional<Candidate> choose(std::span<const Candidate> fastest_first, const Judge& judge) {
  const std::vector<Bytes> least = least_excesses(fastest_first, judge);
  for (std::size_t i = 0; i < fastest_first.size(); ++i) {
    if (least[i] == 0 && excess_of(fastest_first[i], judge) == 0) return fastest_first[i];
  }
  return std::nullopt;
}

Candidate nearest_to_fitting(std::span<const Candidate> fastest_first, const Judge& judge) {
  const std::vector<Bytes> least = least_excesses(fastest_first, judge);
  std::vector<std::size_t> order(least.size());
  std::iota(order.begin(), order.end(), 0);
  // Those within 2% of the best count as equal, since the very finest pieces take long to lower.
  const Bytes near_enough = std::ranges::min(least) + std::ranges::min(least) / 50;
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return std::max(least[i], near_enough); });
  const Candidate* nearest = &fastest_first[order.front()];
  Bytes smallest = excess_of(*nearest, judge);
  int tries = 0;
  for (const std::size_t i : std::span(order).subspan(1)) {
    const Candidate& candidate = fastest_first[i];
    if (std::max(least[i], near_enough) >= smallest || tries == kMostTries) break;
    if (!is_worth_a_try(candidate, *nearest)) continue;
    ++tries;
    const Bytes excess = excess_of(candidate, judge);
    if (excess < smallest) nearest = &candidate;
    smallest = std::min(smallest, excess);
  }
  return *nearest;
}

}  // namespace weft
