#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5.hpp"
#include "io/location.hpp"
#include "io/pieces.hpp"

// Finding a dataset in a file, on one rank. What is not there is a UsageError that says what is.
namespace weft {

/// Runs `work` on a file's description. One that HDF5 cannot follow is bad input, not a read that failed.
template <class Work>
auto inspect(const Location& location, Work work) {
  return hdf5::attempt<UsageError>("read", format_location(location), work);
}

/// Read-only, and without MPI-IO.
hdf5::Handle open_file(const std::filesystem::path& path);

struct OpenDataset {
  hdf5::Handle handle;
  /// The files on the way to it, the last of which holds it. External links make it more than one.
  std::vector<std::filesystem::path> files;
};

/// `cache_bytes` is for chunks that have been unpacked.
OpenDataset open_dataset(const Location& location, Bytes cache_bytes = kPieceBytes);

/// The name of the member that holds an NXdata group's values: the one that the group's `signal` names or, in
/// older files, the one whose own `signal` is 1. The first may be missing or dangle.
std::optional<std::string> nexus_signal(const hdf5::Handle& group);

}  // namespace weft
