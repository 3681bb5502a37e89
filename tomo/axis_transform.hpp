#pragma once

#include <optional>

#include "tomo/plane_plan.hpp"

namespace weft::tomo {

/// Some lines of a LayerStack on the device. Pitches count real values.
struct LineBlock {
  Address start;
  Index lines = 0;
  Index layer_pitch = 0;
  Index line_pitch = 0;
};

/// Between a block of the volume or of the projections, and its part of every plane. That part lies in a
/// buffer as planes x PlanePlan::block.
class AxisTransform {
 public:
  /// A sparse matrix along the layers, on the device.
  struct Matrix {
    Index layers = 0;
    std::unique_ptr<Buffer> starts;
    std::unique_ptr<Buffer> sources;
    std::unique_ptr<Buffer> weights;
  };

  AxisTransform(const Device& device, const PlanePlan& plan, bool is_of_volume);
  /// For both of a plan's.
  static Bytes device_bytes(const PlanePlan& plan, Limits limits);

  /// Which of two buffers holds the planes.
  [[nodiscard]] std::size_t plane_buffer() const { return resampling_ ? 1 : 0; }
  /// These two overwrite both buffers. The block may lie in the first.
  void to_planes(const LineBlock& block, std::span<const View, 2> buffers, Stream stream);
  void from_planes(std::span<const View, 2> buffers, const LineBlock& block, Stream stream);

 private:
  void mix(const Matrix& matrix, const LineBlock& from, const LineBlock& to, Index length,
           Stream stream) const;

  LayerStack stack_;
  Index block_;
  Matrix padding_;
  Matrix cropping_;
  /// For the volume: from its spectrum to the planes' frequencies, and back.
  std::optional<std::array<Matrix, 2>> resampling_;
  LocalPlan plan_;
  KernelSet kernels_;
};

}  // namespace weft::tomo
