#pragma once

#include <weftfft/tomo.hpp>

#include "device/kernel_set.hpp"
#include "tomo/pipeline/references.hpp"

namespace weft::tomo {

/// Turns a scan's values into attenuation on the device, for some rows of its projections.
class Corrector {
 public:
  Corrector(const Device& device, const FrameFlags& flags, const FrameSets& frames, Index rows);
  static Bytes device_bytes(const FrameSets& frames, Index rows);

  void use(const References& references);
  /// These two queue their work, in place. A filter may come between them. The images are the projections
  /// from `first` on, and start as floats or as 16-bit counts. `scratch` has their size.
  void normalize(const View& images, Index first, bool has_16_bits, const View& scratch);
  void take_log(const View& images);

  std::vector<RepairCounts> take_repair_counts() { return correction_.take_repair_counts(); }

 private:
  bool are_attenuation_;
  Index columns_;
  Index series_;
  Array<float> flat_;
  Array<float> dark_;
  Array<float> beam_ratios_;
  std::unique_ptr<Buffer> times_;
  Correction correction_;
  KernelSet leveling_;
};

}  // namespace weft::tomo
