#pragma once

#include <memory>
#include <vector>

#include "core/wire_format.hpp"
#include "device/box_piece.hpp"
#include "device/driver.hpp"

namespace weft {

enum class CopyAction {
  assign,
  /// The same through tiles in shared memory, for ends whose fastest axes differ.
  transpose,
  /// No two pieces may share a place in the target.
  add,
  /// Reads nothing, and stores zeros.
  clear,
};

/// What a copy of boxes does to each element on the way.
struct CopyKind {
  Element element = f32;
  /// If it has bits, the pieces' targets are dense segments in this format, or for `unpacks` their sources.
  WireFormat wire{};
  bool unpacks = false;
  /// Without a wire format.
  CopyAction action = CopyAction::assign;

  friend bool operator==(const CopyKind&, const CopyKind&) = default;
};

KernelSource box_copy_kernel(const CopyKind& kind, const Limits& limits);
Bytes box_copy_table_bytes(std::size_t pieces);

/// Copies any number of pieces, none of them empty, in one launch. The kernel must outlive it.
class BoxCopy {
 public:
  BoxCopy(Driver& driver, const Limits& limits, Kernel& kernel, const CopyKind& kind,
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
