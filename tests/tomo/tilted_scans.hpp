#pragma once

#include "tests/tomo/scans.hpp"
#include "tomo/checks.hpp"

namespace weft::tomo {

/// x, y and z.
using Place = std::array<double, 3>;

template <class Function>
Values sampled(const Geometry& geometry, Function function) {
  const Index width = slice_width_of(geometry), height = height_of(geometry);
  Values values;
  for (Index i = 0; i < height * width * width; ++i) {
    const Index x = i % width - width / 2, y = width / 2 - i / width % width,
                z = i / width / width - height / 2;
    values.push_back(
        static_cast<float>(function(static_cast<double>(x), static_cast<double>(y), static_cast<double>(z))));
  }
  return values;
}

inline double bell(double distance, double sigma) {
  return std::exp(-0.5 * distance * distance / (sigma * sigma));
}

inline Values gaussian_projections(const Geometry& geometry, const std::vector<Place>& places, double sigma) {
  const Index middle = geometry.rows / 2;
  Values values;
  for (const double angle : geometry.angles) {
    for (Index pixel = 0; pixel < geometry.rows * geometry.columns; ++pixel) {
      const Index row = pixel / geometry.columns - middle, column = pixel % geometry.columns;
      double sum = 0;
      for (const auto& [x, y, z] : places) {
        const double across = axis_column(geometry) + x * std::cos(angle) + y * std::sin(angle);
        const double down = z * std::cos(geometry.tilt) +
                            (y * std::cos(angle) - x * std::sin(angle)) * std::sin(geometry.tilt);
        sum += bell(std::hypot(static_cast<double>(column) - across, static_cast<double>(row) - down), sigma);
      }
      values.push_back(static_cast<float>(std::sqrt(2 * pi) * sigma * sum));
    }
  }
  return values;
}

inline Values projection_of(Projector& projector, const Values& slices) {
  Array<float> sinograms = on_device(Values(projector.sinogram_box().size(), NAN));
  projector.project(on_device(slices), sinograms);
  return sinograms.download();
}

inline Values back_projection_of(Projector& projector, const Values& sinograms) {
  Array<float> slices = on_device(Values(projector.slice_box().size(), NAN));
  projector.back_project(on_device(sinograms), slices);
  return slices.download();
}

inline View on_host(Values& values) { return View::host(values.data(), std::ssize(values)); }

}  // namespace weft::tomo
