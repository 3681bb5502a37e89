#pragma once

#include "tomo/pipeline/pipeline.hpp"

// The library's arguments as the pipeline takes them. All of this throws UsageError for what the command's
// flags refuse.
namespace weft::tomo {

ScanRequest request_for(const ScanFile& file);
ScanJob job_for(const ScanSource& scan, const ReconstructOptions& options);
std::optional<OutputFlags> files_for(const ReconstructOptions& options);
/// The projections, the flats and the darks.
std::array<Frames, 3> frames_of(const ScanArrays& arrays);

/// All that the ranks must have in common.
std::string summary_of(const ScanSource& scan, const ReconstructOptions& options);

/// Of all their values.
std::string digest_of(const ScanArrays& arrays);

}  // namespace weft::tomo
