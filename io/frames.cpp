#include "io/frames.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "io/tiff.hpp"

namespace weft {
namespace {

constexpr Index kMostFrames = Index{1} << 24;
/// MPI counts in ints.
constexpr Index kMostPixels = std::numeric_limits<int>::max();
/// The values that are held at once while their axes are reordered.
constexpr Index kReorderedValues = Index{1} << 22;
/// For a reading thread's stack and its part of the heap.
constexpr Bytes kThreadBytes = 1_MiB;

template <class Value>
void mirror(std::span<Value> values, Index rows, Index columns, const FrameOrder& order) {
  for (auto image = values.begin(); image != values.end(); image += rows * columns) {
    // Reversing a whole image reverses both its rows and its columns.
    if (order.are_rows_reversed) std::reverse(image, image + rows * columns);
    if (order.are_columns_reversed == order.are_rows_reversed) continue;
    for (Index row = 0; row < rows; ++row) std::reverse(image + row * columns, image + (row + 1) * columns);
  }
}

// From so many rows of `stored_width` values.
void bin_row(const float* stored, Index stored_width, Index bin, std::span<float> pixels) {
  for (float& pixel : pixels) {
    double sum = 0;
    for (Index down = 0; down < bin; ++down)
      sum = std::accumulate(stored + down * stored_width, stored + down * stored_width + bin, sum);
    pixel = static_cast<float>(sum / static_cast<double>(bin * bin));
    stored += bin;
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
  const Bytes frame = stored_pixels() * Bytes{sizeof(float)};
  const Bytes binned = bin_ > 1 ? frame : 0;
  if (!stack_) return binned;
  const std::optional<Bytes> chunk = stack_->unpacked_bytes();
  const Index reordered =
      std::ranges::is_sorted(order_.axes) ? 0 : std::min(kReorderedValues, extent(0) * stored_pixels());
  // Packed and unpacked, and once more while a filter's buffer grows.
  return binned + 3 * (chunk == 0 ? frame : chunk.value_or(0)) + reordered * Bytes{sizeof(float)};
}

std::pair<Bytes, bool> Frames::read_ahead(Interval rows, Bytes spare, int ranks) const {
  if (!stack_) return {0, true};
  const Bytes each = unpacking_bytes() + kThreadBytes;
  ReadingRoom room{.threads = std::min<Index>(usable_cores(), 1 + spare / 2 / each)};
  const Bytes for_threads = (room.threads - 1) * each;
  Bytes wanted = 0;
  if (is_packed()) {
    rows = {rows.first * bin_, rows.count * bin_};
    if (order_.are_rows_reversed) rows.first = extent(1) - rows.end();
    const bool has_rows_second = order_.axes[1] == 1;
    room.kept = has_rows_second ? rows : Interval{0, shape()[1]};
    // A chunk may hold frames of other ranks, and all ranks read flats and darks.
    const Index frames = std::min(stack_size(), 2 * ceil_div(stack_size(), ranks));
    wanted = frames * (has_rows_second ? rows.count : extent(1)) * extent(2) * (stack_->has_counts() ? 2 : 4);
    room.kept_bytes = stack_->keeps_chunks() ? std::min(wanted, spare - for_threads) : 0;
  }
  stack_->set_room(room);
  return {for_threads + room.kept_bytes, room.kept_bytes == wanted};
}

// A packed frame is read from its first row to its last in one call, so that it is unpacked once.
void Frames::read_binned(Interval frames, FrameRows rows, std::span<float> values) const {
  Frames unbinned = *this;
  unbinned.bin_ = 1;
  const Index rows_at_once = rows.step == 1 || is_packed() ? rows.count : 1;
  const Index stored_rows = ((rows_at_once - 1) * rows.step + 1) * bin_;
  const Index stored_width = extent(2);
  const Index frames_at_once = (stack_ ? stack_->threads() : 1) * (extent(1) / stored_rows);
  std::vector<float> stored(std::min(frames_at_once, frames.count) * stored_rows * stored_width);
  for (Index frame = 0; frame < frames.count; frame += frames_at_once) {
    const Index count = std::min(frames_at_once, frames.count - frame);
    for (Index top = 0; top < rows.count; top += rows_at_once) {
      unbinned.read({frames.first + frame, count}, {(rows.first + top * rows.step) * bin_, stored_rows},
                    stored);
      in_parallel(count * rows_at_once, bin_ * stored_width, [&](Index first, Index end) {
        for (Index line = first; line < end; ++line) {
          const Index image = line / rows_at_once;
          const Index row = line % rows_at_once;
          bin_row(&stored[(image * stored_rows + row * rows.step * bin_) * stored_width], stored_width, bin_,
                  values.subspan(((frame + image) * rows.count + top + row) * width(), width()));
        }
      });
    }
  }
}

bool Frames::has_counts() const {
  if (bin_ > 1) return false;
  return stack_ ? stack_->has_counts()
                : std::holds_alternative<std::span<const std::uint16_t>>(array_->values);
}

void Frames::read(Interval frames, FrameRows rows, std::span<float> values) const {
  if (frames.count == 0 || rows.count == 0) return;
  bin_ > 1 ? read_binned(frames, rows, values) : read_unbinned(frames, rows, values);
}

void Frames::read(Interval frames, FrameRows rows, std::span<std::uint16_t> counts) const {
  read_unbinned(frames, rows, counts);
}

template <class Value>
void Frames::read_unbinned(Interval frames, FrameRows rows, std::span<Value> values) const {
  if (order_.are_rows_reversed) rows.first = height() - 1 - rows.first - (rows.count - 1) * rows.step;
  for (Index frame = frames.first; frame < frames.end();) {
    Index adjacent = 1;
    while (frame + adjacent < frames.end() && number(frame + adjacent) == number(frame) + adjacent)
      ++adjacent;
    const std::span<Value> images = values.first(adjacent * rows.count * width());
    read_adjacent({number(frame), adjacent}, rows, images);
    mirror(images, rows.count, width(), order_);
    values = values.subspan(images.size());
    frame += adjacent;
  }
}

template <class Value>
void Frames::read_adjacent(Interval numbers, FrameRows rows, std::span<Value> values) const {
  const auto convert = [&](const auto& all) {
    for (Index line = 0; line < numbers.count * rows.count; ++line) {
      const Index row =
          (numbers.first + line / rows.count) * height() + rows.first + line % rows.count * rows.step;
      std::ranges::transform(all.subspan(row * width(), width()), &values[line * width()],
                             [](auto value) { return static_cast<Value>(value); });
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
  std::vector<Value> stored;
  for (Index i = 0; i < pieces.count(); ++i) {
    const Box part = pieces.at(i).box;
    Box in_file = part;
    for (std::size_t axis = 0; axis < 3; ++axis)
      in_file.start[axis] = box.start[axis] + part.start[axis] * steps[axis];
    stored.resize(part.size());
    stack_->read_alone(in_file, stored, steps);
    const Value* from = stored.data();
    for (Index a = part.start[0]; a < part.start[0] + part.shape[0]; ++a) {
      for (Index b = part.start[1]; b < part.start[1] + part.shape[1]; ++b) {
        for (Index c = part.start[2]; c < part.start[2] + part.shape[2]; ++c)
          values[a * strides[0] + b * strides[1] + c * strides[2]] = *from++;
      }
    }
  }
}

}  // namespace weft
