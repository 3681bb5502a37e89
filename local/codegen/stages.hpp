#pragma once

#include <utility>

#include "local/codegen/block.hpp"

namespace weft::codegen {

/// Changes output `k` of a line's FFT.
using Multiplier = std::function<Complex(const Int& line, const Int& k, const Complex& value)>;

/// The FFT of each line of a tile, in Stockham stages: butterflies in registers, with an exchange through
/// shared memory between them. A butterfly writes back to the slots that it read, so an exchange takes one
/// barrier.
class Stages {
 public:
  Stages(const Block& block, Shape radices) : block_(block), radices_(std::move(radices)) {}

  void forward(const Source& source, const Sink& sink) const { run(Order::forward, source, {}, sink); }
  /// The same FFT with its stages mirrored: it asks `source` for the indices that forward() gives to its
  /// sink.
  void mirrored(const Source& source, const Sink& sink) const { run(Order::mirrored, source, {}, sink); }
  /// The forward FFT, the multiplier, and the unscaled inverse FFT. The spectrum stays in registers.
  void convolve(const Source& source, const Multiplier& multiply, const Sink& sink) const;

 private:
  enum class Order { forward, mirrored, both };

  [[nodiscard]] Int slot(int stage, const Int& line, const Int& j, Index r) const;
  [[nodiscard]] Points twiddled(int stage, const Int& j, Points points) const;
  void run(Order order, const Source& source, const Multiplier& multiply, const Sink& sink) const;

  const Block& block_;
  Shape radices_;
};

}  // namespace weft::codegen
