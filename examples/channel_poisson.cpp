// Solves the 7-point Poisson equation -laplace(p) = s in a channel. Axes 1 and 2 are periodic, and are
// transformed. Along axis 0, where p is 0 just beyond both ends, each mode has a tridiagonal system.

#include <array>
#include <cmath>
#include <complex>
#include <numbers>

#include "example.hpp"

namespace {

using Complex = std::complex<double>;
using weft::Index;

// Thomas's algorithm, for -p[i - 1] + diagonal * p[i] - p[i + 1] = line[i].
void solve_line(std::span<Complex> line, double diagonal) {
  std::vector<double> pivots(line.size(), diagonal);
  for (std::size_t i = 1; i < line.size(); ++i) {
    pivots[i] -= 1 / pivots[i - 1];
    line[i] += line[i - 1] / pivots[i - 1];
  }
  Complex next = 0;
  for (std::size_t i = line.size(); i-- > 0;) next = line[i] = (line[i] + next) / pivots[i];
}

// This runs on the host so that the example needs no compiler for kernels. Each line is contiguous.
void solve_lines(weft::Array<Complex>& lines, const weft::Box& box, const weft::Shape& shape) {
  std::vector<Complex> values = lines.download();
  for (Index line = 0; line < box.shape[1] * box.shape[2]; ++line) {
    const auto eigenvalue = [&](int axis, Index position) {
      const auto mode = static_cast<double>(box.start[axis] + position);
      return 2 - 2 * std::cos(2 * std::numbers::pi * mode / static_cast<double>(shape[axis]));
    };
    solve_line(std::span(values).subspan(line * shape[0], shape[0]),
               2 + eigenvalue(1, line / box.shape[2]) + eigenvalue(2, line % box.shape[2]));
  }
  lines.upload(values);
}

double solve(const weft::Device& gpu) {
  const weft::Shape shape{33, 24, 40};
  const weft::Shape spectrum_shape{33, 24, 21};
  const weft::Shape ghosts{1, 1, 1};
  int ranks = 0;
  std::array<int, 2> sides{};
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, sides.data());
  const weft::Grid grid{sides[0], sides[1]};
  const int rank = example::rank();

  using enum weft::Kind;
  const weft::Box along_1 = weft::pencil_box(spectrum_shape, grid, rank, 1);
  const weft::Box along_0 = weft::pencil_box(spectrum_shape, grid, rank, 0);
  weft::Plan plan(
      gpu, MPI_COMM_WORLD, {.shape = shape, .kinds = {none, c2c, r2c}, .element = weft::f64},
      {.input_box = weft::pencil_box(shape, grid, rank, 2), .output_box = along_1, .ghosts = ghosts});
  weft::Redistribute transpose(gpu, MPI_COMM_WORLD,
                               {.shape = spectrum_shape,
                                .element = weft::cf64,
                                .source_box = along_1,
                                .target_box = along_0,
                                .target_order = {1, 2, 0}});
  weft::Halo halo(gpu, plan.space(), ghosts, {.periodic = {false, true, true}});

  weft::Array<double> s(gpu, halo.padded_box());
  weft::Array<double> p(gpu, halo.padded_box());
  // Nothing writes to the ghost cells beyond the walls, so they keep these zeros.
  p.upload(std::vector<double>(p.size()));
  weft::Map(gpu, plan.space(), "s = 1 + sin(0.01 * (i0^2 + 7 * i1 + i1 * i2))", {{{"s", {}, ghosts}}})
      .apply({s});

  weft::Array<Complex> spectrum(gpu, along_1);
  weft::Array<Complex> lines(gpu, along_0);
  plan.forward(s, spectrum);
  transpose.run(spectrum, lines);
  solve_lines(lines, along_0, shape);
  transpose.adjoint(lines, spectrum);
  plan.inverse(spectrum, p);

  halo.update(p);
  weft::Reduce residual(
      gpu, plan.space(),
      "r = s - 6*p + p[-1,0,0] + p[1,0,0] + p[0,-1,0] + p[0,1,0] + p[0,0,-1] + p[0,0,1]; sum(r^2); sum(s^2)",
      {{{"s", {}, ghosts}, {"p", {}, ghosts}}});
  const std::vector<double> sums = residual.run({s, p});
  return std::sqrt(sums[0] / sums[1]);
}

}  // namespace

int main() { return example::run("The equation", 1e-12, solve); }
