#pragma once

#include "device/host_array.hpp"
#include "tomo/pipeline/settings.hpp"
#include "tomo/pipeline/slice_encoder.hpp"
#include "tomo/pipeline/stages.hpp"
#include "tomo/pipeline/volume_layout.hpp"
#include "tomo/pipeline/work_meter.hpp"

namespace weft::tomo {

/// Some rows of this rank's projections in host memory, for the methods that need them all at once. With a
/// tilt every slice needs every row, an iteration needs its rows again and again, and so does a sweep of
/// centres.
class WholeVolume {
 public:
  /// The geometry has those rows. The communicator and the times, to which the calls add, must outlive it.
  WholeVolume(const Communicator& comm, const Device& device, Geometry geometry,
              std::optional<Transport> transport, StageSeconds& seconds);

  /// Some of the rows, from 0, for which each projection has room for `held_rows` among the values.
  void take(const Interval& rows, Index held_rows, std::span<const float> values);

  /// The rest are collective. These two give the sink this rank's part of those of the volume's slices,
  /// numbered from `number` on. The first is for filtered projections, and the second returns its residual.
  void back_project(const TiltedLayout& layout, double center, const FrameRows& slices, Index number,
                    const BoxSink& sink);
  double solve(const SolverLayout& layout, const Iteration& iteration, const ResidualReport& report,
               const FrameRows& slices, Index number, const BoxSink& sink);
  /// For one row with no tilt: a slice for each centre, which the ranks share out.
  void sweep(const std::vector<double>& centers, const Settings& settings, WorkMeter& progress,
             const BoxSink& sink);
  /// What that takes.
  static Footprint sweep_footprint(const Device& device, Geometry geometry,
                                   const std::vector<double>& centers);

 private:
  [[nodiscard]] std::span<const float> values() const;
  [[nodiscard]] Projector projector_within(const Footprint& budget, Residence residence) const;
  void timed(Stage stage, const std::function<void()>& work);

  const Communicator& comm_;
  Device device_;
  Geometry geometry_;
  std::optional<Transport> transport_;
  StageSeconds& seconds_;
  /// This rank's projections.
  Interval mine_;
  HostArray projections_;
};

}  // namespace weft::tomo
