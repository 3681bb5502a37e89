#pragma once

#include <optional>
#include <string_view>
#include <weftfft/tomo.hpp>

#include "cli/reconstruct/setting_flags.hpp"
#include "io/scan.hpp"

namespace weft::cli {

/// What the user asks for, once the flags, the file and the defaults are merged. A survey of the frames
/// settles the rest.
struct Settings {
  Interval slices{};
  std::optional<double> center{};
  std::optional<tomo::Sweep> sweep{};
  bool admits_wedge = false;
  FrameFlags frames{};
  tomo::Retrieval retrieval{};
  /// The widest stripe to remove, if any are.
  std::optional<Index> ring_width{};
  tomo::Window window = tomo::Window::none;
  tomo::Extension extension = tomo::Extension::cylinder;

  [[nodiscard]] bool has_filter() const { return retrieval.paganin || retrieval.unsharp; }
  /// The filter would spread stripes, so they go before it and not from the sinograms.
  [[nodiscard]] bool removes_stripes_first() const { return ring_width && has_filter(); }
};

/// Collective. Throws UsageError when the flags do not suit the scan.
Settings make_settings(const SettingFlags& flags, Scan& scan);

std::string_view name_of(tomo::Window window);
tomo::Window parse_window(std::string_view text);

}  // namespace weft::cli
