// Least squares for laminography, by conjugate gradients. The axis is tilted, so every slice bears on every
// row, and the projector exchanges its data between the ranks. A tilted turn misses a cone of frequencies
// about the axis, so the answer is checked by its projections from angles that the solver has not seen.

#include <numbers>

#include "example.hpp"
#include "least_squares.hpp"

namespace {

using std::numbers::pi;

constexpr int kAngles = 100;
constexpr int kIterations = 25;

// A flat sample: a round track in one layer, and two pads in another.
constexpr std::string_view kSpecimen =
    "z = i0 - 8; y = i1 - 24; x = i2 - 24;"
    "pads = exp(-((x - 5)^2 + (y + 4)^2) / 12) + exp(-((x + 9)^2 + (y - 8)^2) / 6);"
    "v = exp(-(sqrt((x - 2)^2 + y^2) - 13)^2 / 5 - (z + 2)^2 / 4) + pads * exp(-(z - 2)^2 / 4)";

weft::tomo::Projector projector_from(const weft::Device& gpu, double first_angle) {
  weft::tomo::Geometry geometry{.rows = 36, .columns = 48, .tilt = 30 * pi / 180, .height = 16};
  for (int i = 0; i < kAngles; ++i) geometry.angles.push_back(first_angle + 2 * pi * i / kAngles);
  return {gpu, MPI_COMM_WORLD, geometry};
}

double solve(const weft::Device& gpu) {
  weft::tomo::Projector projector = projector_from(gpu, 0);
  weft::tomo::Algebra algebra(gpu, MPI_COMM_WORLD);
  weft::Array<float> truth(gpu, projector.slice_box());
  weft::Map(gpu, weft::space_over(MPI_COMM_WORLD, {16, 48, 48}, weft::f32, projector.slice_box()), kSpecimen,
            {{"v"}})
      .apply({truth});

  weft::Array<float> scan(gpu, projector.sinogram_box());
  weft::Array<float> volume(gpu, projector.slice_box());
  projector.project(truth, scan);
  example::least_squares(gpu, algebra, projector, scan, volume, kIterations);

  weft::tomo::Projector between = projector_from(gpu, pi / kAngles);
  between.project(truth, scan);
  const double size = algebra.norm(scan);
  algebra.combine(1, volume, -1, truth, volume);
  between.project(volume, scan);
  return algebra.norm(scan) / size;
}

}  // namespace

int main() { return example::run("The view from new angles", 0.01, solve); }
