// Reconstructs a scan that is in memory: a rod beside the axis.

#include <cmath>
#include <cstdio>
#include <numbers>
#include <weftfft/reconstruct.hpp>

int main() {
  constexpr int kAngles = 90;
  constexpr int kWidth = 64;
  std::vector<double> angles;
  std::vector<float> counts;
  for (int frame = 0; frame < kAngles; ++frame) {
    angles.push_back(std::numbers::pi * frame / kAngles);
    for (int column = 0; column < kWidth; ++column) {
      const double distance = column - 30.5 - 10 * std::cos(angles.back());
      const double path = 0.05 * 4 * std::sqrt(2 * std::numbers::pi) * std::exp(-distance * distance / 32);
      counts.push_back(static_cast<float>(20'000 * std::exp(-path)));
    }
  }
  const std::vector<float> flat(kWidth, 20'000);

  try {
    const weft::Device gpu;
    const weft::tomo::ScanArrays scan{
        .rows = 1, .columns = kWidth, .projections = counts, .flats = flat, .angles = angles};
    const weft::tomo::Reconstruction result = weft::tomo::reconstruct(gpu, scan, {.keep_zingers = true});
    const double center = std::get<double>(result.parameters.at("center"));

    const double density = result.volume.at(32 * kWidth + 42);
    std::printf("The axis is at column %.2f, and the rod's density is %.4f.\n", center, density);
    return std::abs(center - 30.5) < 0.1 && std::abs(density - 0.05) < 0.001 ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
