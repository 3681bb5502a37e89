#pragma once

#include <span>
#include <string_view>
#include <vector>
#include <weftfft/tomo.hpp>

#include "core/interval.hpp"
#include "device/driver.hpp"

// Images on the host, where a scan's frames are judged.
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

/// A caller's stack of images on the device. Making it checks the arguments.
class DeviceImages {
 public:
  DeviceImages(const Device& device, const Shape& image, const View& view, std::string_view name,
               Stream stream);

  [[nodiscard]] Index count() const { return count_; }
  /// The given rows of each image in turn. The call waits.
  [[nodiscard]] std::vector<float> download(const FrameRows& rows, std::span<const Index> images) const;

 private:
  Driver& driver_;
  Stream stream_;
  Shape image_;
  Index count_ = 0;
  Address address_;
};

}  // namespace weft::tomo
