#pragma once

#include "io/scan.hpp"
#include "tomo/host_images.hpp"
#include "tomo/pipeline/references.hpp"

namespace weft::tomo {

/// Throws UsageError, with the flag to use, unless some rows of the projections, over the flat, can be a
/// transmission.
void check_values(const Images& counts, const std::vector<Index>& left_out, const References& references,
                  const Scan& scan);

}  // namespace weft::tomo
