#include <fmt/format.h>

#include <cstdint>
#include <weftfft/tomo.hpp>

#include "core/arithmetic.hpp"
#include "device/device_state.hpp"
#include "tomo/checks.hpp"
#include "tomo/detector.hpp"
#include "tomo/sources.hpp"

namespace weft::tomo {
namespace {

enum CorrectionStep { marking, normalizing, taking_log };

// The images of which a thread takes one pixel each, so that it reads the flat and the dark once.
constexpr Index kImages = 16;

// The kernels count rows and columns in 32 bits.
constexpr Index kLongestSide = Index{1} << 30;

// A row's counters, in the order of RepairCounts.
using Counters = std::array<std::uint32_t, 4>;

Macros detector_macros() {
  std::string is_full_scale = "(false";
  for (const float count : kFullScales) is_full_scale += fmt::format(" || value == {:.1f}f", count);
  return {{"REACH", std::to_string(kWidestGap)},
          {"IMAGES", std::to_string(kImages)},
          {"IS_FULL_SCALE(value)", is_full_scale + ')'}};
}

}  // namespace

std::vector<KernelSource> correction_kernels(const Limits& limits) {
  return kernel_sources({"mark_pixels", "normalize", "minus_log"}, limits, detector_macros());
}

std::vector<KernelSource> leveling_kernels(const Limits& limits) {
  return kernel_sources({"level_counts"}, limits, detector_macros());
}

struct Correction::State {
  State(const Device& device, const Repairs& wanted)
      : repairs(wanted), kernels(device, correction_kernels(limits_of(device))) {}

  void prepare_for(const Shape& shape, Stream stream) {
    if (shape == image) return;
    const Device& device = kernels.device();
    // The last call may still be using the buffers.
    driver_of(device).finish(stream);
    image.clear();
    ranges.reset();
    counters.reset();
    check_budget(device, "correction", device_bytes(shape[0], shape[1]), {});
    ranges = driver_of(device).allocate(product(shape) * Bytes{sizeof(float)});
    counters = driver_of(device).allocate(shape[0] * Bytes{sizeof(Counters)});
    clear_counters(shape[0], stream);
    image = shape;
  }

  void clear_counters(Index rows, Stream stream) const {
    Driver& driver = driver_of(kernels.device());
    const std::vector<Counters> zeros(rows);
    driver.upload(stream, counters->address(), zeros.data(), rows * Bytes{sizeof(Counters)});
    driver.finish(stream);
  }

  Repairs repairs;
  /// Rows x columns, once there has been a call.
  Shape image;
  std::unique_ptr<Buffer> ranges;
  std::unique_ptr<Buffer> counters;
  KernelSet kernels;
};

Correction::Correction(const Device& device, const Repairs& repairs)
    : state_(std::make_shared<State>(device, repairs)) {}

Bytes Correction::device_bytes(Index rows, Index columns) {
  return rows * (columns * Bytes{sizeof(float)} + Bytes{sizeof(Counters)});
}

void Correction::normalize(View counts, View flat, View dark, Index columns, View transmission,
                           Stream stream) {
  State& state = state_of(state_);
  const KernelSet& kernels = state.kernels;
  const Index size = counts.size();
  const Index pixels = flat.size();
  if (columns < 1 || pixels < 1 || pixels % columns != 0)
    fail<UsageError>("A flat of {} pixels is no whole number of rows of {}.", pixels, columns);
  const Index rows = pixels / columns;
  if (std::max(rows, columns) > kLongestSide)
    fail<UsageError>("The images are {}x{}, and a side may have {} pixels.", rows, columns, kLongestSide);
  if (dark.size() != pixels)
    fail<UsageError>("The flat has {} pixels, and the dark {}.", pixels, dark.size());
  if (size % pixels != 0)
    fail<UsageError>("{} counts are no whole number of images of {} pixels.", size, pixels);

  const Device& device = kernels.device();
  const CheckedArray result = checked_array(device, transmission, "transmission", Access::write, size);
  const auto source = [&](const View& view, std::string_view name) {
    const CheckedArray array = checked_array(device, view, name, Access::read, view.size());
    check_apart(array, result);
    return array.address;
  };
  const std::array from{source(counts, "counts"), source(flat, "flat"), source(dark, "dark")};
  const Index bad_pixels = state.repairs.bad_pixels ? 1 : 0;
  const Index zingers = state.repairs.zingers ? 1 : 0;
  const Index images = size / pixels;
  kernels.begin(stream);
  state.prepare_for({rows, columns}, stream);
  kernels.launch(marking, stream, pixels, from[1], from[2], state.ranges, rows, columns, bad_pixels, zingers);
  kernels.launch(normalizing, stream, ceil_div(images, kImages) * pixels, from[0], from[2], state.ranges,
                 result.address, state.counters, images, rows, columns, bad_pixels, zingers);
  kernels.end(stream);
}

std::vector<RepairCounts> Correction::take_repair_counts(Stream stream) {
  const State& state = state_of(state_);
  state.kernels.begin(stream);
  if (state.image.empty()) return {};
  const Index rows = state.image[0];
  std::vector<Counters> counters(rows);
  Driver& driver = driver_of(state.kernels.device());
  driver.download(stream, counters.data(), state.counters->address(), rows * Bytes{sizeof(Counters)});
  driver.finish(stream);
  state.clear_counters(rows, stream);
  std::vector<RepairCounts> counts;
  for (const Counters& row : counters) counts.push_back({row[0], row[1], row[2], row[3]});
  return counts;
}

void Correction::minus_log(View transmission, Stream stream) {
  const KernelSet& kernels = state_of(state_).kernels;
  const Index size = transmission.size();
  const CheckedArray values =
      checked_array(kernels.device(), transmission, "transmission", Access::write, size);
  kernels.begin(stream);
  kernels.launch(taking_log, stream, size, values.address, size);
  kernels.end(stream);
}

}  // namespace weft::tomo
