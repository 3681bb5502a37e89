#pragma once

#include "local/codegen/exchanges.hpp"
#include "local/codegen/paired_butterflies.hpp"

namespace weft::codegen {

/// Changes output `k` of a line's FFT.
using Multiplier = std::function<Complex(const Int& line, const Int& k, const Complex& value)>;

/// The FFT of each line of a tile, in Stockham stages: butterflies in registers, with an exchange through
/// shared memory between them.
class Stages {
 public:
  explicit Stages(const Block& block);

  void forward(const Source& source, const Sink& sink) const;
  /// The same FFT with its stages mirrored: it asks `source` for the indices that forward() gives to its
  /// sink.
  void mirrored(const Source& source, const Sink& sink) const;
  /// These two are for a plan with a paired stage.
  void forward_to_pairs(const Source& source, const PairSink& sink) const;
  void mirrored_from_pairs(const PairSource& source, const Sink& sink) const;
  /// The forward FFT, the multiplier, and the unscaled inverse FFT. The spectrum stays in registers. The
  /// method's outer stages are not undone.
  void convolve(const Source& source, const Multiplier& multiply, const Sink& sink) const;

  /// Where the outer stages leave the point of part `k` that the other stages do not touch.
  [[nodiscard]] Int last_slot_of_part(const Int& line, const Int& k) const;

 private:
  enum class Order { forward, mirrored };

  [[nodiscard]] int last_stage() const { return static_cast<int>(radices_.size()) - 1; }
  [[nodiscard]] Int slot(int stage, const Int& line, const Int& j, Index r) const;
  [[nodiscard]] Points twiddled(int stage, const Int& j, Points points) const;
  [[nodiscard]] Step step(int stage, Order order) const;
  [[nodiscard]] std::vector<Step> steps(Order order) const;
  [[nodiscard]] PairedButterflies last_butterflies() const;
  void record(const Block::Read& load, std::vector<Step> steps, const Block::Write& store) const;

  const Block& block_;
  const Method& method_;
  const Shape& radices_;
};

}  // namespace weft::codegen
