#pragma once

#include "graph/builder.hpp"
#include "graph/pipeline.hpp"

namespace weft {

/// A halo that has been checked. It is the same on all ranks.
struct HaloDesign {
  Shape shape{};
  Element element = f32;
  Shape widths{};
  std::vector<bool> periodic{};
};

/// A rank's ghost cells may come in so many pieces, and its own cells go in as many.
inline constexpr Index kMostHaloPieces = 16384;

/// Throws UsageError for widths or flags that do not suit the shape.
HaloDesign halo_design(const Shape& shape, Element element, const Shape& widths, std::vector<bool> periodic);

/// "64x64 f32 halo (widths 1x1, periodic along 0,1)"
std::string describe(const HaloDesign& design);

/// For update() and accumulate(). `boxes` are those of all ranks, and the last argument is make_exchange()'s.
Workload halo_workload(const HaloDesign& design, const std::vector<Box>& boxes, int rank,
                       const std::vector<int>& peer_group_of);

/// The elements that a rank has for each rank, and those that it gets from each.
struct RunLengths {
  std::vector<Index> leaving{};
  std::vector<Index> arriving{};
};

/// For a flat array that holds the leaving runs and then the arriving ones. The second call is the way back.
Workload runs_workload(const RunLengths& runs, Element element, int rank,
                       const std::vector<int>& peer_group_of);

/// What its tasks need of the two workspaces. They do not make room for it.
std::array<Bytes, 2> workspace_of(const HaloExchange& halo);
void add_halo_exchange(GraphBuilder& builder, const HaloExchange& halo, BufferId array);

}  // namespace weft
