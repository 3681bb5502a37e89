// A volume from noisy views in arbitrary orientations, as in electron microscopy. The spectrum of a view is a
// plane through the spectrum of the volume, so a non-uniform transform leads from the volume to the views'
// spectra. Two halves of the views are solved apart, and their Fourier shell correlation shows the
// resolution.

#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include "example.hpp"
#include "least_squares.hpp"

namespace {

using std::numbers::pi;
using weft::Index;
using Vector = std::array<double, 3>;
using Complexes = weft::Array<std::complex<float>>;

constexpr Index kSide = 24;
// Of a view's spectrum. The corners of a wider square would lie beyond the volume's.
constexpr Index kModes = 17;
constexpr int kViews = 120;
constexpr int kIterations = 12;
constexpr double kNoise = 0.1;
// The particle is Gaussians of this width, about these places.
constexpr double kSigma = 1.6;
constexpr auto kAtoms = std::to_array<Vector>({{0, 0, 0}, {4, 1, -2}, {-3, 4, 1}, {1, -5, 3}, {-2, -2, -5}});

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double bell(double square) { return std::exp(-square / (2 * kSigma * kSigma)); }
// Index 0 is the origin, in a view and in its spectrum.
double signed_index(Index i, Index count) { return static_cast<double>(2 * i < count ? i : i - count); }

struct Views {
  std::vector<float> images;
  /// For each value of their spectra.
  std::array<std::vector<float>, 3> coordinates;

  void add(std::mt19937 random) {
    std::normal_distribution<double> normal;
    // The first two rows of the rotation that a random quaternion stands for.
    const double w = normal(random), x = normal(random), y = normal(random), z = normal(random);
    const double s = 2 / (w * w + x * x + y * y + z * z);
    const Vector down{1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)};
    const Vector right{s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)};
    for (Index i = 0; i < kSide * kSide; ++i) {
      double sum = 0;
      for (const Vector& atom : kAtoms)
        sum += bell(std::pow(signed_index(i / kSide, kSide) - dot(atom, down), 2) +
                    std::pow(signed_index(i % kSide, kSide) - dot(atom, right), 2));
      images.push_back(static_cast<float>(std::sqrt(2 * pi) * kSigma * sum + kNoise * normal(random)));
    }
    for (Index i = 0; i < kModes * kModes; ++i) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const double cycles = signed_index(i / kModes, kModes) * down.at(axis) +
                              signed_index(i % kModes, kModes) * right.at(axis);
        coordinates.at(axis).push_back(static_cast<float>(2 * pi * cycles / kSide));
      }
    }
  }
};

// Each rank brings some of that half's views, or none.
Complexes solve_half(const weft::Device& gpu, weft::Nufft& nufft, weft::tomo::Algebra& algebra, int half) {
  Views views;
  for (int view = example::rank(); view < kViews; view += example::ranks())
    views.add(std::mt19937(2 * view + half));
  std::vector<weft::Array<float>> where;
  for (const std::vector<float>& values : views.coordinates)
    where.emplace_back(gpu, std::ssize(values)).upload(values);
  nufft.set_points({where[0], where[1], where[2]});

  Complexes spectra(gpu, where[0].size());
  if (const Index count = spectra.size() / (kModes * kModes); count > 0) {
    Complexes images(gpu, std::ssize(views.images));
    images.upload(std::vector<std::complex<float>>(views.images.begin(), views.images.end()));
    using enum weft::Kind;
    weft::LocalPlan(
        gpu, {.shape = {count, kSide, kSide}, .kinds = {none, c2c, c2c}, .modes = {count, kModes, kModes}})
        .forward(images, spectra);
  }
  Complexes volume(gpu, nufft.mode_box());
  example::least_squares(
      gpu, algebra, [&](weft::View from, weft::View to) { nufft.type2(from, to); },
      [&](weft::View from, weft::View to) { nufft.type1(from, to); }, spectra, volume, kIterations);
  return volume;
}

void print_correlation(const weft::Device& gpu, const weft::Box& box, const Complexes& first,
                       const Complexes& second) {
  constexpr Index kShells = kModes / 2 + 1;
  weft::Plan plan(gpu, MPI_COMM_WORLD, {{kSide, kSide, kSide}}, {.input_box = box});
  Complexes a(gpu, plan.output_box());
  Complexes b(gpu, plan.output_box());
  plan.forward_fields({first, second}, {a, b});
  const std::vector<double> sums =
      weft::Reduce(gpu, plan.spectrum(), "sum(re(a * conj(b))); sum(abs(a)^2); sum(abs(b)^2)",
                   {.arrays = {"a", "b"}, .shells = kShells})
          .run({a, b});
  for (Index shell = 0; shell < kShells && example::rank() == 0; ++shell)
    std::cout << "shell " << shell << ": correlation "
              << sums[shell] / std::sqrt(sums[kShells + shell] * sums[2 * kShells + shell]) << '\n';
}

double solve(const weft::Device& gpu) {
  weft::Nufft nufft(gpu, MPI_COMM_WORLD, {.modes = {kSide, kSide, kSide}, .tolerance = 1e-3});
  weft::tomo::Algebra algebra(gpu, MPI_COMM_WORLD);
  Complexes first = solve_half(gpu, nufft, algebra, 0);
  const Complexes second = solve_half(gpu, nufft, algebra, 1);
  print_correlation(gpu, nufft.mode_box(), first, second);

  const weft::Array<float> truth = example::sample(gpu, nufft.mode_box(), [](Index z, Index y, Index x) {
    constexpr double kMiddle = kSide / 2.0;
    double sum = 0;
    for (const auto& [a, b, c] : kAtoms) {
      const Vector way{static_cast<double>(z) - kMiddle - a, static_cast<double>(y) - kMiddle - b,
                       static_cast<double>(x) - kMiddle - c};
      sum += bell(dot(way, way));
    }
    return sum;
  });
  weft::Map(gpu, weft::Space(weft::cf32), "a = (a + b) / 2 - truth", {{"a", "b", {"truth", weft::f32}}})
      .apply({first, second, truth});
  return algebra.norm(first) / algebra.norm(truth);
}

}  // namespace

int main() { return example::run("The mean of the halves", 0.06, solve); }
