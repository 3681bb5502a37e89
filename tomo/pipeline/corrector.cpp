#include "tomo/pipeline/corrector.hpp"

#include <algorithm>

#include "tomo/sources.hpp"

namespace weft::tomo {
namespace {

// 1.5 is halfway from the second series of flats to the third. Before the first and after the last, the beam
// is taken to stand still.
std::vector<float> times_of(const FrameSets& frames) {
  const std::vector<FlatSeries>& series = frames.series;
  std::vector<float> times;
  for (Index i = 0; i < frames.projections.count() && !series.empty(); ++i) {
    const auto time = static_cast<double>(frames.projections.number(i));
    const auto later =
        std::ranges::lower_bound(series.begin() + 1, series.end() - 1, time, {}, &FlatSeries::time);
    const auto earlier = later - 1;
    const double part = std::clamp((time - earlier->time) / (later->time - earlier->time), 0.0, 1.0);
    times.push_back(static_cast<float>(static_cast<double>(earlier - series.begin()) + part));
  }
  return times;
}

}  // namespace

Corrector::Corrector(const Device& device, const FrameFlags& flags, const FrameSets& frames, Index rows)
    : are_attenuation_(flags.are_attenuation),
      columns_(frames.projections.width()),
      series_(std::ssize(frames.series)),
      flat_(device, rows * columns_),
      dark_(device, rows * columns_),
      beam_ratios_(device, series_ * rows * columns_),
      times_(upload_table(device, times_of(frames))),
      // The tests for bad pixels and zingers are those of a transmission.
      correction_(device, are_attenuation_ ? Repairs{false, false} : flags.repairs),
      leveling_(device, leveling_kernels(limits_of(device))) {}

Bytes Corrector::device_bytes(const FrameSets& frames, Index rows) {
  const Index columns = frames.projections.width();
  const Index times = frames.series.empty() ? 0 : frames.projections.count();
  return ((2 + std::ssize(frames.series)) * rows * columns + times) * Bytes{sizeof(float)} +
         Correction::device_bytes(rows, columns);
}

void Corrector::use(const References& references) {
  flat_.upload(references.flat);
  dark_.upload(references.dark);
  if (series_ > 0) beam_ratios_.upload(references.beam_ratios);
}

void Corrector::normalize(const View& images, Index first, bool has_16_bits, const View& scratch) {
  const Address dark = address_of(dark_);
  leveling_.begin({});
  leveling_.launch(0, {}, images.size(), address_of(images), dark,
                   series_ > 0 ? address_of(beam_ratios_) : dark, series_ > 0 ? times_->address() : dark,
                   address_of(scratch), first, images.size(), dark_.size(), series_,
                   Index{has_16_bits ? 1 : 0});
  leveling_.end({});
  correction_.normalize(scratch, flat_, dark_, columns_, images);
}

void Corrector::take_log(const View& images) {
  if (!are_attenuation_) correction_.minus_log(images);
}

}  // namespace weft::tomo
