#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>
#include <weftfft/tomo.hpp>

#include "core/interval.hpp"
#include "device/driver.hpp"

// Images on the host, where a scan's frames are judged and its centre is found.
namespace weft::tomo {

/// A stack of images that someone else owns.
struct Images {
  std::span<const float> values{};
  Index rows = 1;
  Index columns = 1;

  [[nodiscard]] Index pixels() const { return rows * columns; }
  [[nodiscard]] Index count() const { return std::ssize(values) / pixels(); }
  [[nodiscard]] std::span<const float> image(Index i) const { return values.subspan(i * pixels(), pixels()); }
  [[nodiscard]] std::span<const float> row(Index i, Index y) const {
    return image(i).subspan(y * columns, columns);
  }
};

/// Up to 8 rows, spread evenly over `count` rows from `first` on.
FrameRows spread_rows(Index first, Index count);

/// The finite value below which that part of the finite values lies, or NaN if there are none.
float quantile(std::vector<float> values, double part);

/// The variance of a sequence, and the part of it that is noise, which the steps between neighbours show.
class Variation {
 public:
  void add(double value);

  [[nodiscard]] double sum() const { return sum_; }
  [[nodiscard]] double variance() const { return (squares_ - sum_ * sum_ / count_) / count_; }
  [[nodiscard]] double noise() const { return steps_ / 2 / count_; }

 private:
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  double steps_ = 0;
  double last_ = 0;
};

using Row = std::vector<double>;

/// Gives one row of one projection, as finite attenuation.
using RowSource = std::function<Row(Index projection, Index row)>;

/// With a Gaussian, whose weights are scaled alike for any row.
Row blurred(const Row& row, double sigma);

/// A caller's stack of images on the device. Making it checks the arguments, and its calls wait.
class DeviceImages {
 public:
  /// All the images of rows x columns in the view, or its first `count`.
  DeviceImages(const Device& device, const Shape& image, const View& view, std::string_view name,
               Stream stream, std::optional<Index> count = {});

  [[nodiscard]] Index count() const { return count_; }
  /// The given rows of each image in turn.
  [[nodiscard]] std::vector<float> download(const FrameRows& rows, std::span<const Index> images) const;
  /// One row, in which a value that is not finite counts as its left neighbour.
  [[nodiscard]] Row finite_row(Index image, Index y) const;
  [[nodiscard]] RowSource rows() const {
    return [this](Index image, Index y) { return finite_row(image, y); };
  }

 private:
  Driver& driver_;
  Stream stream_;
  Shape image_;
  Index count_ = 0;
  Address address_;
};

}  // namespace weft::tomo
