// Times a step of examples/vortex.hpp on one GPU, against the same step from cuFFT and hand-written kernels.
//
//   weftfft-vortex-speed [SIDE]
#include "examples/vortex.hpp"

#include <fmt/format.h>

#include "bench/cufft.hpp"
#include "bench/measuring.hpp"
#include "cli/program.hpp"
#include "core/text.hpp"
#include "device/kernel_set.hpp"

namespace weft {
namespace {

// The rival's kernels count in 32 bits.
constexpr Index kLargestSide = 1536;
constexpr double kLargestDifference = 1e-4;

constexpr std::string_view kStageText =
#include "vortex_stage.cl.inc"
    ;

class CufftVortex {
 public:
  /// `velocity` is where it starts.
  CufftVortex(const Device& device, Index side, const std::vector<View>& velocity)
      : points_(side * side * side),
        modes_(side * side * (side / 2 + 1)),
        state_(device, 9 * modes_),
        work_(device, 6 * modes_),
        fields_(device, 6 * points_),
        forward_(device, batch_of(3, side), Direction::forward),
        inverse_(device, batch_of(6, side), Direction::inverse),
        kernels_(device,
                 {source_of(0, device, side), source_of(1, device, side), source_of(2, device, side)}) {
    LocalPlan plan(device, {{side, side, side}, {Kind::r2c}, f32, Norm::forward},
                   {.formulas = {.forward_store = "x = if(3 * max(max(abs(k0), abs(k1)), k2) < side, x, 0)",
                                 .parameters = {{"side", side}}}});
    Map(device, Space(cf32), "x = 0", {{"x"}}).apply({state_});
    for (Index i = 0; i < 6; ++i) plan.forward(velocity[i % 3], state_.view().part(i * modes_, modes_));
  }

  void step(double dt) {
    for (int stage = 0; stage < 4; ++stage) {
      find_fields();
      kernels_.launch(1, {}, points_, address_of(fields_));
      forward_.run(fields_, work_);
      kernels_.launch(2, {}, modes_, address_of(state_), address_of(work_),
                      static_cast<float>(example::Vortex::kViscosity),
                      static_cast<float>(dt * std::array{0.5, 0.5, 1.0, 0.0}.at(stage)),
                      static_cast<float>(dt / std::array{6, 3, 3, 6}.at(stage)), stage == 3 ? 1.0F : 0.0F);
    }
  }

  void find_fields() {
    kernels_.launch(0, {}, modes_, address_of(state_), address_of(work_));
    inverse_.run(work_, fields_);
  }

  [[nodiscard]] View velocity(Index axis) const { return fields_.view().part(axis * points_, points_); }

 private:
  static Transform batch_of(Index count, Index side) {
    return {{count, side, side, side}, {Kind::none, Kind::c2c, Kind::c2c, Kind::r2c}};
  }

  static KernelSource source_of(int step, const Device& device, Index side) {
    return kernel_source(fmt::format("stage{}", step), kStageText, block_threads(limits_of(device)),
                         {{"N", std::to_string(side)}, {"STEP", std::to_string(step)}});
  }

  Index points_;
  Index modes_;
  Array<std::complex<float>> state_;
  Array<std::complex<float>> work_;
  Array<float> fields_;
  Cufft forward_;
  Cufft inverse_;
  KernelSet kernels_;
};

void compare(const Device& device, Index side) {
  example::Vortex ours(device, MPI_COMM_SELF, side);
  CufftVortex theirs(device, side, ours.velocity);
  const double dt = 3.0 / static_cast<double>(side);
  const double our_ms = milliseconds(device, [&] { ours.step(dt); });
  const double their_ms = milliseconds(device, [&] { theirs.step(dt); });

  // Both have taken the same steps. The last component starts as zero, so only the nonlinear term makes it.
  ours.plan.inverse_fields(ours.u, ours.velocity);
  theirs.find_fields();
  Reduce squares(device, Space(f32), "sum((a - b)^2); sum(b^2)", {{"a", "b"}});
  double worst = 0;
  for (Index axis = 0; axis < 3; ++axis) {
    const std::vector<double> sums = squares.run({ours.velocity[axis], theirs.velocity(axis)});
    const double difference = std::sqrt(sums[0] / sums[1]);
    const bool agree = difference < kLargestDifference;
    if (!agree) fail<Error>("The velocities differ by {:.1e}, so there is no time to report.", difference);
    worst = std::max(worst, difference);
  }
  fmt::print(
      "A step of {}^3 on {}: {:.2f} ms; with cuFFT {:.2f} ms, {:.2f} times as long; L2 difference {:.1e}\n",
      side, device.info().name, our_ms, their_ms, their_ms / our_ms, worst);
}

void run(const Communicator& world, const cli::Words& words) {
  const Shape side = parse_shape(words.empty() ? "512" : words[0]);
  if (world.size() > 1 || words.size() > 1 || side.size() != 1 || side[0] < 16 || side[0] > kLargestSide)
    fail<UsageError>("Usage: weftfft-vortex-speed [SIDE], on one rank, with a side from 16 to {}.",
                     kLargestSide);
  const Device device(Backend::cuda);
  driver_of(device).while_current([&] { compare(device, side[0]); });
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) { return weft::cli::run_program(argc, argv, weft::run); }
