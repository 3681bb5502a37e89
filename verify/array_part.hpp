#pragma once

#include <vector>
#include <weftfft/local_plan.hpp>

namespace weft::verify {

/// The box of a global array that one rank holds, and how it lies in memory.
struct ArrayPart {
  Element element = f32;
  Box box{};
  Layout layout{};
};

/// Numbers the items of a batch in row-major order of the `none` axes.
class BatchItems {
 public:
  BatchItems(const Shape& shape, const std::vector<Kind>& kinds);

  [[nodiscard]] Index count() const;
  /// The item of the element at that place in the dense global array.
  [[nodiscard]] Index item_at(Index place) const;

 private:
  Shape extents_;
  Shape strides_;
};

/// Any array is handled as a matrix, split so that rows + columns is least.
struct Matrix {
  /// The axes before this one number the rows, and the others the columns.
  std::size_t first_column_axis = 0;
  Index rows = 1;
  Index columns = 1;
};

Matrix matrix_of(const Shape& shape);

/// Element (r, c) of that matrix lies at rows[r] + columns[c].
struct MatrixOffsets {
  std::vector<Index> rows;
  std::vector<Index> columns;
};

MatrixOffsets matrix_offsets(const Shape& shape, const Layout& layout);

}  // namespace weft::verify
