#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/box.hpp"
#include "core/text.hpp"
#include "local/pass.hpp"

namespace weft {

/// What happens to a line. A DCT or DST's inverse is another of these; c2c takes its sign at launch.
enum class LineKind { copy, c2c, r2c, c2r, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4 };

inline Names names_of(LineKind) {
  return {"kind of line",
          {"copy", "c2c", "r2c", "c2r", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"}};
}

/// How an address moves with one coordinate.
struct Stride {
  Index fixed = 0;
  /// Times the size of the segment along the cut.
  Index growth = 0;
  /// This coordinate picks the segment.
  bool is_cut = false;
  /// The groups of a wire format run along this coordinate, and the strides count its slots.
  bool is_grouped = false;
};

struct Cut {
  Partition partition;
  /// The elements at each index of the cut coordinate.
  Index slab = 0;
  /// See Segments.
  bool scattered = false;
  bool interleaved = false;
};

/// One end of a pass: where its lines are loaded from, or stored to.
struct LineAccess {
  Element element = f32;
  Index length = 1;
  Index offset = 0;
  Stride along{};
  /// One for each batch dimension.
  std::vector<Stride> across{};
  std::optional<Cut> cut{};
  /// See Addressing.
  std::optional<Index> split_offset{};
  /// How many consecutive lines are interleaved in memory: 1 for rows, the width for columns.
  Index neighbours = 1;
  /// Of a wire format's mantissas, or 0.
  int bits = 0;
  /// Each complex element is two neighbouring reals of the line.
  bool holds_pairs = false;

  /// For a store in a wire format: the runs of a line that each start a new group, and room for the groups of
  /// as many runs as long as the first.
  [[nodiscard]] Partition runs_of_groups() const {
    return along.is_cut ? cut.value().partition : Partition{length};
  }
  [[nodiscard]] Index groups() const;
};

/// Along one of the box's axes, line n lies at n / period % extent.
struct Coordinate {
  Index period = 1;
  Index extent = 1;
};

/// A pass as a numbered set of lines, whose batch axes are merged where they can be.
struct Lines {
  LineKind kind = LineKind::copy;
  /// With any padding. For r2c and c2r, the real length.
  Index length = 1;
  /// The slowest dimension comes first.
  Shape batch{};
  /// The box's axis that changes slowest as the lines are counted, or -1 for a single line.
  int slowest_axis = -1;
  LineAccess load{};
  LineAccess store{};

  std::optional<Window> pad{};
  std::optional<Window> crop{};
  /// The rest is for filters and formulas. In a fused filter, the lines go back as this kind.
  std::optional<LineKind> way_back{};
  std::shared_ptr<const Response> response{};
  /// Lines 2n and 2n + 1 are the parts of complex data, which a complex response mixes. Only a fused filter
  /// can do that.
  bool mixes_parts = false;
  std::shared_ptr<const EndFormula> on_load{};
  std::shared_ptr<const EndFormula> on_store{};
  /// One for each of the box's axes, but none for the axis that the lines run along.
  std::vector<std::optional<Coordinate>> coordinates{};

  [[nodiscard]] Index count() const;
  [[nodiscard]] Element precision() const;
  [[nodiscard]] bool overflows() const { return load.split_offset || store.split_offset; }
  /// Whether several points of a line add up to one element of the store.
  [[nodiscard]] bool folds() const { return crop && crop->padding != Padding::zero; }
};

/// The same end with each two reals of a line as one complex element, or nothing unless they all lie so.
std::optional<LineAccess> in_pairs(LineAccess access);

/// The box must not be empty.
Lines lines_of(const Pass& pass);

}  // namespace weft
