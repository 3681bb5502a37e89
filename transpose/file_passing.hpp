#pragma once

#include <vector>

#include "transpose/communicator.hpp"

namespace weft {

/// Owns a file descriptor, or none if it is negative.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

/// Collective over ranks of one machine. Gives each rank a descriptor for every other's file, where that has
/// one. A descriptor means nothing in another process, so they go through Unix sockets and not through MPI.
std::vector<Descriptor> share_files(const Communicator& node, const Descriptor& mine);

}  // namespace weft
