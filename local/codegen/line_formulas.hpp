#pragma once

#include "local/codegen/block.hpp"

namespace weft::codegen {

/// Takes the core's outputs k and length - k, for k from 0 to length / 2.
using PairSink = std::function<void(const Int& line, const Int& k, const Complex& z, const Complex& mirror)>;

/// Gives the core's inputs k and length - k, likewise. The second means nothing for k = 0.
using PairSource = std::function<Points(const Int& line, const Int& k)>;

/// A kind of line as wrappers around the forward complex DFT that its Reduction describes.
struct LineFormulas {
  /// The core's inputs.
  Source source;
  /// For the core's outputs: `pair_sink` if the reduction is paired, else `sink`.
  Sink sink{};
  PairSink pair_sink{};
  /// If the reduction starts paired, this does the work of `source` with half the loads.
  PairSource pair_source{};
};

/// `load` and `store` reach the elements of the pass's own lines.
LineFormulas formulas_for(Frame& frame, const Source& load, const Sink& store);

}  // namespace weft::codegen
