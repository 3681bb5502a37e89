#include "tomo/host_images.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "device/device_state.hpp"
#include "tomo/checks.hpp"

namespace weft::tomo {

FrameRows spread_rows(Index first, Index count) {
  constexpr Index kMostRows = 8;
  const Index taken = std::min(kMostRows, count);
  const Index step = count / taken;
  return {first + (count - 1 - (taken - 1) * step) / 2, taken, step};
}

float quantile(std::vector<float> values, double part) {
  std::erase_if(values, [](float value) { return !std::isfinite(value); });
  if (values.empty()) return NAN;
  const auto place = values.begin() + std::lround(part * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

DeviceImages::DeviceImages(const Device& device, const Shape& image, const View& view, std::string_view name,
                           Stream stream)
    : driver_(driver_of(device)), stream_(stream), image_(image) {
  if (image.size() != 2 || std::ranges::min(image) < 1 || std::ranges::max(image) > kMostLines) {
    fail<UsageError>("The image is {}; it must be rows x columns, each from 1 to {}.", format_shape(image),
                     kMostLines);
  }
  const Index pixels = image[0] * image[1];
  if (view.size() % pixels != 0) {
    fail<UsageError>("The array `{}` has {} elements, which is no whole number of images of {}.", name,
                     view.size(), format_shape(image));
  }
  count_ = view.size() / pixels;
  address_ = checked_array(device, view, name, Access::read, view.size()).address;
  driver_.check_stream(stream);
}

std::vector<float> DeviceImages::download(const FrameRows& rows, std::span<const Index> images) const {
  const Bytes row = image_[1] * Bytes{sizeof(float)};
  std::vector<float> values(images.size() * rows.count * image_[1]);
  auto* to = reinterpret_cast<std::byte*>(values.data());
  for (const Index i : images) {
    driver_.download_rows(
        stream_, to, address_ + (i * image_[0] + rows.first) * row,
        {.count = rows.count, .bytes = row, .host_pitch = row, .device_pitch = rows.step * row});
    to += rows.count * row;
  }
  driver_.finish(stream_);
  return values;
}

}  // namespace weft::tomo
