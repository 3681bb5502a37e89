#pragma once

#include <functional>
#include <optional>
#include <span>
#include <weftfft/redistribute.hpp>

#include "tomo/pipeline/band.hpp"

namespace weft::tomo {

/// Takes some slices, numbered as the detector's rows. With a tilt, it takes those rows of this rank's
/// filtered projections, each of which has room for a whole round's. The values are valid during the call
/// only.
using SliceSink = std::function<void(const Interval& slices, std::span<const float> values)>;

/// All that one rank does for a reconstruction whose centre is known. Making it and running it are
/// collective. The communicator, the survey and the settings must outlive it.
class Reconstructor {
 public:
  /// `spare` is the memory that the exchange may take beyond its footprint.
  Reconstructor(const Communicator& comm, const Device& device, const Survey& survey,
                const Settings& settings, const Chunking& chunking, std::optional<Transport> transport,
                const Footprint& spare);
  /// What its operators take, without the arrays and the exchange.
  static Bytes device_bytes(const Device& device, const Survey& survey, const Settings& settings,
                            const Chunking& chunking);

  /// Hands over each round's slices while the device works on the next round. Returns this rank's times. It
  /// stops early at a refusal among the repairs.
  StageSeconds run(const SliceSink& sink, WorkMeter& progress);
  [[nodiscard]] const RepairLog& repairs() const { return band_->repairs(); }
  /// Nothing for a lone rank.
  [[nodiscard]] std::optional<Transport> transport() const {
    return exchange_ ? std::optional(exchange_->transport()) : std::nullopt;
  }

 private:
  [[nodiscard]] View sinograms_of(Index round);
  /// Collective. Queues a round's work and the download of its result, and returns the rows that this has.
  Interval queue_round(const Interval& band, Index round);
  void slice(const Interval& band, const SliceSink& sink, WorkMeter& progress);

  const Communicator& comm_;
  Device device_;
  Chunking chunking_;
  /// Of each band's projections.
  Index readings_;
  StageClock clock_;
  /// A lone rank has neither of these.
  std::optional<Redistribute> exchange_;
  std::optional<Array<float>> received_;
  std::optional<Band> band_;
  std::optional<Array<float>> slices_;
  std::optional<StripeFilter> stripes_;
  std::optional<RampFilter> ramp_;
  /// Nothing with a tilt.
  std::optional<Projector> projector_;
  /// Last, since its destructor waits for the device.
  std::optional<StagingBuffers> staging_;
};

}  // namespace weft::tomo
