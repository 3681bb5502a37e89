#pragma once

#include <functional>
#include <optional>
#include <span>
#include <weftfft/redistribute.hpp>

#include "tomo/pipeline/band.hpp"

namespace weft::tomo {

/// Who takes the results of the rounds.
struct RoundSink {
  /// Takes some slices, numbered as in Extents. Where the sinograms return, it takes those rows of this
  /// rank's projections, each of which has room for a whole round's. The values are valid during the call
  /// only.
  std::function<void(const Interval& slices, std::span<const float> values)> take{};
  /// Collective. All ranks have handed over the slices before `end`, with which a band may end.
  std::function<void(Index end, bool ends_band)> reach = [](Index /*end*/, bool /*ends_band*/) {};
};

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

  /// Hands over each round's slices, from `first` on, while the device works on the next round. Returns this
  /// rank's times. It stops early at a refusal among the repairs.
  StageSeconds run(Index first, const RoundSink& sink, WorkMeter& progress, RepairLog& repairs);
  /// What that counts as its work.
  [[nodiscard]] Index work_from(Index first) const;
  /// Nothing for a lone rank.
  [[nodiscard]] std::optional<Transport> transport() const {
    return exchange_ ? std::optional(exchange_->transport()) : std::nullopt;
  }

 private:
  [[nodiscard]] View sinograms_of(Index round);
  /// Collective. Queues a round's work and the download of its result, and returns the rows that this has.
  Interval queue_round(const Interval& band, Index round);
  void slice(const Interval& band, Index first, const RoundSink& sink, WorkMeter& progress);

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
  /// Nothing where the sinograms return.
  std::optional<Projector> projector_;
  /// Last, since its destructor waits for the device.
  std::optional<StagingBuffers> staging_;
};

}  // namespace weft::tomo
