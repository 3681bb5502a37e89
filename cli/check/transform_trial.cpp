#include <algorithm>
#include <bit>

#include "cli/check/chirp.hpp"
#include "cli/check/timed_calls.hpp"
#include "cli/check/trial.hpp"
#include "cli/measurement.hpp"
#include "core/arithmetic.hpp"
#include "core/error_bound.hpp"
#include "core/fail.hpp"
#include "core/transform.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {
namespace {

using Value = std::complex<float>;

// Collective. Runs `work`, which returns this rank's error, and gives the largest of all ranks.
double checked_error(const Communicator& job, std::string_view what, double bound,
                     const std::function<double()>& work) {
  struct Outcome {
    double error;
    double bound;
  };
  double largest = 0;
  const std::vector<Outcome> outcomes = job.gather(Outcome{together(job, work), bound});
  for (std::size_t rank = 0; rank < outcomes.size(); ++rank) {
    const Outcome& found = outcomes[rank];
    if (found.error > found.bound) {
      fail<WrongValues>("The error of {} is {:.1e} on rank {}, and the bound is {:.1e}.", what, found.error,
                        rank, found.bound);
    }
    largest = std::max(largest, found.error);
  }
  return largest;
}

}  // namespace

TrialProblem trial_problem(int ranks) {
  constexpr Index kMostSlabs = 32;
  constexpr Index kLeastExtent = 32;
  Index q = 1;
  for (const Index divisor : divisors(ranks)) {
    if (ranks / q > kMostSlabs && divisor * divisor <= ranks) q = divisor;
  }
  const Index p = ranks / q;
  const auto extent = [&](Index parts) {
    return std::max(kLeastExtent, static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(parts))));
  };
  return {checked({.shape = {extent(p), extent(p), extent(q)}}), {static_cast<int>(p), static_cast<int>(q)}};
}

double check_transform(const TrialSetup& setup) {
  const Communicator& job = setup.job;
  const Communicator own(setup.group.handle());
  const TrialProblem problem = trial_problem(own.size());
  const Transform& transform = problem.transform;
  Plan plan = together(job, [&] {
    return Plan(setup.device, own.handle(), transform, {.grid = problem.grid, .transport = setup.transport});
  });
  auto input = together(job, [&] { return Array<Value>(setup.device, plan.input_box()); });
  auto output = together(job, [&] { return Array<Value>(setup.device, plan.output_box()); });

  double largest = 0;
  // A plan's second call reuses the flags and buffers of its first, which can fail in other ways.
  for (const Index trip : {0, 1}) {
    const Chirp chirp{transform.shape, 2 * setup.seed + trip};
    together(job, [&] { input.upload(chirp.values(plan.input_box())); });
    const double there = checked_error(job, "the forward transform", error_bound(transform), [&] {
      plan.forward(input, output);
      plan.synchronize(kCallTimeout);
      // The input is wiped, or an inverse that did nothing would pass.
      input.upload(std::vector<Value>(input.size()));
      return largest_error(output.download(), chirp.spectrum(plan.output_box()));
    });
    const double back = checked_error(job, "the round trip", round_trip_bound(transform), [&] {
      plan.inverse(output, input);
      plan.synchronize(kCallTimeout);
      return largest_error(input.download(), chirp.values(plan.input_box()));
    });
    largest = std::max({largest, there, back});
  }
  together(job, [&] { plan.close(); });
  return largest;
}

}  // namespace weft::cli
