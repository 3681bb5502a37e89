#pragma once

#include "io/attributes.hpp"
#include "tomo/pipeline/survey.hpp"
#include "tomo/pipeline/tally.hpp"

namespace weft::tomo {

/// The version of the attributes, as docs/reconstruct.md states them.
inline constexpr Index kReconstructionFormat = 1;
/// Of files whose values a reader of version 1 would take wrongly.
inline constexpr Index kScaledFormat = 2;

/// What the output records of how it was made.
Attributes attributes_of(const Scan& scan, const Settings& settings, const Survey& survey,
                         const Tally& tally);

}  // namespace weft::tomo
