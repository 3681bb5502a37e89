// Follows the Taylor-Green vortex at a Reynolds number of 1600, and writes its energy and dissipation to
// dissipation.tsv. The solver is in vortex.hpp.
//
//   mpirun -n 4 example-taylor-green [SIDE [END_TIME]]

#include <cmath>
#include <cstdlib>
#include <fstream>

#include "example.hpp"
#include "vortex.hpp"

namespace {

constexpr double kNu = example::Vortex::kViscosity;

// The series of Taylor and Green (1937), which holds at early times.
double early_dissipation(double t) {
  return 0.75 * kNu * (1 + t * (-6 * kNu + t * (5.0 / 48 + t * (-5 * kNu / 3 + t * 50 / 6336))));
}

double solve(const weft::Device& gpu, weft::Index side, double end_time) {
  example::Vortex vortex(gpu, MPI_COMM_WORLD, side);
  weft::Reduce measure(gpu, vortex.plan.spectrum(),
                       "e = abs(u0)^2 + abs(u1)^2 + abs(u2)^2; sum(e/2); sum(k^2*e)", {{"u0", "u1", "u2"}});
  const double dt = 0.5 / std::ceil(static_cast<double>(side) / 6);
  std::ofstream curve;
  if (example::rank() == 0) {
    curve.exceptions(std::ios::failbit | std::ios::badbit);
    curve.open("dissipation.tsv");
    curve << "time\tenergy\tdissipation\n";
  }

  // The energy that is left and the energy that has been dissipated must add up to the 1/8 at the start.
  double error = 0;
  double lost = 0;
  double last_dissipation = 0;
  for (int step = 0; step == 0 || (step - 0.5) * dt < end_time; ++step) {
    if (step > 0) vortex.step(dt);
    const std::vector<double> totals = measure.run(vortex.u);
    const double time = step * dt, energy = totals[0], dissipation = kNu * totals[1];
    if (curve.is_open()) curve << time << '\t' << energy << '\t' << dissipation << std::endl;
    if (step > 0) lost += dt * (last_dissipation + dissipation) / 2;
    last_dissipation = dissipation;
    if (!std::isfinite(energy)) return energy;
    error = std::max(error, std::abs(8 * (energy + lost) - 1));
    if (time <= 0.5) error = std::max(error, std::abs(dissipation / early_dissipation(time) - 1));
  }
  return error;
}

}  // namespace

int main(int argc, char** argv) {
  const weft::Index side = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 24;
  const double end_time = argc > 2 ? std::strtod(argv[2], nullptr) : 1;
  return example::run("The flow", 1e-3, [&](const weft::Device& gpu) { return solve(gpu, side, end_time); });
}
