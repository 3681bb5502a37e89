#pragma once

#include <optional>
#include <string>

#include "cli/requests.hpp"
#include "io/reader.hpp"
#include "io/spectrum_record.hpp"

namespace weft::cli {

/// What a file says of its dataset.
struct InputFacts {
  std::string name{};
  Shape shape{};
  Element element = f32;
  /// Only for an inverse transform.
  std::optional<SpectrumRecord> record{};
};

/// Not collective.
InputFacts facts_of(const Location& location, const OpenArray& array, Direction direction);

ReaderOptions reader_options_for(const TransformFlags& flags);

/// All that `weftfft transform` has to compute, once the flags, the attributes and the defaults are merged.
struct Task {
  /// The transform has been checked, and always describes the forward direction.
  Transform transform{};
  Direction direction = Direction::forward;
  Shape result_shape{};
  /// As it is to be stored: real, where a complex inverse gives back data that was real. Without --real, that
  /// holds only if the imaginary part turns out to be rounding error.
  Element result_element = f32;
  /// Only for a forward transform. The command adds the sizes and the tolerance.
  std::optional<SpectrumRecord> record{};
};

/// Throws UsageError when the flags do not suit the input.
Task make_task(const TransformFlags& flags, const InputFacts& input);

}  // namespace weft::cli
