#pragma once

#include <weftfft/tomo.hpp>

#include "tomo/pipeline/references.hpp"

namespace weft::tomo {

/// Turns a scan's values into attenuation on the device, for images of one size.
class Corrector {
 public:
  Corrector(const Device& device, const FrameFlags& flags, Index rows, Index columns)
      : are_attenuation_(flags.are_attenuation),
        columns_(columns),
        flat_(device, rows * columns),
        dark_(device, rows * columns),
        // The tests for bad pixels and zingers are those of a transmission.
        correction_(device, are_attenuation_ ? Repairs{false, false} : flags.repairs) {}

  static Bytes device_bytes(Index rows, Index columns) {
    return 2 * rows * columns * Bytes{sizeof(float)} + Correction::device_bytes(rows, columns);
  }

  void use(const References& references) {
    flat_.upload(references.flat);
    dark_.upload(references.dark);
  }

  /// These two queue their work. A filter may come between them.
  void normalize(const View& counts, const View& images) {
    correction_.normalize(counts, flat_, dark_, columns_, images);
  }
  void take_log(const View& images) {
    if (!are_attenuation_) correction_.minus_log(images);
  }

  std::vector<RepairCounts> take_repair_counts() { return correction_.take_repair_counts(); }

 private:
  bool are_attenuation_;
  Index columns_;
  Array<float> flat_;
  Array<float> dark_;
  Correction correction_;
};

}  // namespace weft::tomo
