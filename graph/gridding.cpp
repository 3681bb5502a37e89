#include "graph/gridding.hpp"

#include <utility>

#include "core/box.hpp"
#include "core/element.hpp"
#include "graph/halo_exchange.hpp"

namespace weft {
namespace {

void center_modes(Pipeline& pipeline) {
  for (Stage& stage : pipeline.stages) {
    for (Pass& pass : stage.passes) {
      for (std::optional<Window>* window : {&pass.pad, &pass.crop}) {
        if (*window) (*window)->start = -std::exchange((*window)->wrapped, 0);
      }
    }
  }
}

}  // namespace

void add_gridding(Workload& workload, const Gridding& gridding, const Shape& grid, const Shape& ghosts,
                  const std::vector<Box>& boxes, int rank, const std::vector<int>& peer_group_of) {
  const HaloDesign periodic = halo_design(grid, workload.signature.input.form.element, ghosts, {true});
  std::vector<Pipeline> halos = halo_workload(periodic, boxes, rank, peer_group_of).pipelines;
  // The forward call accumulates the ghost cells, which is a halo's second call.
  workload.pipelines.front().halo = std::move(halos.back().halo);
  workload.pipelines.back().halo = std::move(halos.front().halo);
  workload.calls = {"type1", "type2"};
  if (gridding.centers_modes) std::ranges::for_each(workload.pipelines, center_modes);
}

void add_spreading(GraphBuilder& builder, const HaloExchange& halo) {
  const Bytes bytes = halo.array.size() * bytes_of(halo.exchange.element);
  const Box cells = whole({halo.array.size()});
  builder.begin({"clear the grid", bytes});
  if (bytes > 0) builder.add_clearing(halo.exchange.element, {{{cells}, {cells}}}, BufferId::source);
  builder.begin({"spread the values into the grid", 2 * bytes});
  builder.add({GriddingKernels{}, {BufferId::source}, {BufferId::source}});
  add_halo_exchange(builder, halo, BufferId::source);
}

void add_interpolation(GraphBuilder& builder, const HaloExchange& halo) {
  add_halo_exchange(builder, halo, BufferId::target);
  builder.begin(
      {"interpolate the values from the grid", halo.array.size() * bytes_of(halo.exchange.element)});
  builder.add({GriddingKernels{}, {BufferId::target}, {BufferId::target}});
}

}  // namespace weft
