#pragma once

#include <functional>
#include <span>
#include <vector>

#include "tomo/host_images.hpp"

// The mean of flats or darks, without the zingers and dropouts of single frames.
namespace weft::tomo {

/// The frames that are held and compared with each other.
inline constexpr Index kLargestGroup = 10;

/// Deals out `count` frames to groups of nearly equal size. Neighbours go to different groups, since a fault
/// may last for several frames.
std::vector<std::vector<Index>> frame_groups(Index count);

/// Adds each image of a group, times its weight, to `sums`. A value that stands out both from that pixel's
/// other values and from what its neighbours do in that image is replaced, unless `keeps_outliers`, and one
/// that is not finite always is. Returns the number of values replaced in each row.
std::vector<Index> add_group(const Images& group, std::span<const double> weights, std::span<double> sums,
                             bool keeps_outliers = false);

/// The mean of the frames at these positions, without outliers, or zeros if there are none. `read` gives the
/// images of a group of them.
std::vector<float> mean_of(const std::vector<Index>& positions, Index rows, Index columns,
                           const std::function<std::vector<float>(const std::vector<Index>&)>& read);

}  // namespace weft::tomo
