#pragma once

#include "tomo/pipeline/chunking.hpp"
#include "tomo/plane_plan.hpp"
#include "tomo/solver.hpp"

// How the work on all rows at once keeps to a rank's budgets. `reserve` is what the command takes besides.
namespace weft::tomo {

/// For a tilted back-projection, which streams its arrays from the host. A real job and a dry run both go by
/// this.
struct TiltedLayout {
  /// Throws MemoryError if nothing fits.
  TiltedLayout(const Geometry& geometry, int ranks, const Footprint& room, const Footprint& reserve,
               const Limits& limits);

  /// Those of the projector, which leave out the two arrays.
  Budget budget;
  PlanePlan plan;
  Footprint footprint;
};

/// For an iterative method, which keeps its arrays on the devices.
struct SolverLayout {
  SolverLayout(const Device& device, const Geometry& geometry, int ranks, const Iteration& iteration,
               const Footprint& room, const Footprint& reserve);

  /// Of the detector.
  Index rows;
  /// The projector's budgets.
  Footprint projector;
  Footprint footprint;
  /// It is within the room, and the projector keeps its planes on the devices.
  bool fits_well = false;
};

/// The most rows, from `least` up to those of the geometry, that fit well, or else the least.
SolverLayout tallest_solver(const Device& device, Geometry geometry, Index least, int ranks,
                            const Iteration& iteration, const Footprint& room, const Footprint& reserve);

}  // namespace weft::tomo
