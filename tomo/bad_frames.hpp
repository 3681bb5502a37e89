#pragma once

#include <span>
#include <vector>

#include "tomo/host_images.hpp"

// Which frames of a scan hold no measurement, judged by a few rows of each.
namespace weft::tomo {

/// Frames that are not finite, or have one value where the others have many: never written, or read out
/// wrongly.
std::vector<Index> blank_frames(const Images& frames);

/// The bad flats and darks. `flat_scales` bring each flat's signal to one exposure, and may be empty. There
/// may be no flats or no darks.
BadFrames bad_references(const Images& flats, std::span<const double> flat_scales, const Images& darks);

/// Whether a mean flat is above its dark by more than their noise.
bool shows_beam(std::span<const float> flat, std::span<const float> dark);

/// The pixels whose flat is above the dark by a tenth of the beam's peak, or more.
std::vector<Index> well_lit_pixels(std::span<const float> flat, std::span<const float> dark);

/// The projections that are blank or were taken without the beam or the sample.
std::vector<Index> bad_projections(const Images& counts, std::span<const float> flat,
                                   std::span<const float> dark);

}  // namespace weft::tomo
