#include <algorithm>
#include <weftfft/tomo.hpp>

#include "tomo/angles.hpp"
#include "tomo/checks.hpp"
#include "tomo/sources.hpp"

// A stripe stands out from its neighbours in the mean over every sector of the angles. The object's own peaks
// and edges move on, and stand out in a few sectors only.
namespace weft::tomo {
namespace {

enum Step { averaging, finding_offsets, subtracting };

}  // namespace

std::vector<KernelSource> stripe_kernels(const Limits& limits) {
  return kernel_sources({"stripe_means", "stripe_offsets", "stripe_subtract"}, limits,
                        {{"MOST_SECTORS", std::to_string(kMostSectors)}});
}

struct StripeFilter::State {
  State(const Device& device, const Geometry& geometry, const std::vector<Index>& in_order, Index widest)
      : angles(std::ssize(geometry.angles)),
        kept(std::ssize(in_order)),
        sectors(sector_count(kept)),
        columns(geometry.columns),
        reach(std::clamp<Index>(columns - 1, 1, widest)),
        offsets(device, geometry.rows * columns),
        means(device, sectors * offsets.size()),
        order(upload_table(device, in_order)),
        kernels(device, stripe_kernels(limits_of(device))) {}

  void apply(const View& stack, bool is_transmission, Stream stream) const {
    const Index pixels = offsets.size();
    const Index size = angles * pixels;
    const Index before_log = is_transmission ? 1 : 0;
    const Address data = checked_array(kernels.device(), stack,
                                       is_transmission ? "transmission" : "sinograms", Access::write, size)
                             .address;
    kernels.begin(stream);
    kernels.launch(averaging, stream, means.size(), data, order, means, kept, sectors, pixels, before_log);
    kernels.launch(finding_offsets, stream, pixels, means, offsets, sectors, pixels, columns, reach);
    kernels.launch(subtracting, stream, size, data, offsets, size, pixels, before_log);
    kernels.end(stream);
  }

  Index angles;
  Index kept;
  Index sectors;
  Index columns;
  Index reach;
  Array<float> offsets;
  Array<float> means;
  std::unique_ptr<Buffer> order;
  KernelSet kernels;
};

Bytes StripeFilter::device_bytes(const Device& /*device*/, const Geometry& geometry) {
  check(geometry);
  const Index kept = std::ssize(kept_positions(std::ssize(geometry.angles), geometry.left_out));
  return (sector_count(kept) + 1) * geometry.rows * geometry.columns * Bytes{sizeof(float)} +
         kept * Bytes{sizeof(Index)};
}

StripeFilter::StripeFilter(const Device& device, const Geometry& geometry, Index widest,
                           std::optional<Bytes> budget) {
  if (widest < 1 || widest > kWidestStripe)
    fail<UsageError>("The widest stripe is given as {} columns; it must be 1 to {}.", widest, kWidestStripe);
  check_budget(device, "stripe filter", device_bytes(device, geometry), budget);
  state_ = std::make_shared<State>(device, geometry, ascending_order(geometry), widest);
}

void StripeFilter::apply(View sinograms, Stream stream) { state_of(state_).apply(sinograms, false, stream); }

void StripeFilter::apply_to_transmission(View transmission, Stream stream) {
  state_of(state_).apply(transmission, true, stream);
}

}  // namespace weft::tomo
