#pragma once

#include "tomo/pipeline/fitter.hpp"
#include "tomo/pipeline/pipeline.hpp"
#include "tomo/pipeline/reconstructor.hpp"
#include "tomo/pipeline/tally.hpp"
#include "tomo/pipeline/whole_volume.hpp"

namespace weft::tomo {

/// Where slices go once they are made. They are numbered as in the output.
struct SliceSink {
  BoxSink add{};
  /// Collective, as SliceFiles::reach().
  std::function<void(const Tally& tally, bool waits)> reach = [](const Tally& /*tally*/, bool /*waits*/) {};
};

/// Makes the slices of a surveyed scan by the method of the settings. Its calls are collective, and all that
/// it is given must outlive it.
class SliceMaker {
 public:
  struct Parts {
    const Communicator& comm;
    const Device& device;
    const ScanJob& job;
    const Front& front;
    const Settings& settings;
    const Survey& survey;
    Fitter& fitter;
    WorkMeter& progress;
    SliceSink sink;
  };

  /// It goes on after the slices of `tally`, and fills in the result's chunking, memory, transport and times.
  SliceMaker(Parts parts, Tally tally, PipelineResult& result);

  /// Returns the tally of all slices, or nothing after a refusal among the repairs.
  std::optional<Tally> run();
  [[nodiscard]] const std::string& refusal() const { return repairs_.refusal; }

 private:
  /// Runs the rounds for those rows from the position `first` on. `later` is the memory of the work after
  /// them.
  void run_rounds(const FrameRows& rows, Index first, const Footprint& later, std::string stage,
                  const std::function<RoundSink(const Chunking&)>& sink_for);
  /// Nothing after a refusal.
  [[nodiscard]] std::unique_ptr<WholeVolume> read_rows(const Interval& rows, const Footprint& later,
                                                       std::string stage);
  /// The output's slices before `end` are finished.
  void finish_slices(Index end);
  void by_rounds();
  void by_tilted_back_projection();
  void by_sweep();
  void by_iteration();

  Parts with_;
  Tally tally_;
  PipelineResult& result_;
  RepairLog repairs_;
};

}  // namespace weft::tomo
