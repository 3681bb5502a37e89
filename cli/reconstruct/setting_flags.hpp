#pragma once

#include <optional>
#include <vector>
#include <weftfft/tomo.hpp>

#include "core/interval.hpp"
#include "tomo/sweep.hpp"

namespace weft::cli {

/// What the frames' values are, and what is done about their faults.
struct FrameFlags {
  /// They need neither flats nor the log.
  bool are_attenuation = false;
  /// What flat - dark is multiplied by. Without flats, that is 1.
  std::optional<double> flat_scale{};
  tomo::Repairs repairs{};
  bool keeps_bad_frames = false;
  /// By their numbers in the stack of the projections.
  std::vector<Interval> left_out{};
};

/// How `weftfft reconstruct` is to treat a scan.
struct SettingFlags {
  std::optional<Interval> slices{};
  std::optional<double> center{};
  /// In place of the file's angles.
  std::optional<tomo::Sweep> sweep{};
  bool admits_wedge = false;
  FrameFlags frames{};
  /// delta / beta.
  std::optional<double> paganin{};
  std::optional<double> energy{};
  std::optional<double> distance{};
  std::optional<double> pixel_size{};
  std::optional<tomo::Unsharp> unsharp{};
  bool rings = false;
  std::optional<Index> ring_width{};
  tomo::Window window = tomo::Window::none;
  tomo::Extension extension = tomo::Extension::cylinder;
};

}  // namespace weft::cli
