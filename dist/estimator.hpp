#pragma once

#include <string>
#include <vector>

#include "dist/estimate.hpp"

namespace weft {

/// A transform's planning on a cluster, with one schedule for each kind of rank.
class Estimator {
 public:
  Estimator(const Transform& transform, const Options& options, const Cluster& cluster);

  [[nodiscard]] const Budget& budget() const { return budget_; }
  [[nodiscard]] std::size_t stages() const { return decomposition_.stages.size(); }
  [[nodiscard]] Bytes share() const { return largest_share(problem_, decomposition_); }

  /// Where it does not fit, the figures are those of the first rank that falls short.
  Outcome attempt(const std::vector<Candidate>& candidates);
  Estimate estimate();

 private:
  /// Ranks whose boxes have the same shapes, and whose neighbours' do, need the same memory and send the
  /// same.
  struct RankClass {
    int rank = 0;
    int count = 0;
  };

  const std::vector<RankClass>& rank_classes();
  /// The most that any rank needs of each thing that has a limit.
  Needs plan_all(const Candidate& candidate, bool goes_on_after_failure);
  void count_traffic(const Schedule& schedule, int ranks, Estimate& estimate) const;

  Problem problem_;
  Cluster cluster_;
  Budget budget_;
  Topology topology_;
  Decomposition decomposition_;
  std::vector<RankClass> rank_classes_;
  /// Of the candidate that was planned last.
  std::string title_;
  Estimate last_;
};

}  // namespace weft
