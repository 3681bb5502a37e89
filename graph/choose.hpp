#pragma once

#include <functional>
#include <optional>
#include <span>

#include "graph/candidate.hpp"

namespace weft {

/// Tells whether candidates fit. In a real job each rank judges for itself, and they combine their verdicts.
struct Judge {
  Budget budget;
  /// Lowers a candidate.
  std::function<Needs(const Candidate&)> needs;
  /// Turns each of this rank's figures into the largest of any rank.
  std::function<void(std::span<Bytes>)> maximize = [](std::span<Bytes>) {};
};

/// The first of the candidates that fits on all ranks. That one is the last that the judge has lowered.
std::optional<Candidate> choose(std::span<const Candidate> fastest_first, const Judge& judge);

/// For a refusal: the candidate that comes nearest to fitting.
Candidate nearest_to_fitting(std::span<const Candidate> fastest_first, const Judge& judge);

}  // namespace weft
