#pragma once

#include "device/host_array.hpp"
#include "io/outputs.hpp"
#include "tomo/pipeline/chunking.hpp"
#include "tomo/pipeline/stages.hpp"
#include "tomo/plane_plan.hpp"
#include "transpose/communicator.hpp"

// With a tilt, every slice needs every row. So each rank keeps its filtered projections in host memory until
// all are there, and one distributed back-projection then streams them into its part of the volume.
namespace weft::tomo {

/// How that back-projection keeps to a rank's budgets. A real job and a dry run both go by this.
struct TiltedLayout {
  /// `reserve` is what the command takes besides. Throws MemoryError if nothing fits.
  TiltedLayout(const Geometry& geometry, int ranks, const Footprint& room, const Footprint& reserve,
               const Limits& limits);

  /// Those of the projector, which leave out the two arrays.
  Budget budget;
  PlanePlan plan;
  Footprint footprint;
};

class TiltedVolume {
 public:
  /// The geometry is that of the whole scan. The communicator must outlive it.
  TiltedVolume(const Communicator& comm, const Device& device, Geometry geometry, TiltedLayout layout);

  /// Some rows of this rank's projections, each of which has room for `held_rows` among the values.
  void take(const Interval& rows, Index held_rows, std::span<const float> values);
  /// Collective. Gives the sink this rank's part of those slices, and adds to the times.
  void back_project(const Interval& slices, std::optional<Transport> transport, const BoxSink& sink,
                    StageSeconds& seconds);

 private:
  const Communicator& comm_;
  Device device_;
  Geometry geometry_;
  TiltedLayout layout_;
  HostArray projections_;
};

}  // namespace weft::tomo
