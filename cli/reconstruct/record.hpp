#pragma once

#include "cli/reconstruct/repair_log.hpp"
#include "cli/reconstruct/survey.hpp"
#include "io/attributes.hpp"

namespace weft::cli {

/// The version of the attributes, as docs/reconstruct.md states them.
inline constexpr Index kReconstructionFormat = 1;

/// What the output records of how it was made.
Attributes attributes_of(const Scan& scan, const Settings& settings, const Survey& survey,
                         const RepairLog& repairs);

}  // namespace weft::cli
