#pragma once

#include <string>
#include <weftfft/types.hpp>

#include "verify/reference.hpp"

namespace weft {

/// Does one axis of a transform in long double, without the norm's overall scale. The elements of a line lie
/// `stride` apart in `data`, whose size changes for an r2c axis.
///
/// Every kind is a linear map of complex lines, so axes can be done in any order, or factor by factor. For
/// that, the inverse of r2c gives complex lines: the result is the real part, once all axes are done.
void transform_lines(const Transform& checked_transform, int axis, Direction direction, Index stride,
                     Values& data);

std::string fftw_version_text();

}  // namespace weft
