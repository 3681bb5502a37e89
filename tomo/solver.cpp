#include "tomo/solver.hpp"

#include <cmath>
#include <numbers>
#include <weftfft/filter.hpp>
#include <weftfft/halo.hpp>
#include <weftfft/map.hpp>

#include "core/box.hpp"
#include "device/driver.hpp"
#include "tomo/checks.hpp"
#include "tomo/filter_bytes.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

const Shape kGhosts{1, 1, 1};
constexpr int kDenoisingSteps = 6;
constexpr int kPowerSteps = 8;

// What both methods share.
class Problem {
 public:
  Problem(const Communicator& ranks, const Device& on, Projector& operation, const View& measured)
      : comm(ranks),
        device(on),
        projector(operation),
        scan(measured),
        algebra(comm.handle() == MPI_COMM_NULL ? Algebra(device) : Algebra(device, comm.handle())),
        rest(array_of(scan.size())),
        scan_norm_(algebra.norm(scan)) {}

  /// Collective. It holds zeros.
  Array<float> array_of(Index size) {
    Array<float> array = together(comm, [&] { return Array<float>(device, size); });
    clear(array);
    return array;
  }
  void clear(const View& array) { algebra.combine(0, array, 0, array, array); }

  /// Makes `rest` the scan less the volume's projections.
  void explain_by(const View& volume) {
    projector.project(volume, rest);
    algebra.combine(1, scan, -1, rest, rest);
  }
  double residual() { return scan_norm_ > 0 ? algebra.norm(rest) / scan_norm_ : 0; }

  const Communicator& comm;
  const Device& device;
  Projector& projector;
  View scan;
  Algebra algebra;
  Array<float> rest;

 private:
  double scan_norm_;
};

// With positivity, the values that rest at 0 and would fall are left out of each direction.
void least_squares(Problem& problem, const Iteration& iteration, const View& volume,
                   const ResidualReport& report) {
  Algebra& algebra = problem.algebra;
  Array<float> gradient = problem.array_of(volume.size());
  Array<float> direction = problem.array_of(volume.size());
  Array<float> change = problem.array_of(problem.scan.size());
  std::optional<Map> keep_free;
  std::optional<Map> clamp;
  together(problem.comm, [&] {
    if (!iteration.is_positive) return;
    keep_free.emplace(problem.device, Space(f32), "d = if(x > 0, d, max(d, 0))", MapOptions{{"x", "d"}});
    clamp.emplace(problem.device, Space(f32), "x = max(x, 0)", MapOptions{{"x"}});
  });
  algebra.combine(1, problem.scan, 0, problem.rest, problem.rest);
  double last_square = 0;
  for (Index done = 1; done <= iteration.count; ++done) {
    problem.projector.back_project(problem.rest, gradient);
    if (keep_free) keep_free->apply({volume, gradient});
    const double square = algebra.dot(gradient, gradient);
    algebra.combine(1, gradient, last_square > 0 ? square / last_square : 0, direction, direction);
    if (keep_free) keep_free->apply({volume, direction});
    last_square = square;

    problem.projector.project(direction, change);
    const double energy = algebra.dot(change, change);
    const double step = energy > 0 ? algebra.dot(problem.rest, change) / energy : 0;
    algebra.combine(1, volume, step, direction, volume);
    if (clamp) clamp->apply({volume});
    clamp ? problem.explain_by(volume) : algebra.combine(1, problem.rest, -step, change, problem.rest);
    report(done, problem.residual());
  }
}

// About the inverse of projecting a back-projection: a ramp, as far as the angles are dense enough to
// overlap.
Filtering weighting(const Box& sinograms, Index angles) {
  const auto columns = static_cast<double>(sinograms.shape[2]);
  return {.shape = {std::max<Index>(1, sinograms.shape[0] * sinograms.shape[1]), sinograms.shape[2]},
          .kinds = {Kind::none, Kind::dct2},
          .multiplier = Formula{"min(slope * max(f, lowest), level)",
                                {{"slope", std::numbers::pi / static_cast<double>(angles)},
                                 {"lowest", 0.5 / columns},
                                 {"level", 1 / columns}}}};
}

// Takes a volume to the nearest one with less total variation, by Chambolle's projected gradient steps on the
// dual field (p, q, r). That field stays from one call to the next, so a few steps are enough.
class Denoiser {
 public:
  Denoiser(Problem& problem, const Space& space, double weight, bool is_positive)
      : halo_(problem.device, space, kGhosts, {.arrays_allocated = true}),
        u_(problem.array_of(halo_.padded_box().size())),
        p_(problem.array_of(u_.size())),
        q_(problem.array_of(u_.size())),
        r_(problem.array_of(u_.size())),
        // The ghost cells beyond the volume stay 0, and so does the field at the last index of its axis.
        primal_(problem.device, space, "u = max(v + p - p[-1,0,0] + q - q[0,-1,0] + r - r[0,0,-1], least)",
                {{padded("u"), "v", padded("p"), padded("q"), padded("r")},
                 {{"least", is_positive ? 0 : -1e30}}}),
        dual_(
            problem.device, space,
            "a = p + if(i0 < last0, u[1,0,0] - u, 0) / 7; b = q + if(i1 < last1, u[0,1,0] - u, 0) / 7;"
            "c = r + if(i2 < last2, u[0,0,1] - u, 0) / 7; part = 1 / max(1, sqrt(a^2 + b^2 + c^2) / weight);"
            "p = part * a; q = part * b; r = part * c",
            {{padded("u"), padded("p"), padded("q"), padded("r")},
             {{"weight", weight},
              {"last0", static_cast<double>(space.shape()[0] - 1)},
              {"last1", static_cast<double>(space.shape()[1] - 1)},
              {"last2", static_cast<double>(space.shape()[2] - 1)}}}) {}

  static NamedArray padded(std::string name) { return {std::move(name), f32, kGhosts}; }

  /// The result is padded. The ranks cut only the slices' rows, so of the field only q crosses between them.
  View apply(const View& volume) {
    for (int step = 0; step < kDenoisingSteps; ++step) {
      primal_.apply({u_, volume, p_, q_, r_});
      halo_.update(u_);
      dual_.apply({u_, p_, q_, r_});
      halo_.update(q_);
    }
    primal_.apply({u_, volume, p_, q_, r_});
    return u_;
  }

 private:
  Halo halo_;
  Array<float> u_;
  Array<float> p_;
  Array<float> q_;
  Array<float> r_;
  Map primal_;
  Map dual_;
};

// Beck and Teboulle's FISTA. The weighting makes all scales of the volume converge alike.
void total_variation(Problem& problem, const Geometry& geometry, const Iteration& iteration,
                     const View& volume, const ResidualReport& report) {
  const Communicator& comm = problem.comm;
  Projector& projector = problem.projector;
  Algebra& algebra = problem.algebra;
  const Shape shape{height_of(geometry), slice_width_of(geometry), slice_width_of(geometry)};
  const Space space = comm.handle() == MPI_COMM_NULL
                          ? Space(shape, f32)
                          : space_over(comm.handle(), shape, f32, projector.slice_box());
  Array<float> ahead = problem.array_of(volume.size());
  Array<float> gradient = problem.array_of(volume.size());
  Filter filter = together(comm, [&] {
    return Filter(problem.device, weighting(projector.sinogram_box(), std::ssize(geometry.angles)),
                  kFilterInPlace);
  });
  const auto back_project_rest = [&] {
    if (problem.rest.size() > 0) filter.apply(problem.rest);
    projector.back_project(problem.rest, gradient);
  };

  // The longest safe step, by the power method from values that have all frequencies. They are the same in
  // each slice, so the step does not depend on which slices are solved together.
  Map(problem.device, space, "x = sin(i1^2 / 7 + i2^2 / 11 + i1 * i2 / 13) + 0.1", {{"x"}}).apply({gradient});
  double largest = algebra.norm(gradient);
  for (int i = 0; i < kPowerSteps; ++i) {
    algebra.combine(1 / largest, gradient, 0, gradient, gradient);
    projector.project(gradient, problem.rest);
    back_project_rest();
    largest = algebra.norm(gradient);
  }
  const double step = 1 / (1.2 * largest);

  Denoiser denoiser(problem, space, step * iteration.tv_weight.value(), iteration.is_positive);
  Map advance(problem.device, space, "ahead = u + momentum * (u - x); x = u",
              {{Denoiser::padded("u"), "x", "ahead"}, {{"momentum", 0}}});
  for (Index done = 1; done <= iteration.count; ++done) {
    problem.explain_by(ahead);
    const double residual = problem.residual();
    back_project_rest();
    algebra.combine(1, ahead, step, gradient, ahead);
    advance.set("momentum", static_cast<double>(done - 1) / static_cast<double>(done + 3));
    advance.apply({denoiser.apply(ahead), volume, ahead});
    report(done, residual);
  }
  problem.explain_by(volume);
}

}  // namespace

Bytes solver_bytes(const Device& device, const Iteration& iteration, const Box& slices,
                   const Box& sinograms) {
  constexpr Bytes kValue = sizeof(float);
  const Bytes both = (3 * slices.size() + 2 * sinograms.size()) * kValue + Algebra::device_bytes();
  if (!iteration.tv_weight) return both + sinograms.size() * kValue;
  const Index padded = with_ghosts(slices, kGhosts).size();
  // The halo's two workspaces, each of which is large enough to be shared with peers.
  const Bytes halo = 2 * std::max((padded - slices.size()) * kValue, kLeastSharedBuffer);
  return both + 4 * padded * kValue + halo + filter_bytes(device, weighting(sinograms, 1));
}

double solve(const Communicator& comm, const Device& device, const Geometry& geometry, Projector& projector,
             const Iteration& iteration, const View& scan, const View& volume, const ResidualReport& report) {
  Problem problem(comm, device, projector, scan);
  problem.clear(volume);
  iteration.tv_weight ? total_variation(problem, geometry, iteration, volume, report)
                      : least_squares(problem, iteration, volume, report);
  return problem.residual();
}

}  // namespace weft::tomo
