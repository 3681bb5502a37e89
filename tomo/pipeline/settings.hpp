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
inline Names names_of(Method) { return {"method", {"fbp", "cgls", "tv"}}; }

/// A contact sheet has at most so many slices.
inline constexpr Index kMostCenters = 400;

/// Which of the sample's translations moves its image along one of the detector's axes, and which way.
struct Motor {
  /// 'x', 'y' or 'z', or '0' for none.
  char axis = '0';
  double sign = 1;
};

/// To the right, and down.
using Motors = std::array<Motor, 2>;

/// These two use the form "x,-y". The first throws UsageError.
Motors parse_motors(std::string_view text);
std::string format_motors(const Motors& motors);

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
  std::optional<Index> flats_before{};
  /// Flats of different times are averaged, and not interpolated.
  bool has_mean_flat = false;
};

/// How a reconstruction is to treat a scan. The caller gives these settings, `complete` fills in the
/// defaults and what the file states, and a survey of the frames settles the rest.
struct Settings {
  std::optional<Interval> projections{};
  /// The caller gives the slices, the region, the height, the centres and the pixel size for the detector as
  /// it is. `complete` turns them into those of the binned one.
  Index bin = 1;
  /// Empty until the default, all of them, is filled in.
  FrameRows slices{};
  std::optional<SliceRegion> region{};
  /// In degrees. A tilt of 0 says that the scan has none, whatever it looks like.
  std::optional<double> tilt{};
  std::optional<Index> height{};
  /// The detector's rows from the first to the last that the slices come from. `complete` fills it in.
  Interval rows{};
  /// With a sweep, `complete` makes this the middle one.
  std::optional<double> center{};
  std::optional<CenterSweep> center_sweep{};
  /// In degrees. By default it is searched for.
  std::optional<double> lean{};
  std::optional<Motors> motors{};
  bool ignores_translations = false;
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
  Method method = Method::fbp;
  std::optional<Index> iterations{};
  bool is_positive = false;
  /// As a part of the sample's usual density.
  std::optional<double> tv_weight{};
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
  /// The sweep's centres, on the detector as it is.
  [[nodiscard]] std::vector<double> swept_centers() const;
  /// The column of the binned detector for one of the detector as it is.
  [[nodiscard]] double binned(double column, Index width) const;
  /// Whether the slices are made once all their rows of all projections are there, and not round by round.
  [[nodiscard]] bool needs_all_rows() const { return is_tilted() || method != Method::fbp || center_sweep; }
  /// The slices on either side that bear on a slice.
  [[nodiscard]] Index overlap() const { return method == Method::tv ? 16 : 0; }
  /// `rows` with that overlap, on a detector of that height.
  [[nodiscard]] Interval solved_rows(Index detector_height) const;
  /// The part of the slices, which have that width, that is kept. With `checks`, it throws UsageError for a
  /// region that is not within them.
  [[nodiscard]] Box kept_box(Index width, bool checks) const;
};

/// Collective. It also narrows the scan. Throws UsageError when the flags do not suit it.
Settings complete(Settings settings, Scan& scan);

}  // namespace weft::tomo
