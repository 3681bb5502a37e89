#include "nufft/kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/hex_float.hpp"

namespace weft::nufft {
namespace {

constexpr std::string_view kAddCrowdsText =
#include "kernels/add_crowds.cl.inc"
    ;
constexpr std::string_view kFrameText =
#include "kernels/frame.cl.inc"
    ;
constexpr std::string_view kInterpolateText =
#include "kernels/interpolate.cl.inc"
    ;
constexpr std::string_view kMoveValuesText =
#include "kernels/move_values.cl.inc"
    ;
constexpr std::string_view kRouteText =
#include "kernels/route.cl.inc"
    ;
constexpr std::string_view kSortText =
#include "kernels/sort.cl.inc"
    ;
constexpr std::string_view kSpreadText =
#include "kernels/spread.cl.inc"
    ;

constexpr Index kWarp = 32;

// The body of a macro that evaluates each tap's polynomial by Horner's rule. The division by the window's
// spectrum amplifies their errors.
std::string weight_statements(const Design& design) {
  const bool is_f64 = is_double(design.transform.element);
  double amplification = 1;
  for (int axis = 0; axis < design.axes(); ++axis)
    amplification = std::max(amplification, design.amplification(axis));
  // As a power of 2, so that most sizes share their kernels.
  const double error = std::exp2(std::floor(std::log2(design.transform.tolerance / amplification / 8)));
  std::string text = "{ const REAL s = 2 * (fraction) - 1; LOCAL REAL* const taps = place;";
  int tap = 0;
  for (const std::vector<double>& coefficients : design.window.polynomials(error)) {
    std::string sum;
    for (const double coefficient : coefficients | std::views::reverse) {
      const std::string term =
          is_f64 ? hex_float(coefficient) : hex_float(static_cast<float>(coefficient)) + 'f';
      sum = sum.empty() ? term : fmt::format("fma({}, s, {})", sum, term);
    }
    text += fmt::format(" taps[{}] = {};", tap++, sum);
  }
  return text + " }";
}

KernelSource source_of(std::string_view stem, std::string_view text, const Design& design, Index threads,
                       Macros macros = {}) {
  const std::string real = kernel_type(real_of(design.transform.element));
  const Tile tile = tile_of(design);
  macros.insert(macros.end(), {{"REAL", real},
                               {"PAIR", real + '2'},
                               {"MAKE_PAIR", "make_" + real + '2'},
                               {"AXES", std::to_string(design.axes())},
                               {"TAPS", std::to_string(design.window.width)},
                               {"TILE_Y", std::to_string(tile.y)},
                               {"TILE_X", std::to_string(tile.x)}});
  return kernel_source(stem, fmt::format("{}{}", kFrameText, text), static_cast<int>(threads), macros);
}

}  // namespace

// A wider tile has more threads that a point does not reach, and a narrower one adds to each cell of the grid
// more often. Each warp reads every point from shared memory, so a thread takes as many rows as its registers
// allow.
Tile tile_of(const Design& design) {
  const Index taps = design.window.width;
  if (design.axes() < 3) return {1, kWarp, 1, design.axes() == 2 ? taps : 1};
  return {round_up(taps + 3, 4), std::max<Index>(16, round_up(taps + 6, 4)),
          is_double(design.transform.element) ? 2 : 4, taps};
}

// A longer run adds to the grid less often. But if its terms are alike, each addition rounds the same way.
Index run_length(const Design& design) {
  const double most =
      std::clamp(4 * design.transform.tolerance / design.rounding_error(), double{kShortestRun}, 512.0);
  return static_cast<Index>(std::bit_floor(static_cast<unsigned>(most)));
}

std::vector<KernelSource> grid_kernels(const Design& design, const Limits& limits) {
  const Index taps = design.window.width;
  const Tile tile = tile_of(design);
  const Index spreaders = tile.y * tile.x / tile.rows_of_thread;
  if (spreaders > limits.threads_per_block)
    fail<UsageError>("This tolerance needs blocks of {} threads, and the device's have {}.", spreaders,
                     limits.threads_per_block);
  const std::string weights = weight_statements(design);
  const auto with_chunks = [&](std::string_view stem, std::string_view text, Index threads, Index chunk,
                               Index reals_of_point) {
    KernelSource source =
        source_of(stem, text, design, threads,
                  {{"RUN", std::to_string(run_length(design))},
                   {"WIDE", limits.has_f64 && limits.adds_doubles ? "double" : "float"},
                   {"WIDE_PAIR", limits.has_f64 && limits.adds_doubles ? "double2" : "float2"},
                   {"ROWS", std::to_string(tile.rows_of_thread)},
                   {"CHUNK", std::to_string(chunk)},
                   {"STORE_WEIGHTS(place, fraction)", weights}});
    source.shared_bytes = chunk * reals_of_point * bytes_of(real_of(design.transform.element));
    return source;
  };
  const Index shared_points = std::min(kWarp, limits.threads_per_block / taps);
  return {source_of("sort", kSortText, design, block_threads(limits)),
          with_chunks("spread", kSpreadText, spreaders, kWarp, 3 * taps + 9),
          with_chunks("interpolate", kInterpolateText, shared_points * taps, shared_points, 5 * taps + 1),
          with_chunks("add_crowds", kAddCrowdsText, block_threads(limits), 0, 0)};
}

std::vector<KernelSource> route_kernels(const Design& design, const Limits& limits) {
  return {source_of("route", kRouteText, design, block_threads(limits)),
          source_of("move_values", kMoveValuesText, design, block_threads(limits))};
}

}  // namespace weft::nufft
