#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <weftfft/tomo.hpp>

#include "device/box_copy.hpp"
#include "tomo/pipeline/chunking.hpp"
#include "tomo/pipeline/corrector.hpp"
#include "tomo/pipeline/repair_log.hpp"
#include "tomo/pipeline/sector_means.hpp"
#include "tomo/pipeline/settings.hpp"
#include "tomo/pipeline/stage_clock.hpp"
#include "tomo/pipeline/staging_buffers.hpp"
#include "tomo/pipeline/survey.hpp"
#include "tomo/pipeline/work_meter.hpp"

namespace weft::tomo {

/// A band's rows of this rank's projections, as attenuation on the device. What it is made from must outlive
/// it.
class Band {
 public:
  Band(const Communicator& comm, const Device& device, const Survey& survey, const Settings& settings,
       const Chunking& chunking);
  /// Without the arrays.
  static Bytes device_bytes(const Device& device, const Survey& survey, const Settings& settings,
                            const Chunking& chunking);

  /// Collective. Reads each batch while the device filters the one before.
  void load(const Interval& slices, StagingBuffers& staging, StageClock& clock, WorkMeter& progress,
            RepairLog& repairs);
  /// This rank's projections x the rows of a round x width.
  [[nodiscard]] View round(Index index);

 private:
  void clear(const View& last, StagingBuffers& staging) const;
  void read_batches(const References& references, StagingBuffers& staging, StageClock& clock,
                    WorkMeter& progress,
                    const std::function<void(const Interval& batch, const View& images)>& use);

  const Communicator& comm_;
  Device device_;
  const FrameSets& frames_;
  const FrameFlags& flags_;
  Chunking chunking_;
  Interval mine_;
  /// The frames go to the device as they are stored.
  bool sends_16_bits_;
  Array<float> scratch_;
  Array<float> images_;
  Array<float> rounds_;
  Corrector corrector_;
  std::optional<SectorMeans> stripes_;
  std::optional<ImageFilter> filter_;
  std::optional<Aligner> aligner_;
  std::unique_ptr<Kernel> copy_kernel_;
  std::optional<BoxCopy> into_rounds_;
};

}  // namespace weft::tomo
