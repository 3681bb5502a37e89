#include "tomo/pipeline/sector_means.hpp"

#include <algorithm>

#include "transpose/agreement.hpp"

namespace weft::tomo {

SectorMeans::SectorMeans(const Device& device, const Geometry& geometry, Index widest)
    : pixels_(geometry.rows * geometry.columns),
      stripes_(device, geometry, widest),
      sizes_(stripes_.sectors()),
      is_started_(sizes_.size()),
      add_(device, Space(f32), "mean = if(is_started == 1, mean, 0) + weight * image",
           {{"image", "mean"}, {{"is_started", 0}, {"weight", 1}}}) {
  for (Index i = 0; i < stripes_.projections(); ++i) ++sizes_[stripes_.sector_of(i)];
}

void SectorMeans::add(const View& images, Index first) {
  for (Index i = 0; i < images.size() / pixels_; ++i) {
    const Index sector = stripes_.sector_of(first + i);
    add_.set("is_started", is_started_[sector] ? 1 : 0);
    add_.set("weight", 1 / static_cast<double>(sizes_[sector]));
    add_.apply({images.part(i * pixels_, pixels_), stripes_.means().view().part(sector * pixels_, pixels_)});
    is_started_[sector] = true;
  }
}

void SectorMeans::find(const Communicator& comm) {
  Array<float>& means = stripes_.means();
  std::vector<float> mean = together(comm, [&] { return std::vector<float>(pixels_); });
  for (Index sector = 0; sector < stripes_.sectors() && comm.size() > 1; ++sector) {
    together(comm, [&] {
      std::ranges::fill(mean, 0.0F);
      if (is_started_[sector])
        means.download_bytes(std::as_writable_bytes(std::span(mean)), sector * pixels_);
    });
    comm.add_up(std::span(mean));
    together(comm, [&] { means.upload(mean, sector * pixels_); });
  }
  is_started_.assign(is_started_.size(), false);
  together(comm, [&] { stripes_.find({}); });
}

void SectorMeans::subtract(const View& images, Index first, bool are_transmission) const {
  stripes_.kernels().begin({});
  stripes_.subtract(address_of(images), {first, images.size() / pixels_}, are_transmission, {});
  stripes_.kernels().end({});
}

}  // namespace weft::tomo
