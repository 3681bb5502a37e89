#pragma once

#include "dist/decomposition.hpp"
#include "dist/machine.hpp"
#include "dist/request.hpp"
#include "graph/choose.hpp"
#include "transpose/topology.hpp"

namespace weft {

/// All the ways in which a job on several ranks might run: grid, placement, transport, mode and pieces.
/// Plans, dry runs, the tuner and refusals all choose among these. The request must outlive the chooser.
class Chooser {
 public:
  /// The topology has the best transports that work. The candidates' least needs are those of `rank`.
  Chooser(const Request& request, Topology topology, const Limits& limits, int rank,
          const Machine& machine = {});

  /// The fastest first, and the same on all ranks.
  [[nodiscard]] const std::vector<Candidate>& candidates() const { return candidates_; }
  [[nodiscard]] const Decomposition& decomposition(const Candidate& candidate) const {
    return decompositions_[candidate.decomposition];
  }
  [[nodiscard]] const Topology& topology(const Candidate& candidate) const {
    return candidate.is_staged ? staged_ : best_;
  }
  [[nodiscard]] Graph lower(const Candidate& candidate, int rank) const;

  /// Where no candidate fits. `word` says why, for the one that comes nearest on the device and on the host.
  [[nodiscard]] std::string refusal(const Judge& judge,
                                    const std::function<std::string(const Candidate&)>& word) const;

 private:
  [[nodiscard]] Outline outline(const Decomposition& decomposition, const Topology& topology, int rank) const;
  void add_candidates(Residence residence, bool is_staged, int rank);

  const Request& request_;
  Topology best_;
  Topology staged_;
  Limits limits_;
  Machine machine_;
  std::vector<Decomposition> decompositions_;
  std::vector<Candidate> candidates_;
};

/// "A 512x512x512 c2c f32 transform on 4 ranks needs ...". `shortage` is a Budget's.
std::string refusal_text(const std::string& title, int ranks, const std::string& shortage);

}  // namespace weft
