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

void Variation::add(double value) {
  if (count_ > 0) steps_ += (value - last_) * (value - last_);
  count_ += 1;
  sum_ += value;
  squares_ += value * value;
  last_ = value;
}

Row blurred(const Row& row, double sigma) {
  const auto reach = static_cast<Index>(4 * sigma);
  Row result(row.size());
  for (Index step = -reach; step <= reach; ++step) {
    const double weight = std::exp(-0.5 * std::pow(static_cast<double>(step) / sigma, 2)) / sigma;
    for (Index j = 0; j < std::ssize(row); ++j)
      result[j] += weight * row[std::clamp<Index>(j + step, 0, std::ssize(row) - 1)];
  }
  return result;
}

DeviceImages::DeviceImages(const Device& device, const Shape& image, const View& view, std::string_view name,
                           Stream stream, std::optional<Index> count)
    : driver_(driver_of(device)), stream_(stream), image_(image) {
  if (image.size() != 2 || std::ranges::min(image) < 1 || std::ranges::max(image) > kMostLines) {
    fail<UsageError>("The image is {}; it must be rows x columns, each from 1 to {}.", format_shape(image),
                     kMostLines);
  }
  const Index pixels = image[0] * image[1];
  if (!count && view.size() % pixels != 0) {
    fail<UsageError>("The array `{}` has {} elements, which is no whole number of images of {}.", name,
                     view.size(), format_shape(image));
  }
  count_ = count.value_or(view.size() / pixels);
  address_ = checked_array(device, view, name, Access::read, count_ * pixels).address;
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

Row DeviceImages::finite_row(Index image, Index y) const {
  Row row;
  for (const float value : download({y, 1}, std::array{image}))
    row.push_back(std::isfinite(value) ? value : (row.empty() ? 0 : row.back()));
  return row;
}

}  // namespace weft::tomo
