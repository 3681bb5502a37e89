#pragma once

#include <array>
#include <string_view>

namespace weft::tomo {

/// What a reconstruction spends its time on. Those from `upload` to `download` are the device's, and overlap
/// the host's.
enum class Stage {
  plan,
  center,
  read,
  upload,
  filter,
  exchange,
  rings,
  ramp,
  back_project,
  iterate,
  download,
  write,
  total
};

inline constexpr auto kStageNames =
    std::to_array<std::string_view>({"plan", "center", "read", "upload", "filter", "exchange", "rings",
                                     "ramp", "back_project", "iterate", "download", "write", "total"});

struct StageSeconds {
  std::array<double, kStageNames.size()> all{};

  double& operator[](Stage stage) { return all.at(static_cast<std::size_t>(stage)); }
  double operator[](Stage stage) const { return all.at(static_cast<std::size_t>(stage)); }
  StageSeconds& operator+=(const StageSeconds& more) {
    for (std::size_t i = 0; i < all.size(); ++i) all.at(i) += more.all.at(i);
    return *this;
  }
};

}  // namespace weft::tomo
