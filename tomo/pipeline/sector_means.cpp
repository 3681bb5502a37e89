#include "tomo/pipeline/sector_means.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "tomo/angles.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

// The means, as a scan with one projection in each sector.
Geometry of_sectors(const Geometry& geometry) {
  std::vector<double> angles(sector_count(std::ssize(geometry.angles)));
  std::iota(angles.begin(), angles.end(), 0);
  return {angles, geometry.rows, geometry.columns};
}

}  // namespace

SectorMeans::SectorMeans(const Device& device, const Geometry& geometry, Index widest)
    : pixels_(geometry.rows * geometry.columns),
      sector_of_(geometry.angles.size()),
      sizes_(of_sectors(geometry).angles.size()),
      is_started_(sizes_.size()),
      means_(device, std::ssize(sizes_) * pixels_),
      add_(device, Space(f32), "mean = if(is_started == 1, mean, 0) + weight * image",
           {{"image", "mean"}, {{"is_started", 0}, {"weight", 1}}}),
      filter_(device, of_sectors(geometry), widest) {
  const std::vector<Index> order = ascending_order(geometry);
  for (Index sector = 0; sector < std::ssize(sizes_); ++sector) {
    const Index start = sector_start(sector, std::ssize(order));
    sizes_[sector] = sector_start(sector + 1, std::ssize(order)) - start;
    for (Index i = 0; i < sizes_[sector]; ++i) sector_of_[order[start + i]] = sector;
  }
}

Bytes SectorMeans::device_bytes(const Device& device, const Geometry& geometry) {
  const Geometry sectors = of_sectors(geometry);
  return std::ssize(sectors.angles) * sectors.rows * sectors.columns * Bytes{sizeof(float)} +
         StripeFilter::device_bytes(device, sectors);
}

void SectorMeans::add(const View& images, Index first) {
  for (Index i = 0; i < images.size() / pixels_; ++i) {
    const Index sector = sector_of_[first + i];
    add_.set("is_started", is_started_[sector] ? 1 : 0);
    add_.set("weight", 1 / static_cast<double>(sizes_[sector]));
    add_.apply({images.part(i * pixels_, pixels_), means_.view().part(sector * pixels_, pixels_)});
    is_started_[sector] = true;
  }
}

std::vector<float> SectorMeans::take_offsets(const Communicator& comm) {
  std::vector<float> mean = together(comm, [&] { return std::vector<float>(pixels_); });
  for (Index sector = std::ssize(sizes_) - 1; sector >= 0; --sector) {
    together(comm, [&] {
      std::ranges::fill(mean, 0.0F);
      if (is_started_[sector])
        means_.download_bytes(std::as_writable_bytes(std::span(mean)), sector * pixels_);
    });
    comm.add_up(std::span(mean));
    together(comm, [&] { means_.upload(mean, sector * pixels_); });
    is_started_[sector] = false;
  }
  // The filter takes the same offsets from every sector.
  return together(comm, [&] {
    filter_.apply(means_);
    std::vector<float> offsets(pixels_);
    means_.download_bytes(std::as_writable_bytes(std::span(offsets)));
    std::ranges::transform(mean, offsets, offsets.begin(), std::minus());
    return offsets;
  });
}

}  // namespace weft::tomo
