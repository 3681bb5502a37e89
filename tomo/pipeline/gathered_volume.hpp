#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "transpose/communicator.hpp"

namespace weft::tomo {

/// A volume that the ranks make in boxes of whole rows, and that ends up in the memory of rank 0.
class GatheredVolume {
 public:
  /// The communicator must outlive it.
  GatheredVolume(const Communicator& comm, Shape shape);

  /// Several threads may call it at once.
  void add(const Box& box, std::span<const float> values);
  /// Collective. The other ranks get nothing.
  std::vector<float> take();

 private:
  /// Rows that follow each other in the volume.
  struct Run {
    Index first = 0;
    Index rows = 0;
  };

  void make_room();

  const Communicator& comm_;
  Shape shape_;
  std::mutex turn_;
  /// The volume on rank 0. On the others, their runs and the values of each.
  std::vector<float> volume_;
  std::vector<std::pair<Run, std::vector<float>>> runs_;
};

}  // namespace weft::tomo
