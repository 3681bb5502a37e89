#include "io/frames.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "core/text.hpp"

namespace weft {
namespace {

constexpr Index kMostFrames = Index{1} << 24;
constexpr Index kLongestSide = Index{1} << 20;
/// MPI counts in ints.
constexpr Index kMostPixels = std::numeric_limits<int>::max();
/// The values that are held at once while their axes are reordered.
constexpr Index kReorderedValues = Index{1} << 22;

void mirror(std::span<float> values, Index rows, Index columns, const FrameOrder& order) {
  for (auto image = values.begin(); image != values.end(); image += rows * columns) {
    // Reversing a whole image reverses both its rows and its columns.
    if (order.are_rows_reversed) std::reverse(image, image + rows * columns);
    if (order.are_columns_reversed == order.are_rows_reversed) continue;
    for (Index row = 0; row < rows; ++row) std::reverse(image + row * columns, image + (row + 1) * columns);
  }
}

}  // namespace

Frames::Frames(std::shared_ptr<const DatasetReader> stack, const FrameOrder& order)
    : stack_(std::move(stack)), order_(order) {
  if (stack_->numbers().is_complex()) fail<UsageError>("{} holds complex numbers, not intensities.", name());
  take_all();
}

Frames::Frames(FrameArray array) : array_(std::make_shared<const FrameArray>(std::move(array))) {
  take_all();
}

std::string Frames::name() const { return stack_ ? format_location(stack_->location()) : array_->name; }

void Frames::take_all() {
  const std::string name = this->name();
  const Shape& shape = this->shape();
  if (shape.size() != 2 && shape.size() != 3) {
    fail<UsageError>("{} is {}, not frames x rows x columns.", name, format_shape(shape));
  }
  if (shape.size() == 2) order_.axes = FrameOrder().axes;
  if (extent(0) > kMostFrames || std::max(height(), width()) > kLongestSide ||
      height() * width() > kMostPixels) {
    fail<UsageError>("{} is {}. The limits are {} frames of {} pixels, and {} pixels a side.", name,
                     format_shape(shape), kMostFrames, kMostPixels, kLongestSide);
  }
  for (Index number = 0; number < extent(0); ++number) numbers_.push_back(number);
  exposures_.resize(numbers_.size());
}

Index Frames::extent(std::size_t axis) const {
  if (shape().size() == 3) return shape()[order_.axes.at(axis)];
  return axis == 0 ? 1 : shape()[axis - 1];
}

Frames Frames::only(std::span<const Index> positions) const {
  Frames some;
  some.stack_ = stack_;
  some.array_ = array_;
  some.order_ = order_;
  some.bin_ = bin_;
  for (const Index position : positions) {
    some.numbers_.push_back(number(position));
    some.exposures_.push_back(exposure(position));
  }
  return some;
}

double Frames::usual_exposure() const {
  std::vector<double> stated = exposures_;
  std::erase(stated, 0.0);
  std::ranges::sort(stated);
  return stated.empty() ? 0 : stated[stated.size() / 2];
}

Bytes Frames::unpacking_bytes() const {
  if (numbers_.empty()) return 0;
  if (bin_ > 1) return unbinned(0).unpacking_bytes() + stored_pixels() * Bytes{sizeof(float)};
  if (!stack_) return 0;
  const std::optional<Bytes> chunk = stack_->array().chunk_bytes;
  const Index reordered =
      std::ranges::is_sorted(order_.axes) ? 0 : std::min(kReorderedValues, extent(0) * height() * width());
  // Packed and unpacked, and once more while a filter's buffer grows.
  return 3 * (chunk == 0 ? height() * width() * Bytes{sizeof(float)} : chunk.value_or(0)) +
         reordered * Bytes{sizeof(float)};
}

Frames Frames::unbinned(Index position) const {
  Frames frame = only(std::span(&position, 1));
  frame.bin_ = 1;
  return frame;
}

// All stored rows from the first to the last are read in one call, so that a packed frame is unpacked once.
void Frames::read_binned(Interval frames, FrameRows rows, std::span<float> values) const {
  const FrameRows stored_rows{rows.first * bin_, ((rows.count - 1) * rows.step + 1) * bin_, 1};
  const Index stored_width = extent(2);
  std::vector<float> stored(stored_rows.count * stored_width);
  float* pixel = values.data();
  for (Index frame = frames.first; frame < frames.end(); ++frame) {
    unbinned(frame).read({0, 1}, stored_rows, stored);
    for (Index row = 0; row < rows.count; ++row) {
      for (Index column = 0, columns = width(); column < columns; ++column) {
        const float* corner = &stored[(row * rows.step * stored_width + column) * bin_];
        double sum = 0;
        for (Index down = 0; down < bin_; ++down)
          sum = std::accumulate(corner + down * stored_width, corner + down * stored_width + bin_, sum);
        *pixel++ = static_cast<float>(sum / static_cast<double>(bin_ * bin_));
      }
    }
  }
}

void Frames::read(Interval frames, FrameRows rows, std::span<float> values) const {
  if (frames.count == 0 || rows.count == 0) return;
  if (bin_ > 1) return read_binned(frames, rows, values);
  if (order_.are_rows_reversed) rows.first = height() - 1 - rows.first - (rows.count - 1) * rows.step;
  for (Index frame = frames.first; frame < frames.end();) {
    Index adjacent = 1;
    while (frame + adjacent < frames.end() && number(frame + adjacent) == number(frame) + adjacent)
      ++adjacent;
    const std::span<float> images = values.first(adjacent * rows.count * width());
    read_adjacent({number(frame), adjacent}, rows, images);
    mirror(images, rows.count, width(), order_);
    values = values.subspan(images.size());
    frame += adjacent;
  }
}

void Frames::read_adjacent(Interval numbers, FrameRows rows, std::span<float> values) const {
  const auto convert = [&](const auto& all) {
    for (Index line = 0; line < numbers.count * rows.count; ++line) {
      const Index row =
          (numbers.first + line / rows.count) * height() + rows.first + line % rows.count * rows.step;
      std::ranges::copy(all.subspan(row * width(), width()), &values[line * width()]);
    }
  };
  if (array_) return std::visit(convert, array_->values);
  if (stack_->shape().size() == 2)
    return stack_->read_alone({{rows.first, 0}, {rows.count, width()}}, values, {rows.step, 1});

  const auto as_stored = [&](const Shape& logical) {
    Shape stored(3);
    for (std::size_t axis = 0; axis < 3; ++axis) stored[order_.axes.at(axis)] = logical[axis];
    return stored;
  };
  const Box box{as_stored({numbers.first, rows.first, 0}), as_stored({numbers.count, rows.count, width()})};
  const Shape steps = as_stored({1, rows.step, 1});
  if (std::ranges::is_sorted(order_.axes)) return stack_->read_alone(box, values, steps);

  const Shape strides = as_stored({rows.count * width(), width(), 1});
  const Pieces pieces({{0, 0, 0}, box.shape}, kReorderedValues);
  std::vector<float> stored;
  for (Index i = 0; i < pieces.count(); ++i) {
    const Box part = pieces.at(i).box;
    Box in_file = part;
    for (std::size_t axis = 0; axis < 3; ++axis)
      in_file.start[axis] = box.start[axis] + part.start[axis] * steps[axis];
    stored.resize(part.size());
    stack_->read_alone(in_file, stored, steps);
    const float* from = stored.data();
    for (Index a = part.start[0]; a < part.start[0] + part.shape[0]; ++a) {
      for (Index b = part.start[1]; b < part.start[1] + part.shape[1]; ++b) {
        for (Index c = part.start[2]; c < part.start[2] + part.shape[2]; ++c)
          values[a * strides[0] + b * strides[1] + c * strides[2]] = *from++;
      }
    }
  }
}

}  // namespace weft
