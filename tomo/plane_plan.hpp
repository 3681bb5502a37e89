#pragma once

#include "core/box.hpp"
#include "graph/budget.hpp"
#include "tomo/slice_gridder.hpp"

// How a projector with a tilt, or over several ranks, is cut up. Nothing here touches a device.
//
// Frequency m along the detector's rows sees only the frequency m cos(tilt) along the volume's axis. So a
// transform along that axis turns the volume into complex planes, each plane is gridded into a sinogram as a
// slice would be, and a transform along m turns those into projections. Each rank stores some whole planes.
// The two arrays pass through their transforms in blocks, with an exchange for each block.
namespace weft::tomo {

inline constexpr Bytes kComplexBytes = 2 * sizeof(float);

/// The volume or the projections, as layers along the axis that is transformed. A layer is some lines: rows
/// of a slice, or one row of each projection.
struct LayerStack {
  Index layers = 0;
  /// The ranks' shares.
  Partition lines{};
  Index line_length = 0;
  /// Of the transform. It is even.
  Index period = 0;
};

struct PlanePlan {
  /// With the smallest blocks and batches.
  PlanePlan(const Geometry& geometry, int ranks);

  LayerStack volume;
  LayerStack scan;
  double tilt;
  SliceBatch batch;
  /// The values that a block takes of each layer, at most.
  Index block;
  /// The stored planes are in host memory.
  bool is_on_host = false;
  /// Device memory that is left to NCCL.
  Bytes reserve = 0;

  [[nodiscard]] Index ranks() const { return volume.lines.parts; }
  [[nodiscard]] Partition planes() const { return {scan.period / 2 + 1, ranks()}; }
  [[nodiscard]] Box slice_box(int rank) const;
  [[nodiscard]] Box sinogram_box(int rank) const;
  /// These count complex values. A slot holds a plane or its sinogram, and blocks go back and forth between
  /// two buffers.
  [[nodiscard]] Index slot_size() const;
  [[nodiscard]] Index buffer_size() const;
  [[nodiscard]] Transform transform_of(const LayerStack& stack) const;
  /// No less than the exchange takes, on the device and on the host.
  [[nodiscard]] Bytes exchange_bytes() const;
  /// Of the rank that needs most, without the caller's arrays.
  [[nodiscard]] Needs needs(const Limits& limits) const;
  [[nodiscard]] Bytes array_bytes() const;
  [[nodiscard]] std::string title() const;
};

/// The fastest that fits, or else the one that comes nearest. The planes stay on the device only if that
/// leaves room for device arrays, or if the budget has been stated.
PlanePlan plan_planes(const Geometry& geometry, int ranks, const Budget& budget, const Limits& limits);

/// Throws MemoryError unless the plan fits.
void check_fits(const PlanePlan& plan, const Budget& budget, const Limits& limits);

}  // namespace weft::tomo
