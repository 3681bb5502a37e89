#pragma once

#include <weftfft/weftfft.hpp>

// C and Python have one set of options. These give each class the ones that it has.
namespace weft {

inline LocalOptions local_options_of(const Options& all, const Layout& input = {},
                                     const Layout& output = {}) {
  return {all.placement,
          all.residence,
          all.memory_budget,
          all.host_budget,
          all.arrays_allocated,
          all.mode,
          all.workspace,
          input,
          output,
          all.tune,
          all.ghosts,
          all.formulas};
}

inline FilterOptions filter_options_of(const Options& all) {
  return {all.placement, all.memory_budget, all.arrays_allocated, all.grid, all.transport,
          all.input_box, all.residence,     all.host_budget,      all.mode, all.workspace,
          all.tune,      all.whole_axes,    all.tolerance};
}

inline NufftOptions nufft_options_of(const Options& all, std::optional<Index> points) {
  return {points, all.memory_budget, all.grid, all.transport};
}

inline RedistributeOptions redistribute_options_of(const Options& all) {
  return {all.memory_budget, all.host_budget, all.arrays_allocated, all.mode,
          all.workspace,     all.transport,   all.tolerance};
}

inline HaloOptions halo_options_of(const Options& all, std::vector<bool> periodic) {
  return {std::move(periodic),  all.memory_budget, all.host_budget,
          all.arrays_allocated, all.workspace,     all.transport};
}

}  // namespace weft
