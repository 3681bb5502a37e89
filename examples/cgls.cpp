// Reconstructs a volume from its projections by conjugate gradients on the least-squares problem. Each rank
// holds some slices and their sinograms, which never leave its device.

#include <cmath>
#include <numbers>
#include <weftfft/tomo.hpp>

#include "example.hpp"
#include "least_squares.hpp"

namespace {

using weft::Index;

constexpr Index kRowsPerRank = 3;
constexpr Index kWidth = 128;
constexpr int kAngles = 150;
constexpr int kIterations = 15;

// A ball with a soft edge, and a denser one within it.
double specimen(Index z, Index y, Index x) {
  const auto ball = [&](Index middle_y, Index middle_x, double radius) {
    return (1 - std::tanh(std::hypot(z, y - middle_y, x - middle_x) - radius)) / 2;
  };
  return ball(62, 66, 45) + ball(50, 80, 12);
}

double solve(const weft::Device& gpu) {
  const weft::Box box{{example::rank() * kRowsPerRank, 0, 0}, {kRowsPerRank, kWidth, kWidth}};
  weft::tomo::Geometry geometry{.rows = kRowsPerRank, .columns = kWidth, .center = 63.25};
  for (int i = 0; i < kAngles; ++i) geometry.angles.push_back(i * std::numbers::pi / kAngles);
  weft::tomo::Projector projector(gpu, geometry);
  weft::tomo::Algebra algebra(gpu, MPI_COMM_WORLD);

  // The volume starts at 0, so the residual starts as the scan.
  const weft::Array<float> truth = example::sample(gpu, box, specimen);
  weft::Array<float> residual(gpu, kAngles * kRowsPerRank * kWidth);
  projector.project(truth, residual);

  weft::Array<float> volume(gpu, box);
  example::least_squares(gpu, algebra, projector, residual, volume, kIterations);
  algebra.combine(1, volume, -1, truth, volume);
  return algebra.norm(volume) / algebra.norm(truth);
}

}  // namespace

int main() { return example::run("The volume", 0.01, solve); }
