#pragma once

#include <string>
#include <weftfft/filtering.hpp>

#include "local/filter/response.hpp"

namespace weft {

/// Where a transform has two directions, a filter has these.
inline constexpr Direction kApply = Direction::forward;
inline constexpr Direction kAdjoint = Direction::inverse;
inline constexpr std::array<std::string_view, 2> kFilterCalls{"apply", "adjoint"};

/// A Filtering that has been checked.
struct FilterDesign {
  /// With a kind for each axis, the true element, and no defaults left.
  Filtering filtering{};
  /// For the whole spectrum.
  Response response{};

  [[nodiscard]] const Transform& padded() const { return response.transform; }
  /// Of an array over a box of the spectrum; 0 with a formula.
  [[nodiscard]] Bytes multiplier_bytes(const Box& spectrum_box) const;
  [[nodiscard]] Element multiplier_element() const;
};

/// Throws UsageError for a filter that cannot be made.
FilterDesign design_of(Filtering filtering);

/// A box of the spectrum, with the batch axes brought down to their first item.
Box without_batches(const FilterDesign& design, Box box);

/// "256x256 r2c f32 filter (edge padding to 512x512)"
std::string describe(const FilterDesign& design);

}  // namespace weft
