#pragma once

#include <string>

#include "core/descriptor.hpp"
#include "io/writer.hpp"

// The TIFF files that weftfft writes. All values come first, with no gaps, so that ranks can write them in
// any order, and because ImageJ expects that of a stack. The tags follow when all is known.
namespace weft {

/// Where the values start. Either kind of header fits before them.
inline constexpr Bytes kTiffValues = 16;

/// No file with that many of the volume's slices is larger.
Bytes tiff_bytes(const NewDataset& volume, Index slices);

/// Adds the header and the tags to a file that has the values of that many slices. It becomes a BigTIFF if it
/// needs to. ImageJ's voxel size is the attribute "pixel_size", and its calibration is "scale_factor" and
/// "add_offset". Throws IoError, with `name`.
void write_tiff_tags(const Descriptor& file, const std::string& name, const NewDataset& volume, Index slices);

}  // namespace weft
