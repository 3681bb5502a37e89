// Times a Filter on a cube, whole and padded from half its side, against a forward transform, a multiplying
// kernel and an inverse transform. Those come from LocalPlan, and under CUDA from cuFFT too.
//
//   weftfft-filter-speed [SIDE [cuda|opencl]]
#include <fmt/format.h>

#include <weftfft/filter.hpp>
#include <weftfft/local_plan.hpp>

#include "bench/cufft.hpp"
#include "bench/measuring.hpp"
#include "cli/program.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "device/kernel_set.hpp"

namespace weft {
namespace {

constexpr float kAlpha = 10;
// The rivals' kernels count in 32 bits.
constexpr Index kLargestSide = 1536;

constexpr std::string_view kLowPassText =
#include "low_pass.cl.inc"
    ;
constexpr std::string_view kCopyCornerText =
#include "copy_corner.cl.inc"
    ;

using Trip = std::function<void(const View& source, const View& target)>;

/// The steps of a filter that is not fused, around a rival's transforms.
class Unfused {
 public:
  Unfused(const Device& device, Index data_side, Index side)
      : data_side_(data_side),
        side_(side),
        padded_(device, side * side * side),
        spectrum_(device, side * side * (side / 2 + 1)),
        uncropped_(device, padded_.size()),
        kernels_(device, {kernel_source("low_pass", kLowPassText, block_threads(limits_of(device)),
                                        {{"N", fmt::format("{}U", side)}}),
                          kernel_source("copy_corner", kCopyCornerText, block_threads(limits_of(device)),
                                        {{"SIDE", fmt::format("{}U", data_side)}})}) {
    // The margins are cleared once, since no step writes to them.
    padded_.upload(std::vector<float>(padded_.size()));
  }

  void pad(const View& data) { copy_corner(data, data_side_, padded_, side_); }
  void crop(const View& data) { copy_corner(uncropped_, side_, data, data_side_); }

  void filter(const Trip& forward, const Trip& inverse) {
    forward(padded_, spectrum_);
    kernels_.launch(0, {}, spectrum_.size(), address_of(spectrum_), kAlpha);
    inverse(spectrum_, uncropped_);
  }

 private:
  void copy_corner(const View& source, Index source_side, const View& target, Index target_side) const {
    kernels_.launch(1, {}, data_side_ * data_side_ * data_side_, address_of(source), source_side,
                    address_of(target), target_side);
  }

  Index data_side_;
  Index side_;
  Array<float> padded_;
  Array<std::complex<float>> spectrum_;
  Array<float> uncropped_;
  KernelSet kernels_;
};

void compare(const Device& device, Index data_side, Index side) {
  const Transform transform = checked({{side, side, side}, {Kind::r2c}, f32, Norm::none});
  Filter filter(device, {.shape = {data_side, data_side, data_side},
                         .kinds = transform.kinds,
                         .multiplier = Formula{"1 / (1 + alpha * f^2)", {{"alpha", kAlpha}}},
                         .padded_shape = transform.shape,
                         .data_start = {0, 0, 0}});
  Array<float> input(device, filter.box());
  Array<float> ours(device, filter.box());
  fill_with_noise<float>(device, input);
  const double fused_ms = milliseconds(device, [&] { filter.apply(input, ours); });

  std::string text = fmt::format("{} in {} on {}: Filter {:.3f} ms\n", format_shape(filter.box().shape),
                                 describe(transform), device.info().name, fused_ms);
  const auto against = [&](std::string_view rival, const Trip& forward, const Trip& inverse) {
    Unfused unfused(device, data_side, side);
    Array<float> theirs(device, filter.box());
    const double with_copies_ms = milliseconds(device, [&] {
      unfused.pad(input);
      unfused.filter(forward, inverse);
      unfused.crop(theirs);
    });
    const double difference = checked_difference<float>(ours, theirs);
    const double ms = milliseconds(device, [&] { unfused.filter(forward, inverse); });
    text += fmt::format("  {}: {:.3f} ms, {:.2f} times as long", rival, ms, ms / fused_ms);
    if (data_side < side)
      text += fmt::format("; with padding and cropping {:.3f} ms, {:.2f} times", with_copies_ms,
                          with_copies_ms / fused_ms);
    text += fmt::format("; L2 difference {:.1e}\n", difference);
  };

  LocalPlan plan(device, transform);
  against(
      "LocalPlan", [&](const View& from, const View& to) { plan.forward(from, to); },
      [&](const View& from, const View& to) { plan.inverse(from, to); });
  if (device.info().backend == Backend::cuda) {
    driver_of(device).while_current([&] {
      const Cufft forward(device, transform, Direction::forward);
      const Cufft inverse(device, transform, Direction::inverse);
      against("cuFFT", std::bind_front(&Cufft::run, &forward), std::bind_front(&Cufft::run, &inverse));
    });
  }
  fmt::print("{}", text);
}

void run(const cli::Words& words) {
  const Shape side = parse_shape(words.empty() ? "512" : words[0]);
  if (words.size() > 2 || side.size() != 1 || side[0] < 2 || side[0] > kLargestSide)
    fail<UsageError>("Usage: weftfft-filter-speed [SIDE [cuda|opencl]], with a side from 2 to {}.",
                     kLargestSide);
  const Device device(words.size() > 1 ? std::optional(parse_name<Backend>(words[1])) : std::nullopt);
  compare(device, side[0], side[0]);
  compare(device, side[0] / 2, side[0]);
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) { return weft::cli::run_without_mpi(argc, argv, weft::run); }
