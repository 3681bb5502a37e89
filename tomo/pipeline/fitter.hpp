#pragma once

#include "dist/budgets.hpp"
#include "tomo/pipeline/survey.hpp"
#include "tomo/pipeline/volume_layout.hpp"
#include "transpose/topology.hpp"

namespace weft::tomo {

/// How the reading of some rows keeps to the budgets.
struct Fit {
  Chunking chunking;
  /// Of the survey and the bands.
  Footprint footprint;
  /// What the exchange may take beyond its footprint.
  Footprint spare;
};

/// Where the slices go, as far as that takes memory.
struct Keeping {
  bool has_preview = false;
  /// The volume is returned, and not written.
  bool has_volume = false;
};

Footprint larger_of(const Footprint& a, const Footprint& b);

/// Fits a reconstruction into what the ranks have. Its calls are collective, and throw MemoryError for what
/// cannot fit. All that it is given must outlive it.
class Fitter {
 public:
  Fitter(const Communicator& comm, const Device& device, const Scan& scan, const Settings& settings,
         const BudgetFlags& budgets, std::optional<Transport> transport, Keeping keeping);

  /// Before any frame is read. The refusal states enough for any centre, if the slices are as wide as the
  /// detector. The scan may read ahead with what is left.
  void make_room_for_survey();
  /// Not collective.
  void require_room_for_whole_frames();
  /// For those slices or, where the method needs all rows at once, for those rows.
  [[nodiscard]] Fit fit(const Survey& survey, const FrameRows& rows) const;
  /// These three are for the work on all rows that follows. With `block_rows` above 0, a solver takes so
  /// many.
  [[nodiscard]] TiltedLayout tilted_layout(const Survey& survey) const;
  [[nodiscard]] SolverLayout solver_layout(const Survey& survey, Index block_rows) const;
  [[nodiscard]] Footprint sweep_footprint(const Survey& survey) const;
  /// Leaves the scan what a reconstruction with that peak does not need, and returns the peak with that.
  Footprint make_room_for(const Footprint& peak);

  [[nodiscard]] Transport transport() const { return topology_.transport(); }

 private:
  [[nodiscard]] Extents extents(const Survey& survey, const FrameRows& rows) const;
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
  /// What the scan takes to read ahead, and whether a band then unpacks nothing anew.
  std::pair<Bytes, bool> ahead_;
};

}  // namespace weft::tomo
