#pragma once

#include <optional>
#include <string_view>
#include <vector>
#include <weftfft/reconstruct.hpp>

#include "core/interval.hpp"
#include "core/text.hpp"
#include "tomo/sweep.hpp"

namespace weft {
class Scan;
}

namespace weft::tomo {

inline Names names_of(Window) { return {"window", {"none", "shepp-logan", "cosine", "hamming", "hann"}}; }
inline Names names_of(Format) { return {"format", {"hdf5", "tiff"}}; }

/// What the frames' values are, and what is done about their faults.
struct FrameFlags {
  /// They need neither flats nor the log.
  bool are_attenuation = false;
  /// What flat - dark is multiplied by. Without flats, that is 1.
  std::optional<double> flat_scale{};
  Repairs repairs{};
  bool keeps_bad_frames = false;
  /// By their numbers in the stack of the projections.
  std::vector<Interval> left_out{};
};

/// How a reconstruction is to treat a scan. The caller gives these settings, `complete` fills in the
/// defaults and what the file states, and a survey of the frames settles the rest.
struct Settings {
  std::optional<Interval> projections{};
  /// The caller gives the slices, the height, the centre and the pixel size for the detector as it is.
  /// `complete` turns them into those of the binned one.
  Index bin = 1;
  /// Empty until the default, all of them, is filled in.
  Interval slices{};
  /// In degrees. A tilt of 0 says that the scan has none, whatever it looks like.
  std::optional<double> tilt{};
  std::optional<Index> height{};
  /// The detector's rows that the slices come from. `complete` fills it in.
  Interval rows{};
  std::optional<double> center{};
  /// In place of the file's angles.
  std::optional<Sweep> sweep{};
  bool admits_wedge = false;
  FrameFlags frames{};
  /// delta / beta.
  std::optional<double> paganin{};
  std::optional<double> energy{};
  std::optional<double> distance{};
  std::optional<double> pixel_size{};
  std::optional<Unsharp> unsharp{};
  bool rings = false;
  /// The widest stripe to remove, if any are.
  std::optional<Index> ring_width{};
  Window window = Window::none;
  Extension extension = Extension::cylinder;
  std::optional<Format> format{};
  bool per_cm = false;
  bool uint16 = false;
  /// The values of the least and the greatest of those 16-bit numbers.
  std::optional<ValueRange> range{};

  [[nodiscard]] Retrieval retrieval() const;
  /// The detector's column in the middle of a binned one.
  [[nodiscard]] double unbinned(double column) const {
    return (column + 0.5) * static_cast<double>(bin) - 0.5;
  }
  [[nodiscard]] bool is_tilted() const { return tilt.value_or(0) != 0; }
  [[nodiscard]] bool has_filter() const { return paganin || unsharp; }
  /// The filter would spread stripes, so they go before it and not from the sinograms.
  [[nodiscard]] bool removes_stripes_first() const { return ring_width && has_filter(); }
  [[nodiscard]] bool removes_stripes_last() const { return ring_width && !has_filter(); }
};

/// Collective. It also narrows the scan. Throws UsageError when the flags do not suit it.
Settings complete(Settings settings, Scan& scan);

}  // namespace weft::tomo
