#pragma once

#include <filesystem>

#include "core/descriptor.hpp"

// Lustre and NFS often refuse locks, and HDF5 then refuses the file. So weftfft takes the locks itself, and
// goes on without them where the file system has none.
namespace weft {

/// For a program to call once, before MPI_Init and any call of HDF5. Switches off HDF5's locks, and Open
/// MPI's lock files.
void take_over_file_locks();

/// A shared lock, which keeps other HDF5 programs from writing to the file for as long as the result lives.
/// Throws UsageError if one is writing now. Without `take_over_file_locks`, that is left to HDF5.
Descriptor lock_against_writers(const std::filesystem::path& file);

}  // namespace weft
