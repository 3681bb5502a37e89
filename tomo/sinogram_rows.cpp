#include "tomo/sinogram_rows.hpp"

#include <algorithm>
#include <cmath>

#include "device/device_state.hpp"
#include "tomo/checks.hpp"

namespace weft::tomo {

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

SinogramRows::SinogramRows(const Device& device, const Geometry& geometry, const View& sinograms,
                           Stream stream)
    : driver_(driver_of(device)),
      rows_(geometry.rows),
      columns_(geometry.columns),
      data_(checked_array(device, sinograms, "sinograms", Access::read, sinogram_size(geometry)).address),
      stream_(stream) {
  driver_.check_stream(stream);
}

void SinogramRows::add(Index projection, Index row, double weight, Row& sum) const {
  const Bytes bytes = columns_ * Bytes{sizeof(float)};
  std::vector<float> values(columns_);
  driver_.download(stream_, values.data(), data_ + (projection * rows_ + row) * bytes, bytes);
  driver_.finish(stream_);
  float last = 0;
  for (std::size_t j = 0; j < values.size(); ++j) {
    if (std::isfinite(values[j])) last = values[j];
    sum[j] += weight * last;
  }
}

}  // namespace weft::tomo
