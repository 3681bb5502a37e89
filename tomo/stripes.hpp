#pragma once

#include <vector>
#include <weftfft/tomo.hpp>

#include "core/interval.hpp"
#include "device/kernel_set.hpp"

namespace weft::tomo {

/// Finds a scan's stripes from its means over sectors of the angles, and takes them out of its projections.
/// Its calls queue their work, between begin() and end() of its kernels.
class Stripes {
 public:
  Stripes(const Device& device, const Geometry& geometry, Index widest);
  static Bytes device_bytes(const Geometry& geometry);

  /// Sectors x rows x columns of attenuation, for a caller that does not hold all projections at once.
  [[nodiscard]] Array<float>& means() { return means_; }
  [[nodiscard]] Index sectors() const { return sectors_; }
  [[nodiscard]] Index projections() const { return std::ssize(positions_); }
  [[nodiscard]] Index sector_of(Index projection) const { return static_cast<Index>(positions_[projection]); }

  /// Fills the means from all projections.
  void average(Address sinograms, bool is_transmission, Stream stream) const;
  void find(Stream stream) const;
  void subtract(Address images, Interval projections, bool is_transmission, Stream stream) const;
  [[nodiscard]] const KernelSet& kernels() const { return kernels_; }

 private:
  /// The projections that are used, by rising angle.
  std::vector<Index> in_order_;
  Index sectors_;
  Index columns_;
  Index pixels_;
  Index widest_;
  /// For each projection: its sector, plus how far into the sector it lies.
  std::vector<float> positions_;
  Array<float> means_;
  Array<float> offsets_;
  Array<float> work_;
  std::unique_ptr<Buffer> order_table_;
  std::unique_ptr<Buffer> position_table_;
  KernelSet kernels_;
};

}  // namespace weft::tomo
