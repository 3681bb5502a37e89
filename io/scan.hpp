#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "io/frames.hpp"
#include "io/quantities.hpp"
#include "io/scan_layout.hpp"

namespace weft {

/// How far a projection's image has moved, in pixels: to the right, and down.
using Shift = std::array<double, 2>;

/// Where one of the sample's motors stood for each projection.
struct Translation {
  Location location{};
  /// 'x', 'y' or 'z'.
  char axis = 'x';
  /// In metres. Some may not be finite.
  std::vector<double> places{};
};

/// Flats that were taken one after another.
struct FlatSeries {
  /// Their numbers in their stack.
  std::vector<Index> numbers{};
  /// On the scale of the projections' numbers.
  double time = 0;
};

/// A tomographic scan in HDF5 files, in TIFF files or in memory, with its frames sorted into projections,
/// flats and darks. The communicator must outlive it.
class Scan {
 public:
  /// Collective. Throws UsageError for all that can be seen to be wrong without reading the frames.
  Scan(const Communicator& comm, const ScanRequest& request);

  /// The same for frames in memory, of which the references may be none. It has no parts and no files.
  Scan(const Communicator& comm, Frames projections, Frames flats, Frames darks, std::vector<double> angles,
       std::vector<Shift> shifts);

  /// These narrow the scan, once each. They throw UsageError on all ranks alike.
  void keep_projections(Interval some);
  void bin(Index factor);
  /// So many of the flats were taken before the projections, and the others after them.
  void split_flats(Index before);

  /// Without `angles` when those are ignored.
  [[nodiscard]] const ScanParts& parts() const { return layout_.parts; }
  [[nodiscard]] const Frames& projections() const { return projections_; }
  /// There may be none.
  [[nodiscard]] const Frames& flats() const { return flats_; }
  [[nodiscard]] const Frames& darks() const { return darks_; }
  /// One for each projection, in radians, or none at all. Some may not be finite.
  [[nodiscard]] const std::vector<double>& angles() const { return angles_; }
  /// One for each projection, or none at all.
  [[nodiscard]] const std::vector<Shift>& shifts() const { return shifts_; }
  /// By rising time. Flats of unknown times are one series.
  [[nodiscard]] const std::vector<FlatSeries>& flat_series() const { return flat_series_; }
  /// Collective. Those that change between the projections.
  [[nodiscard]] std::vector<Translation> translations();
  /// All that has been read from so far. Only rank 0 knows them all.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
  /// The least host memory that reading the frames takes.
  [[nodiscard]] Bytes reading_bytes() const;
  /// As Frames::read_ahead(), for all its frames.
  [[nodiscard]] std::pair<Bytes, bool> read_ahead(Interval rows, Bytes spare) const;

  /// Collective. In keV and metres. These throw UsageError, naming the flag to use, where the file has no
  /// good value: so ask only for what is needed.
  double energy();
  double distance();
  double pixel_size();

 private:
  Series read(const Location& location);
  bool read_flag(const std::optional<Location>& location);
  Frames open(const Location& location, FrameOrder order);
  Frames open_references(const Location& location);
  std::vector<Index> read_keys();
  std::vector<double> read_exposures(const std::vector<Index>& projections, Index frames);
  std::vector<double> read_angles(const std::vector<Index>& projections, Index frames);
  std::vector<Shift> read_shifts(const std::vector<Index>& projections, Index frames);
  void check_shifts() const;
  double measure(const std::optional<Setting>& setting, Dimension dimension, double largest_plain);
  double square_pixel_size();
  double or_ask_for(std::string_view flag, const std::function<double()>& find) const;

  const Communicator& comm_;
  ScanLayout layout_;
  std::vector<std::filesystem::path> files_;
  /// Unlike the others, these do not stay open.
  std::vector<std::filesystem::path> tiff_files_;
  Index file_count_ = 0;
  Frames projections_;
  Frames flats_;
  Frames darks_;
  std::vector<double> angles_;
  std::vector<Shift> shifts_;
  std::vector<FlatSeries> flat_series_;
  /// The numbers of the projections, before any are dropped.
  std::vector<Index> all_projections_;
};

/// Collective. The positions of the frames of which a part was never written. A part that no frame has, such
/// as the gap between a detector's modules, does not count.
std::vector<Index> unwritten_frames(const Communicator& comm, const Frames& frames);

}  // namespace weft
