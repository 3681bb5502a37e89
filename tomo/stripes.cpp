#include "tomo/stripes.hpp"

#include "tomo/angles.hpp"
#include "tomo/checks.hpp"
#include "tomo/sources.hpp"

// A stripe keeps its columns and its height from one sector of the angles to the next. The sample's own peaks
// and edges move on.
namespace weft::tomo {
namespace {

enum StripeStep { averaging, finding_noise, finding_pairs, finding_offsets, subtracting };

// Of kernels/stripe_offsets.cl.
constexpr Index kWorkImages = 10;

std::vector<float> positions_of(const std::vector<Index>& in_order, std::size_t projections) {
  std::vector<float> positions(projections);
  const Index count = std::ssize(in_order);
  for (Index sector = 0; sector < sector_count(count); ++sector) {
    const Index start = sector_start(sector, count);
    const Index size = sector_start(sector + 1, count) - start;
    for (Index i = 0; i < size; ++i) {
      // Rounding must not carry the last one into the next sector.
      const float share = std::min(0.9999F, static_cast<float>(2 * i + 1) / static_cast<float>(2 * size));
      positions[in_order[start + i]] = static_cast<float>(sector) + share;
    }
  }
  return positions;
}

}  // namespace

std::vector<KernelSource> stripe_kernels(const Limits& limits) {
  return kernel_sources({"stripe_means", "stripe_noise", "stripe_pairs", "stripe_offsets", "stripe_subtract"},
                        limits, {{"MOST_SECTORS", std::to_string(kMostSectors)}}, "stripe_frame");
}

Stripes::Stripes(const Device& device, const Geometry& geometry, Index widest)
    : in_order_(ascending_order(geometry)),
      sectors_(sector_count(std::ssize(in_order_))),
      columns_(geometry.columns),
      pixels_(geometry.rows * columns_),
      widest_(widest),
      positions_(positions_of(in_order_, geometry.angles.size())),
      means_(device, sectors_ * pixels_),
      offsets_(device, sectors_ * pixels_),
      work_(device, kWorkImages * pixels_),
      order_table_(upload_table(device, in_order_)),
      position_table_(upload_table(device, positions_)),
      kernels_(device, stripe_kernels(limits_of(device))) {}

Bytes Stripes::device_bytes(const Geometry& geometry) {
  const Index angles = std::ssize(geometry.angles);
  const Index kept = std::ssize(kept_positions(angles, geometry.left_out));
  return (2 * sector_count(kept) + kWorkImages) * geometry.rows * geometry.columns * Bytes{sizeof(float)} +
         kept * Bytes{sizeof(Index)} + angles * Bytes{sizeof(float)};
}

void Stripes::average(Address sinograms, bool is_transmission, Stream stream) const {
  kernels_.launch(averaging, stream, means_.size(), sinograms, order_table_, means_, std::ssize(in_order_),
                  sectors_, pixels_, Index{is_transmission ? 1 : 0});
}

void Stripes::find(Stream stream) const {
  const Index rows = pixels_ / columns_;
  for (const Index is_partial : {1, 0}) {
    kernels_.launch(finding_noise, stream, rows * kernels_.threads(finding_noise), means_, offsets_, work_,
                    sectors_, pixels_, columns_, is_partial);
    for (const Index is_scored : {0, 1}) {
      kernels_.launch(finding_pairs, stream, pixels_, means_, offsets_, work_, sectors_, pixels_, columns_,
                      widest_, is_partial, is_scored);
    }
  }
  kernels_.launch(finding_offsets, stream, rows * kernels_.threads(finding_offsets), means_, offsets_, work_,
                  sectors_, pixels_, columns_, widest_);
}

void Stripes::subtract(Address images, Interval projections, bool is_transmission, Stream stream) const {
  const Index size = projections.count * pixels_;
  kernels_.launch(subtracting, stream, size, images, offsets_, position_table_, projections.first, size,
                  sectors_, pixels_, Index{is_transmission ? 1 : 0});
}

struct StripeFilter::State {
  State(const Device& device, const Geometry& geometry, Index widest)
      : size(std::ssize(geometry.angles) * geometry.rows * geometry.columns),
        stripes(device, geometry, widest) {}

  void apply(const View& stack, bool is_transmission, Stream stream) const {
    const KernelSet& kernels = stripes.kernels();
    const Address data = checked_array(kernels.device(), stack,
                                       is_transmission ? "transmission" : "sinograms", Access::write, size)
                             .address;
    kernels.begin(stream);
    stripes.average(data, is_transmission, stream);
    stripes.find(stream);
    stripes.subtract(data, {0, stripes.projections()}, is_transmission, stream);
    kernels.end(stream);
  }

  Index size;
  Stripes stripes;
};

Bytes StripeFilter::device_bytes(const Device& /*device*/, const Geometry& geometry) {
  check(geometry);
  return Stripes::device_bytes(geometry);
}

StripeFilter::StripeFilter(const Device& device, const Geometry& geometry, Index widest,
                           std::optional<Bytes> budget) {
  if (widest < 1 || widest > kWidestStripe)
    fail<UsageError>("The widest stripe is given as {} columns; it must be 1 to {}.", widest, kWidestStripe);
  check_budget(device, "stripe filter", device_bytes(device, geometry), budget);
  state_ = std::make_shared<State>(device, geometry, widest);
}

void StripeFilter::apply(View sinograms, Stream stream) { state_of(state_).apply(sinograms, false, stream); }

void StripeFilter::apply_to_transmission(View transmission, Stream stream) {
  state_of(state_).apply(transmission, true, stream);
}

}  // namespace weft::tomo
