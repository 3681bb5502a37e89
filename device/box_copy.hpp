#pragma once

#include <memory>
#include <vector>

#include "device/box_piece.hpp"

namespace weft {

KernelSource box_copy_kernel(Bytes element_bytes, const Limits& limits);
Bytes box_copy_table_bytes(std::size_t pieces);

/// Copies any number of pieces, none of them empty, in one launch. The kernel must outlive it.
class BoxCopy {
 public:
  BoxCopy(Driver& driver, const Limits& limits, Kernel& kernel, Bytes element_bytes,
          const std::vector<BoxPiece>& pieces);

  /// At most one of the two has an overflow buffer.
  void run(Stream stream, const Store& source, const Store& target) const;

 private:
  Kernel& kernel_;
  Index pieces_;
  Index blocks_ = 0;
  Index blocks_per_launch_;
  std::unique_ptr<Buffer> table_;
};

}  // namespace weft
