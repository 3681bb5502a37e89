#include "local/planner/pass_tables.hpp"

#include <algorithm>
#include <bit>

#include "core/arithmetic.hpp"

namespace weft {

Twiddles stage_twiddles(const Method& method, int level, int stage) {
  const Shape& radices = method.levels[level];
  const int first = stage < method.outer_stages ? 0 : method.outer_stages;
  const Index done = product(Shape(radices.begin() + first, radices.begin() + stage));
  return {.rows = {.count = radices[stage] - 1, .first = 1}, .columns = done, .order = done * radices[stage]};
}

SplitTwiddles split_twiddles(const Method& method, int level) {
  const Shape lengths = method.level_lengths();
  const Index below = product(Shape(lengths.begin() + level + 1, lengths.end()));
  const Index order = lengths[level] * below;
  // A thread's outputs are k = j + rows * r, so it needs one entry of `low`.
  const Index radix = method.levels[level].back();
  const Index rows = lengths[level] / radix;
  return {.low = {.rows = {.count = rows}, .columns = below, .order = order},
          .high = {.rows = {.count = radix, .step = rows}, .columns = below, .order = order}};
}

std::vector<Roots> root_factors(const Roots& roots, const Method& method) {
  if (!method.is_long()) return {roots};
  const auto [count, first, step] = roots.exponents;
  const Index size = Index{1} << (std::bit_width(static_cast<std::uint64_t>(count)) / 2);
  return {{.exponents = {size, first, step}, .order = roots.order},
          {.exponents = {ceil_div(count, size), 0, step * size}, .order = roots.order}};
}

KernelSpectrum kernel_spectrum(const PassPlan& plan) {
  Shape levels = plan.method.level_lengths();
  levels.front() /= plan.method.cofactor();
  return {.length = plan.reduction.length / plan.method.cofactor(),
          .is_rader = plan.method.algorithm == Algorithm::rader,
          .levels = levels,
          .serves_all_outputs = plan.method.is_halved && plan.lines.kind == LineKind::c2r};
}

std::vector<Table> tables_for(const PassPlan& plan, const KernelPlan& kernel) {
  std::vector<Table> tables;
  const auto add = [&](const Table& table) {
    if (std::ranges::find(tables, table) == tables.end()) tables.push_back(table);
  };
  const auto add_roots = [&](const std::optional<Roots>& roots) {
    if (roots) std::ranges::for_each(root_factors(*roots, plan.method), add);
  };
  const Reduction& reduction = plan.reduction;
  if (kernel.from == End::array) {
    add_roots(reduction.shift_in);
    if (!reduction.is_paired) add_roots(reduction.untangling);
  }
  if (kernel.to == End::array) {
    add_roots(reduction.shift_out);
    if (reduction.is_paired) add_roots(reduction.untangling);
  }
  if (const auto& back = plan.reduction_back) {
    for (const auto& roots : {back->shift_in, back->shift_out, back->untangling}) add_roots(roots);
  }
  if (kernel.role == Role::untangle) return tables;

  for (int stage = 1; stage < std::ssize(plan.method.levels[kernel.level]); ++stage) {
    if (stage != plan.method.outer_stages) add(stage_twiddles(plan.method, kernel.level, stage));
  }
  const bool is_outer = kernel.role == Role::split || kernel.role == Role::merge;
  if (is_outer) {
    const SplitTwiddles twiddles = split_twiddles(plan.method, kernel.level);
    add(twiddles.low);
    add(twiddles.high);
  }
  if (plan.method.algorithm == Algorithm::rader) add(RaderOrder{reduction.length / plan.method.cofactor()});
  if (plan.method.algorithm == Algorithm::bluestein && kernel.level == 0) add(Chirp{reduction.length});
  if (plan.method.is_convolution() && !is_outer) add(kernel_spectrum(plan));
  return tables;
}

}  // namespace weft
