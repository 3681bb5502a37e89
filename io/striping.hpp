#pragma once

#include <filesystem>
#include <weftfft/types.hpp>

// Lustre keeps a file on one storage target unless it is told otherwise, and all ranks then queue for that
// one. A file's stripes are fixed when it is created.
namespace weft {

inline constexpr Bytes kStripeBytes = 4_MiB;

/// Where Lustre would give a large file one stripe, creates it empty, with MPI-IO's hints for a stripe for
/// each GiB. Elsewhere it creates nothing, and returns false. Not collective.
bool create_striped(const std::filesystem::path& file, Bytes bytes);

}  // namespace weft
