#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>
#include <weftfft/reconstruct.hpp>

#include "tests/support/dice.hpp"
#include "tomo/host_images.hpp"

namespace weft::tomo {

/// A rod with grains and pores, whose projections are known exactly, in a detector that counts photons.
struct GrainRod {
  static constexpr Index kWidth = 96;
  static constexpr double kRadius = 38;
  static constexpr double kBeam = 20'000;
  static constexpr double kDark = 100;

  struct Grain {
    double density, x, y, z, radius;
  };

  explicit GrainRod(Index projections = 150, Index height = 8) : rows(height) {
    for (Index i = 0; i < projections; ++i)
      angles.push_back(std::numbers::pi * static_cast<double>(i) / static_cast<double>(projections));
    Dice dice(5);
    const auto from = [&](double least, double most) {
      return least + (most - least) * static_cast<double>(dice.between(0, 1000)) / 1000;
    };
    for (Index trial = 0; trial < 30 + 4 * rows; ++trial) {
      const Grain grain{kDensity * std::array{-1, 1, 2}.at(trial % 3), from(-35, 35), from(-35, 35),
                        from(-2, static_cast<double>(rows + 1)), from(2.5, 7)};
      const auto is_apart = [&](const Grain& other) {
        return std::hypot(grain.x - other.x, grain.y - other.y, grain.z - other.z) >
               grain.radius + other.radius;
      };
      if (std::hypot(grain.x - kX, grain.y - kY) + grain.radius < kRadius &&
          std::ranges::all_of(grains, is_apart))
        grains.push_back(grain);
    }
  }

  /// Exposes all projections, and 4 flats at each of the times. Times count projections. The result points
  /// into this.
  ScanArrays expose(const std::vector<Index>& flat_times = {0}) {
    std::mt19937 generator(seed);
    std::normal_distribution<double> noise;
    const auto expose_frame = [&](std::vector<std::uint16_t>& stack, Index time, bool has_sample) {
      for (Index pixel = 0; pixel < rows * kWidth; ++pixel) {
        const double light = photons * beam(time, pixel % kWidth) *
                             (has_sample ? transmission(time, pixel / kWidth, pixel % kWidth) : 1);
        stack.push_back(
            static_cast<std::uint16_t>(std::lrint(kDark + light + std::sqrt(light) * noise(generator))));
      }
    };
    counts_.clear();
    flats_.clear();
    for (Index i = 0; i < std::ssize(angles); ++i) expose_frame(counts_, i, true);
    for (std::size_t i = 0; i < 4 * flat_times.size(); ++i) expose_frame(flats_, flat_times[i / 4], false);
    darks_.assign(rows * kWidth, kDark);
    return {rows, kWidth, counts_, flats_, darks_, angles};
  }

  /// The relative L2 error of a slice, after both sides are smoothed by one pixel.
  [[nodiscard]] double error(std::span<const float> slice, Index row) const {
    std::vector<Row> found(kWidth, Row(kWidth));
    std::vector<Row> truth = found;
    for (Index i = 0; i < kWidth * kWidth; ++i) {
      found[i / kWidth][i % kWidth] = slice[i];
      const Index y = kAxis - i / kWidth;
      for (const auto& [first, second] : kSamples) {
        for (const auto& sample : kSamples) {
          truth[i / kWidth][i % kWidth] +=
              density(static_cast<double>(i % kWidth - kAxis) + first, static_cast<double>(y) + second,
                      static_cast<double>(row) + sample[0]) /
              16;
        }
      }
    }
    found = smoothed(found);
    truth = smoothed(truth);
    double errors = 0;
    double squares = 0;
    for (Index i = 0; i < kWidth * kWidth; ++i) {
      if (std::hypot(i / kWidth - kAxis, i % kWidth - kAxis) > kAxis - 4) continue;
      errors += std::pow(found[i / kWidth][i % kWidth] - truth[i / kWidth][i % kWidth], 2);
      squares += std::pow(truth[i / kWidth][i % kWidth], 2);
    }
    return std::sqrt(errors / squares);
  }

  Index rows;
  std::vector<double> angles;
  std::vector<Grain> grains;
  double center = 49.3;
  /// In radians.
  double lean = 0;
  std::vector<std::array<double, 2>> shifts;
  double photons = kBeam;
  unsigned seed = 1;
  /// Factors on the beam, in flats too, and on the projections alone.
  std::function<double(Index time, Index column)> beam = [](Index /*time*/, Index /*column*/) { return 1; };
  std::function<double(Index projection, Index column)> stripes = beam;

 private:
  static constexpr Index kAxis = kWidth / 2;
  static constexpr double kDensity = 0.5 / kRadius;
  /// Within a pixel.
  static constexpr std::array<std::array<double, 2>, 4> kSamples{
      {{-0.375, 0.125}, {-0.125, -0.375}, {0.125, 0.375}, {0.375, -0.125}}};
  static constexpr double kX = 3;
  static constexpr double kY = -2;

  static std::vector<Row> smoothed(std::vector<Row> image) {
    for (int pass = 0; pass < 2; ++pass) {
      for (Row& row : image) row = blurred(row, 1);
      for (Index i = 0; i < kWidth; ++i) {
        for (Index j = 0; j < i; ++j) std::swap(image[i][j], image[j][i]);
      }
    }
    return image;
  }

  [[nodiscard]] double density(double x, double y, double z) const {
    double sum = std::hypot(x - kX, y - kY) < kRadius ? kDensity : 0;
    for (const Grain& grain : grains)
      sum += std::hypot(x - grain.x, y - grain.y, z - grain.z) < grain.radius ? grain.density : 0;
    return sum;
  }

  [[nodiscard]] double transmission(Index projection, Index row, Index column) const {
    const auto [right, down] = shifts.empty() ? std::array<double, 2>() : shifts[projection];
    const double middle_column = static_cast<double>(kWidth - 1) / 2;
    const double middle_row = static_cast<double>(rows - 1) / 2;
    const double cosine = std::cos(angles[projection]);
    const double sine = std::sin(angles[projection]);
    const auto chord = [](double square) { return square > 0 ? 2 * std::sqrt(square) : 0; };
    double sum = 0;
    for (const auto& [across_pixel, down_pixel] : kSamples) {
      const double u = static_cast<double>(column) + across_pixel - right - middle_column;
      const double v = static_cast<double>(row) + down_pixel - down - middle_row;
      const double s = middle_column + u * std::cos(lean) - v * std::sin(lean) - center;
      const double z = middle_row + v * std::cos(lean) + u * std::sin(lean);
      sum += kDensity * chord(kRadius * kRadius - std::pow(s - kX * cosine - kY * sine, 2));
      for (const Grain& grain : grains) {
        const double across = s - grain.x * cosine - grain.y * sine;
        sum += grain.density *
               chord(grain.radius * grain.radius - across * across - (z - grain.z) * (z - grain.z));
      }
    }
    return std::exp(-sum / kSamples.size()) * stripes(projection, column);
  }

  std::vector<std::uint16_t> counts_;
  std::vector<std::uint16_t> flats_;
  std::vector<std::uint16_t> darks_;
};

}  // namespace weft::tomo
