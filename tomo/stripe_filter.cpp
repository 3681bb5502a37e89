#include <algorithm>
#include <weftfft/tomo.hpp>

#include "device/device_state.hpp"
#include "tomo/angles.hpp"
#include "tomo/checks.hpp"
#include "tomo/kernel_set.hpp"
#include "tomo/sources.hpp"

// A stripe stands out from its neighbours in the mean over every sector of the angles. The object's own peaks
// and edges move on, and stand out in a few sectors only.
namespace weft::tomo {
namespace {

constexpr const char* kMeans =
#include "kernels/stripe_means.cl.inc"
    ;
constexpr const char* kOffsets =
#include "kernels/stripe_offsets.cl.inc"
    ;
constexpr const char* kSubtract =
#include "kernels/stripe_subtract.cl.inc"
    ;

enum Step { averaging, finding_offsets, subtracting };

}  // namespace

std::vector<KernelSource> stripe_kernels(const Limits& limits) {
  return {kernel_source("stripe_means", kMeans, limits),
          kernel_source("stripe_offsets", kOffsets, limits, {{"MOST_SECTORS", std::to_string(kMostSectors)}}),
          kernel_source("stripe_subtract", kSubtract, limits)};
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
    kernels.launch(averaging, stream, means.size(), data, order->address(), address_of(means), kept, sectors,
                   pixels, before_log);
    kernels.launch(finding_offsets, stream, pixels, address_of(means), address_of(offsets), sectors, pixels,
                   columns, reach);
    kernels.launch(subtracting, stream, size, data, address_of(offsets), size, pixels, before_log);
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
