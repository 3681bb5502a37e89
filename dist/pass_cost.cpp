#include "dist/pass_cost.hpp"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "local/planner/method.hpp"
#include "local/planner/reduction.hpp"

namespace weft {
namespace {

// These figures are fitted to the times in docs/performance.md.

// A pass takes so many times as long as a copy. A block of long columns reads little from each row.
constexpr double kPassOverCopy = 1.07;
constexpr double kLongColumnsOverCopy = 1.3;
constexpr Index kLongColumn = 2048;
constexpr double kSecondsPerLaunch = 3e-6;

// A convolution has two FFTs, which share their loads and stores. Half of Bluestein's points are zeros.
double ffts_in(Algorithm algorithm) {
  if (algorithm == Algorithm::direct) return 1;
  return algorithm == Algorithm::rader ? 1.8 : 1.3;
}

struct KernelCost {
  double memory;
  double arithmetic;

  [[nodiscard]] double seconds() const { return std::max(memory, arithmetic) + kSecondsPerLaunch; }
};

}  // namespace

LineCost line_cost(Kind kind, Index length, Element precision, const Limits& limits) {
  if (kind == Kind::none) return {};
  const Reduction core = reduction_of(parse_name<LineKind>(name_of(kind)), length);
  const Method method = choose_method(core.length, precision, limits, core.needs_half);
  const auto points = static_cast<double>(method.fft_length());
  return {
      .flops = ffts_in(method.algorithm) * 5 * points * std::log2(points),
      .trips =
          method.is_long() ? static_cast<int>(method.levels.size()) * (method.is_convolution() ? 2 : 1) : 1,
      .can_fuse = !method.is_long() && !method.is_convolution() && kind != Kind::dct1 && kind != Kind::dst1};
}

double copy_seconds(double bytes, const Machine& machine) {
  return 2 * bytes * machine.ranks_on_device / machine.rates.memory;
}

PassModel::PassModel(const Transform& transform, const Machine& machine)
    : transform_(transform), machine_(machine), spectrum_(output_shape(transform)) {
  for (int axis = 0; axis < std::ssize(spectrum_); ++axis) {
    lines_.push_back(line_cost(changes_axis(transform, axis) ? transform.kinds[axis] : Kind::none,
                               transform.shape[axis], real_of(transform.element), machine.limits));
  }
}

std::vector<double> PassModel::kernels_in_order(Form box, const std::vector<int>& axes, bool may_fuse) const {
  if (axes.empty())
    return {KernelCost{copy_seconds(static_cast<double>(box.bytes()), machine_), 0}.seconds()};
  const Rates& rates = machine_.rates;
  const double flops =
      (is_double(box.element) ? rates.flops_f64 : rates.flops_f32) / machine_.ranks_on_device;
  const Bytes cache = machine_.limits.fusion_bytes;
  std::vector<double> seconds;
  // The last pass, and whether another may still join its kernel.
  KernelCost last{};
  int last_axis = 0;
  bool is_open = false;
  for (const int axis : axes) {
    const Kind kind = transform_.kinds[axis];
    const LineCost& line = lines_[axis];
    const Form source = box;
    box.shape[axis] = spectrum_[axis];
    if (kind == Kind::r2c) box.element = complex_of(box.element);

    const Index lines =
        product(box.shape) / box.shape[axis] * (is_real_to_real(kind) && is_complex(box.element) ? 2 : 1);
    const bool has_long_columns =
        axis + 1 < std::ssize(box.shape) && line.trips == 1 && transform_.shape[axis] > kLongColumn;
    const KernelCost cost{line.trips * (has_long_columns ? kLongColumnsOverCopy : kPassOverCopy) *
                              copy_seconds(static_cast<double>(source.bytes() + box.bytes()) / 2, machine_),
                          static_cast<double>(lines) * line.flops / flops};

    const auto plane_bytes = [&] {
      const auto [outer, inner] = std::minmax(axis, last_axis);
      return source.shape[outer] * product(Shape(source.shape.begin() + inner, source.shape.end())) *
             bytes_of(source.element);
    };
    const bool joins = is_open && line.can_fuse && source.bytes() > cache && plane_bytes() <= cache;
    if (joins) seconds.pop_back();
    last = joins ? KernelCost{(last.memory + cost.memory) / 2, last.arithmetic + cost.arithmetic} : cost;
    seconds.push_back(last.seconds());
    last_axis = axis;
    is_open = may_fuse && line.can_fuse && !joins;
  }
  return seconds;
}

// A plan takes the middle axis last where that lets it fuse the other two.
std::vector<double> PassModel::kernels(const Form& box, std::vector<int> axes, bool may_fuse) const {
  std::vector<double> seconds = kernels_in_order(box, axes, may_fuse);
  if (!may_fuse || axes.size() != 3 || seconds.size() < 3 || !transform_.modes.empty()) return seconds;
  std::swap(axes[1], axes[2]);
  std::vector<double> other = kernels_in_order(box, axes, may_fuse);
  return other.size() < seconds.size() ? other : seconds;
}

}  // namespace weft
