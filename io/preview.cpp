#include "io/preview.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "core/transform.hpp"

namespace weft {
namespace {

constexpr double kBlank = std::numeric_limits<double>::quiet_NaN();

// The last two axes, unless they make a sliver: then the two longest.
std::pair<int, int> axes_to_show(const Shape& shape) {
  const int last = static_cast<int>(shape.size()) - 1;
  if (last == 0) return {-1, 0};
  const auto [shorter, longer] = std::minmax(shape[last - 1], shape[last]);
  if (shorter >= std::max<Index>(16, longer / 8)) return {last - 1, last};

  std::vector<int> axes(shape.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  std::ranges::stable_sort(axes, std::greater(), [&](int axis) { return shape[axis]; });
  return std::minmax(axes[0], axes[1]);
}

template <class Real>
std::complex<double> load(std::span<const std::byte> bytes) {
  std::array<Real, 2> parts{};
  std::memcpy(parts.data(), bytes.data(), bytes.size());
  return {parts[0], parts[1]};
}

std::complex<double> value_at(std::span<const std::byte> values, Index index, Element element) {
  const auto bytes = values.subspan(index * bytes_of(element), bytes_of(element));
  return is_double(element) ? load<double>(bytes) : load<float>(bytes);
}

std::vector<double> reduced(const Communicator& comm, const std::vector<double>& mine, MPI_Op operation) {
  if (comm.size() == 1) return mine;
  std::vector<double> all(mine.size());
  check_mpi(MPI_Reduce(mine.data(), all.data(), static_cast<int>(mine.size()), MPI_DOUBLE, operation, 0,
                       comm.handle()),
            "MPI_Reduce");
  return all;
}

/// The levels that are drawn black and white.
struct Range {
  double black = 0;
  double white = 0;

  [[nodiscard]] std::uint8_t grey_of(double level) const {
    if (!std::isfinite(level)) return 0;
    // Halves, because the difference of two finite numbers can overflow.
    const double fraction = white > black ? (level / 2 - black / 2) / (white / 2 - black / 2) : 0.5;
    return static_cast<std::uint8_t>(std::lround(255 * std::clamp(fraction, 0.0, 1.0)));
  }
};

// A few dead or hot pixels must not set the contrast. A spectrum's peak is no such accident.
Range range_of(std::vector<double> levels, bool is_spectrum) {
  std::erase_if(levels, [](double level) { return !std::isfinite(level); });
  if (levels.empty()) return {};
  std::ranges::sort(levels);
  const std::size_t outliers = levels.size() / 200;
  const Range bulk{levels[outliers], levels[levels.size() - 1 - (is_spectrum ? 0 : outliers)]};
  return bulk.white > bulk.black ? bulk : Range{levels.front(), levels.back()};
}

// Small planes grow by a whole factor, which keeps their pixels sharp. A line becomes a band.
GreyImage enlarged(const GreyImage& image) {
  constexpr Index kPleasantSide = 512;
  constexpr Index kShortestSide = 32;
  const Index factor = std::max<Index>(1, kPleasantSide / std::max(image.height, image.width));
  const Index down = std::max(factor, ceil_div(kShortestSide, image.height));
  const Index across = std::max(factor, ceil_div(kShortestSide, image.width));
  GreyImage large{.height = image.height * down, .width = image.width * across};
  for (Index y = 0; y < large.height; ++y) {
    for (Index x = 0; x < large.width; ++x)
      large.pixels.push_back(image.pixels[y / down * image.width + x / across]);
  }
  return large;
}

}  // namespace

Index Preview::Side::bin_of(Index index) const {
  return (is_periodic ? (index + length / 2) % length : index) * bins / length;
}

Preview Preview::of_volume(const Shape& shape, Element element) { return {shape, {}, element}; }

Preview Preview::of_spectrum(const Transform& transform) {
  return {transform.modes.empty() ? transform.shape : transform.modes, transform.kinds,
          output_element(transform)};
}

Preview::Preview(const Shape& shape, const std::vector<Kind>& kinds, Element element)
    : element_(element), is_spectrum_(!kinds.empty()), plane_(whole(shape)) {
  const auto [row_axis, column_axis] = axes_to_show(shape);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const Kind kind = is_spectrum_ ? kinds[axis] : Kind::none;
    if (axis == row_axis || axis == column_axis) {
      (axis == row_axis ? rows_ : columns_) = Side{axis, shape[axis], kind == Kind::c2c || kind == Kind::r2c};
      is_halved_ = is_halved_ || kind == Kind::r2c;
    } else {
      plane_.start[axis] = kind == Kind::none ? shape[axis] / 2 : 0;
      plane_.shape[axis] = 1;
    }
  }
  // Both sides are binned alike, so that the plane keeps its proportions.
  const Index bin_width = ceil_div(std::max(rows_.length, columns_.length), kLongestSide);
  rows_.bins = ceil_div(rows_.length, bin_width);
  columns_.bins = ceil_div(columns_.length, bin_width);
  levels_.resize(rows_.bins * columns_.bins);
  counts_.resize(levels_.size());
}

void Preview::add(const Box& box, Element element, std::span<const std::byte> values) {
  const Box part = intersection(box, plane_);
  if (part.size() == 0) return;
  const Shape strides = dense_strides(box.shape);
  Index corner = 0;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    corner += (part.start[axis] - box.start[axis]) * strides[axis];
  }

  for (Index i = 0; i < rows_.of(part.shape, 1); ++i) {
    for (Index j = 0; j < columns_.of(part.shape, 1); ++j) {
      const auto value =
          value_at(values, corner + i * rows_.of(strides, 0) + j * columns_.of(strides, 0), element);
      const Index row = rows_.of(part.start, 0) + i;
      const Index column = columns_.of(part.start, 0) + j;
      plot(row, column, value);
      if (is_halved_) plot(rows_.mirror(row), columns_.mirror(column), value);
    }
  }
}

void Preview::plot(Index row, Index column, std::complex<double> value) {
  const double level = is_spectrum_ || is_complex(element_) ? std::abs(value) : value.real();
  if (!std::isfinite(level)) return;
  const Index bin = rows_.bin_of(row) * columns_.bins + columns_.bin_of(column);
  levels_[bin] = is_spectrum_ ? std::max(levels_[bin], level) : levels_[bin] + level;
  ++counts_[bin];
}

GreyImage Preview::render(const Communicator& comm) const {
  std::vector<double> levels = reduced(comm, levels_, is_spectrum_ ? MPI_MAX : MPI_SUM);
  const std::vector<double> counts = reduced(comm, counts_, MPI_SUM);
  if (comm.rank() != 0) return {};

  // Further below the peak than this lie only rounding errors and exact zeros.
  const double floor = std::ranges::max(levels) * (is_double(element_) ? 1e-15 : 1e-7);
  for (std::size_t bin = 0; bin < levels.size(); ++bin) {
    if (counts[bin] == 0) {
      levels[bin] = kBlank;
    } else {
      levels[bin] = is_spectrum_ ? std::log(std::max(levels[bin], floor)) : levels[bin] / counts[bin];
    }
  }
  const Range range = range_of(levels, is_spectrum_);
  GreyImage image{.height = rows_.bins, .width = columns_.bins};
  for (const double level : levels) image.pixels.push_back(range.grey_of(level));
  return enlarged(image);
}

}  // namespace weft
