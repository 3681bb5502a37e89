#pragma once

#include "dist/budgets.hpp"
#include "tomo/pipeline/survey.hpp"
#include "tomo/pipeline/tilted_volume.hpp"
#include "transpose/topology.hpp"

namespace weft::tomo {

/// How a reconstruction keeps to its budgets.
struct Fit {
  Transport transport;
  Footprint reserve;
  Footprint budget;
  Chunking chunking;
  /// Of the survey and the bands.
  Footprint footprint;
  std::optional<TiltedLayout> tilted;

  /// Of the whole reconstruction.
  [[nodiscard]] Footprint peak() const;
};

/// Where the slices go, as far as that takes memory.
struct Keeping {
  bool has_preview = false;
  /// The volume is returned, and not written.
  bool has_volume = false;
};

/// Fits a reconstruction into what the ranks have. Its calls are collective, and throw MemoryError for what
/// cannot fit. All that it is given must outlive it.
class Fitter {
 public:
  Fitter(const Communicator& comm, const Device& device, const Scan& scan, const Settings& settings,
         const BudgetFlags& budgets, std::optional<Transport> transport, Keeping keeping);

  /// Before any frame is read. The refusal states enough for any centre, if the slices are as wide as the
  /// detector.
  void require_room_for_survey() const;
  [[nodiscard]] Fit fit(const Survey& survey) const;
  /// Not collective.
  [[nodiscard]] Geometry whole_geometry(const Survey& survey) const;

 private:
  [[nodiscard]] Extents extents(const Survey& survey) const;
  /// What is taken whatever the chunks are: by the driver, the transport, HDF5, the preview and a volume that
  /// is kept.
  [[nodiscard]] Footprint reserve(const Survey& survey, const Topology& topology) const;
  [[nodiscard]] Overhead overhead(const Survey& survey) const;
  [[nodiscard]] Footprint footprint(const Survey& survey, const Chunking& chunking) const;

  const Communicator& comm_;
  const Device& device_;
  const Scan& scan_;
  const Settings& settings_;
  Keeping keeping_;
  Topology topology_;
  Room room_;
};

}  // namespace weft::tomo
