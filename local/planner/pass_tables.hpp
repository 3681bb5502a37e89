#pragma once

#include <vector>

#include "local/planner/pass_plan.hpp"
#include "local/tables/table.hpp"

// Which table serves which part of a pass. The planner counts them and the generator reads them by these
// names.
namespace weft {

/// Entry [r - 1][k] turns input r of butterfly k of a stage after the first.
Twiddles stage_twiddles(const Method& method, int level, int stage);

/// A split turns output k of piece m by low[k % rows][m] * high[k / rows][m], where `low` has `rows` rows.
struct SplitTwiddles {
  Twiddles low;
  Twiddles high;
};
SplitTwiddles split_twiddles(const Method& method, int level);

/// Root k is the first table's entry k, or with two tables low[k % size] * high[k / size], which keeps those
/// of a long line small.
std::vector<Roots> root_factors(const Roots& roots, const Method& method);

KernelSpectrum kernel_spectrum(const PassPlan& plan);

std::vector<Table> tables_for(const PassPlan& plan, const KernelPlan& kernel);

}  // namespace weft
