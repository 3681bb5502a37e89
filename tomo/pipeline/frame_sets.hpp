#pragma once

#include <string>
#include <vector>

#include "io/frames.hpp"

namespace weft::tomo {

struct FrameSets {
  Frames projections{};
  Frames flats{};
  Frames darks{};
};

/// The frames but for those at these positions.
Frames without(const Frames& frames, const std::vector<Index>& positions);

/// The numbers in their stack of the frames at these rising positions, as in "7,100-105".
std::string list_frames(const Frames& frames, const std::vector<Index>& positions);
std::string list_runs(const std::vector<Index>& numbers);

/// Collective. Each rank reads a share of the frames, and rank 0 alone gets those rows of them all.
std::vector<float> gather_rows(const Communicator& comm, const Frames& frames, const FrameRows& rows);

}  // namespace weft::tomo
