#include "dist/estimate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "core/element.hpp"
#include "dist/estimator.hpp"

namespace weft {
namespace {

// Enough to tell whether any candidate fits: the last of each mode. For small arrays or many ranks the finest
// rounds save less than their tables take, so some coarser ones count too.
std::vector<Candidate> deciding_candidates(const MemoryTerms& terms) {
  const std::vector<Candidate> all = candidates_for(terms);
  std::vector<Candidate> candidates;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool is_coarse_stop =
        all[i].mode == Mode::lean && std::has_single_bit(static_cast<std::uint64_t>(all[i].divisor));
    if (is_coarse_stop || i + 1 == all.size() || all[i + 1].mode != all[i].mode) candidates.push_back(all[i]);
  }
  return candidates;
}

}  // namespace

Estimate estimate(const Transform& transform, const Options& options, const Cluster& cluster) {
  return Estimator(transform, options, cluster).estimate();
}

std::optional<int> fewest_ranks(const Transform& transform, const Options& options, Cluster cluster) {
  Options any_grid = options;
  any_grid.grid.reset();
  const std::vector<Candidate> candidates = deciding_candidates(terms_of(options));
  const auto estimator_for = [&](int ranks) {
    cluster.ranks = ranks;
    return Estimator(transform, any_grid, cluster);
  };

  const Transform complete = checked(transform);
  const Budget budget = estimator_for(1).budget();
  const bool on_host = options.residence == Residence::host;
  const Bytes room = on_host ? budget.host_bytes({}) : budget.device_bytes({});
  const Bytes input = product(complete.shape) * bytes_of(complete.element);
  const Bytes output = product(output_shape(complete)) * bytes_of(output_element(complete));
  const Bytes arrays = options.placement == Placement::in_place ? output : input + output;
  if (room <= 0 || arrays / room >= kMostRanks) return std::nullopt;
  const auto least = static_cast<int>(ceil_div(arrays, room));

  int enough = static_cast<int>(std::bit_ceil(static_cast<unsigned>(least)));
  for (Bytes last_share = 0;; enough *= 2) {
    if (enough > kMostRanks) return std::nullopt;
    Estimator estimator = estimator_for(enough);
    if (estimator.share() == last_share) return std::nullopt;
    if (estimator.attempt(candidates).shortage.empty()) break;
    last_share = estimator.share();
  }

  // More ranks do not always need less: a prime number allows only slabs. So the counts are tried in turn,
  // but for those whose boxes are too large, going by an earlier count with as many transposes.
  constexpr int kTriedInAnOctave = 512;
  std::map<std::size_t, Bytes> too_large;
  for (int ranks = least; ranks < enough;) {
    Estimator estimator = estimator_for(ranks);
    const auto known = too_large.find(estimator.stages());
    if (estimator.share() <= room && (known == too_large.end() || estimator.share() < known->second)) {
      const Outcome outcome = estimator.attempt(candidates);
      if (outcome.shortage.empty()) return ranks;
      const MemoryUse& use = outcome.needs.memory;
      const Bytes reserve = on_host ? 0 : use.reserve;
      const Bytes need = (on_host ? use.host_total() : use.device_total()) - reserve;
      constexpr double kLeeway = 1.02;
      const double fraction =
          kLeeway * static_cast<double>(room - reserve) / static_cast<double>(std::max<Bytes>(need, 1));
      too_large[estimator.stages()] =
          static_cast<Bytes>(static_cast<double>(estimator.share()) * std::min(1.0, fraction));
    }
    const int step =
        std::max(1, static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks))) / kTriedInAnOctave);
    ranks = (ranks / step + 1) * step;
  }
  return enough;
}

std::string where_it_fits(const Transform& transform, const Options& options, const Cluster& cluster) {
  const std::optional<int> ranks = fewest_ranks(transform, options, cluster);
  // Fewer ranks, or as many, fit only with another grid, other boxes or a workspace of the plan's own.
  const std::string more =
      !ranks ? fmt::format(" It fits on no number of such ranks up to {}", kMostRanks)
             : fmt::format(" It fits on {} {}{}", *ranks, *ranks == 1 ? "rank" : "ranks",
                           *ranks <= cluster.ranks ? " with the planner's own choices" : "");
  Options streamed = options;
  streamed.residence = Residence::host;
  streamed.mode.reset();
  if (options.residence == Residence::host || !estimate(transform, streamed, cluster).refusal.empty())
    return more + '.';
  return fmt::format("{}, {} on {} with the arrays in host memory.", more, ranks ? "or" : "but",
                     cluster.ranks == 1 ? "this one" : fmt::format("these {}", cluster.ranks));
}

}  // namespace weft
