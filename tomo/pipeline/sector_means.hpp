#pragma once

#include <vector>
#include <weftfft/map.hpp>
#include <weftfft/tomo.hpp>

#include "transpose/communicator.hpp"

namespace weft::tomo {

/// Finds the stripes of a scan whose projections pass by in batches, on many ranks. The stripe filter needs
/// only their means over a few sectors of the angles.
class SectorMeans {
 public:
  /// The geometry has the rows of the images.
  SectorMeans(const Device& device, const Geometry& geometry, Index widest);
  static Bytes device_bytes(const Device& device, const Geometry& geometry);

  /// Queues the sums for images of attenuation, which are the projections from `first` on.
  void add(const View& images, Index first);
  /// Collective. Each pixel's offset, once all ranks have added their projections. The sums then start anew.
  std::vector<float> take_offsets(const Communicator& comm);

 private:
  Index pixels_;
  /// Each projection's sector, and for each sector its projections and whether this rank has added one.
  std::vector<Index> sector_of_;
  std::vector<Index> sizes_;
  std::vector<bool> is_started_;
  Array<float> means_;
  Map add_;
  StripeFilter filter_;
};

}  // namespace weft::tomo
