#pragma once

#include "tomo/alignment.hpp"
#include "tomo/pipeline/chunking.hpp"
#include "tomo/pipeline/corrector.hpp"

namespace weft::tomo {

/// A scan's projections as attenuation on one rank's host, one at a time. Where images are shifted or lean, a
/// row of the sample is no row of the detector, so the survey takes its rows from these. The frames must
/// outlive it.
class WholeFrames {
 public:
  WholeFrames(const Device& device, const FrameSets& frames, const FrameFlags& flags);
  static Footprint footprint(const FrameSets& frames);

  /// It is valid until the next call.
  Images attenuation(Index projection);
  /// Those rows of the aligned projections, which are read as they are asked for. This must outlive the
  /// result.
  RowSource aligned_rows(Alignment alignment, FrameRows rows);

 private:
  const Frames& projections_;
  bool are_attenuation_;
  std::vector<float> image_;
  References references_;
  Corrector corrector_;
  Array<float> on_device_;
  Array<float> scratch_;
};

}  // namespace weft::tomo
