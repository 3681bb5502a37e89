#include "verify/array_part.hpp"

#include "core/arithmetic.hpp"
#include "core/box.hpp"

namespace weft::verify {
namespace {

std::vector<Index> extended(const std::vector<Index>& offsets, Index extent, Index stride) {
  std::vector<Index> result;
  result.reserve(offsets.size() * extent);
  for (const Index offset : offsets) {
    for (Index i = 0; i < extent; ++i) result.push_back(offset + i * stride);
  }
  return result;
}

}  // namespace

BatchItems::BatchItems(const Shape& shape, const std::vector<Kind>& kinds) {
  const Shape strides = dense_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (kinds[axis] != Kind::none) continue;
    extents_.push_back(shape[axis]);
    strides_.push_back(strides[axis]);
  }
}

Index BatchItems::count() const { return product(extents_); }

Index BatchItems::item_at(Index place) const {
  Index item = 0;
  for (std::size_t i = 0; i < extents_.size(); ++i)
    item = item * extents_[i] + place / strides_[i] % extents_[i];
  return item;
}

Matrix matrix_of(const Shape& shape) {
  Matrix best{0, 1, product(shape)};
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    const auto split = shape.begin() + static_cast<std::ptrdiff_t>(axis);
    const Matrix other{axis, product({shape.begin(), split}), product({split, shape.end()})};
    if (other.rows + other.columns <= best.rows + best.columns) best = other;
  }
  return best;
}

MatrixOffsets matrix_offsets(const Shape& shape, const Layout& layout) {
  const std::size_t split = matrix_of(shape).first_column_axis;
  MatrixOffsets offsets{{layout.offset}, {0}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<Index>& side = axis < split ? offsets.rows : offsets.columns;
    side = extended(side, shape[axis], layout.strides[axis]);
  }
  return offsets;
}

}  // namespace weft::verify
