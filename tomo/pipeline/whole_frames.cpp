#include "tomo/pipeline/whole_frames.hpp"

#include <algorithm>

#include <map>
#include "tomo/frame_mean.hpp"

namespace weft::tomo {
namespace {

// The flats are averaged in it too.
Index image_size(const Frames& projections) {
  return std::max(projections.height(), kLargestGroup) * projections.width();
}

}  // namespace

WholeFrames::WholeFrames(const Device& device, const FrameSets& frames, const FrameFlags& flags)
    : projections_(frames.projections),
      are_attenuation_(flags.are_attenuation),
      image_(image_size(projections_)),
      references_(Communicator(), frames, flags, {0, projections_.height()}, image_),
      corrector_(device, flags, frames, projections_.height()),
      on_device_(device, projections_.height() * projections_.width()),
      scratch_(device, on_device_.size()) {
  image_.resize(on_device_.size());
  corrector_.use(references_);
}

Footprint WholeFrames::footprint(const FrameSets& frames) {
  const Frames& projections = frames.projections;
  const Bytes image = image_size(projections) * kValueBytes;
  // The aligned rows of all projections, which a tilted centre needs, and its own copy of them.
  const Bytes rows = 2 * projections.count() * spread_rows(0, projections.height()).count *
                     projections.width() * kValueBytes;
  return {.device = 2 * image + Corrector::device_bytes(frames, projections.height()),
          .host = (1 + References::values_per_pixel(std::ssize(frames.series))) * image + rows};
}

Images WholeFrames::attenuation(Index projection) {
  projections_.read({projection, 1}, references_.rows, image_);
  if (!are_attenuation_) references_.equalize(projections_, {projection, 1}, image_);
  on_device_.upload(image_);
  corrector_.normalize(on_device_, projection, false, scratch_);
  corrector_.take_log(on_device_);
  on_device_.download_bytes(std::as_writable_bytes(std::span(image_)));
  return {image_, projections_.height(), projections_.width()};
}

RowSource WholeFrames::aligned_rows(Alignment alignment, FrameRows rows) {
  const auto known = std::make_shared<std::map<Index, std::vector<float>>>();
  return [this, alignment = std::move(alignment), rows, known](Index projection, Index row) {
    std::vector<float>& values = (*known)[projection];
    if (values.empty()) {
      const Images image = attenuation(projection);
      values.reserve(rows.count * image.columns);
      for (Index i = 0; i < rows.count; ++i) {
        for (const double value : alignment.aligned_row(projection, image, rows.at(i)))
          values.push_back(static_cast<float>(value));
      }
    }
    const auto first = values.begin() + row * projections_.width();
    return Row(first, first + projections_.width());
  };
}

}  // namespace weft::tomo
