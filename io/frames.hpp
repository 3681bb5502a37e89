#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/interval.hpp"
#include "io/reader.hpp"

namespace weft {

/// How the frames of a scan lie in their dataset.
struct FrameOrder {
  /// The stored axes along which frames, rows and columns run.
  std::array<std::size_t, 3> axes{0, 1, 2};
  bool are_rows_reversed = false;
  bool are_columns_reversed = false;
};

/// Frames in the caller's memory.
struct FrameArray {
  /// For messages.
  std::string name;
  Shape shape;
  std::variant<std::span<const float>, std::span<const std::uint16_t>> values;
};

/// Some of the frames of a stack, such as the flats among a scan's images. An array of two axes is one frame.
class Frames {
 public:
  Frames() = default;
  /// All of them. Throws UsageError unless the dataset holds real frames.
  explicit Frames(std::shared_ptr<const DatasetReader> stack, const FrameOrder& order = {});

  explicit Frames(FrameArray array);

  /// The frames at these positions alone, in this order.
  [[nodiscard]] Frames only(std::span<const Index> positions) const;
  /// From now on a pixel is the mean of so many times so many. What is left over at the far edges is dropped.
  void set_bin(Index bin) { bin_ = bin; }
  /// Takes a time for each of these frames.
  void set_exposures(const std::vector<double>& seconds) { exposures_ = seconds; }

  [[nodiscard]] Index count() const { return std::ssize(numbers_); }
  /// Each frame's number in the stack.
  [[nodiscard]] const std::vector<Index>& numbers() const { return numbers_; }
  [[nodiscard]] Index number(Index position) const { return numbers_.at(position); }
  /// 0 where the file does not state it.
  [[nodiscard]] double exposure(Index position) const { return exposures_.at(position); }
  /// The median of those that are stated, or 0.
  [[nodiscard]] double usual_exposure() const;
  /// Frames that were made from no stack have none of these.
  [[nodiscard]] std::string name() const;
  /// Null for frames in memory.
  [[nodiscard]] const DatasetReader* dataset() const { return stack_.get(); }
  [[nodiscard]] const FrameOrder& order() const { return order_; }
  [[nodiscard]] Index stack_size() const { return extent(0); }
  [[nodiscard]] Index height() const { return extent(1) / bin_; }
  [[nodiscard]] Index width() const { return extent(2) / bin_; }
  /// Before any binning.
  [[nodiscard]] Index stored_pixels() const { return extent(1) * extent(2); }
  /// The memory that a thread may take to unpack a chunk, bin it and reorder its axes. Where the chunks of a
  /// virtual dataset are not known, they are taken to be single frames.
  [[nodiscard]] Bytes unpacking_bytes() const;
  /// Whether reading a row may unpack a whole frame.
  [[nodiscard]] bool is_packed() const { return stack_ && stack_->is_packed(); }
  /// Lets the stack use threads, and keep those rows once it has unpacked them, within `spare` bytes. Returns
  /// what that may take, and whether none of the rows is then unpacked twice.
  std::pair<Bytes, bool> read_ahead(Interval rows, Bytes spare, int ranks) const;

  /// Whether the frames can be read as the 16-bit counts that are stored.
  [[nodiscard]] bool has_counts() const;
  /// Not collective. Some whole rows of some frames, as frames x rows x columns, at the start of `values`.
  void read(Interval frames, FrameRows rows, std::span<float> values) const;
  void read(Interval frames, FrameRows rows, std::span<std::uint16_t> counts) const;

 private:
  [[nodiscard]] const Shape& shape() const { return stack_ ? stack_->shape() : array_->shape; }
  void take_all();
  [[nodiscard]] Index extent(std::size_t axis) const;
  void read_binned(Interval frames, FrameRows rows, std::span<float> values) const;
  template <class Value>
  void read_unbinned(Interval frames, FrameRows rows, std::span<Value> values) const;
  template <class Value>
  void read_adjacent(Interval numbers, FrameRows rows, std::span<Value> values) const;

  std::shared_ptr<const DatasetReader> stack_;
  std::shared_ptr<const FrameArray> array_;
  FrameOrder order_;
  Index bin_ = 1;
  std::vector<Index> numbers_;
  std::vector<double> exposures_;
};

}  // namespace weft
