#pragma once

#include "device/driver.hpp"
#include "local/planner/pointwise.hpp"

namespace weft::codegen {

/// Its parameters are first_block, the number of blocks, that of the elements, the buffer for a reduction's
/// parts, and those of a FormulaFrame. The box must not be empty.
KernelSource generate(const PointwisePlan& plan);

}  // namespace weft::codegen
