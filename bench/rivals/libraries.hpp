#pragma once

#include <functional>
#include <vector>
#include <weftfft/array.hpp>

#include "core/transform.hpp"

namespace weft::bench {

/// Queues an unscaled transform in place, on the device's own stream. Real rows are padded as in FFTW.
using Fft = std::function<void()>;

/// Makes a library's plan with one choice of its settings. It throws an Error if the library cannot.
using Variant = std::function<Fft(Direction direction)>;

/// The settings worth trying, the default first. There are none where the library lacks the device or the
/// kind. The first axis of the transform is its batch. The device must be current for as long as their plans
/// live. Each is defined only if the build has found its library.
std::vector<Variant> cufft_variants(const Device& device, const Transform& transform, const View& data);
std::vector<Variant> vkfft_variants(const Device& device, const Transform& transform, const View& data);

}  // namespace weft::bench
