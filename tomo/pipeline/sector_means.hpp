#pragma once

#include <vector>
#include <weftfft/map.hpp>
#include <weftfft/tomo.hpp>

#include "tomo/stripes.hpp"
#include "transpose/communicator.hpp"

namespace weft::tomo {

/// Finds the stripes of a scan whose projections pass by in batches, on many ranks. The stripe filter needs
/// only their means over a few sectors of the angles.
class SectorMeans {
 public:
  /// The geometry has the rows of the images.
  SectorMeans(const Device& device, const Geometry& geometry, Index widest);

  /// Queues the sums for images of attenuation, which are the projections from `first` on.
  void add(const View& images, Index first);
  /// Collective. Finds the stripes, once all ranks have added their projections. The sums then start anew.
  void find(const Communicator& comm);
  /// Queues their removal from such images.
  void subtract(const View& images, Index first, bool are_transmission) const;

 private:
  Index pixels_;
  Stripes stripes_;
  /// For each sector, its projections and whether this rank has added one.
  std::vector<Index> sizes_;
  std::vector<bool> is_started_;
  Map add_;
};

}  // namespace weft::tomo
