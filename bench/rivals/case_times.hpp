#pragma once

#include <string>
#include <vector>

#include "bench/rivals/cases.hpp"
#include "bench/rivals/comparison.hpp"

namespace weft::bench {

struct CaseTimes {
  SpeedCase what{};
  double copy_milliseconds = 0;
  Result cufft{};
  Result vkfft{};
  Result weft{};
};

inline constexpr std::string_view kResultHeader = "copy_ms\tcufft_ms\tvkfft_ms\tweft_ms\terror";

/// A row of the table. A library that has no time gets "-".
std::string format_row(const CaseTimes& row);

/// Comment lines: for each group and for all rows, the geometric mean and the least of the speed-ups over the
/// faster rival. Rows without such a ratio are left out.
std::string summarise(const std::vector<CaseTimes>& table);

}  // namespace weft::bench
