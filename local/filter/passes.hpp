#pragma once

#include <optional>
#include <vector>

#include "device/limits.hpp"
#include "local/filter/design.hpp"
#include "local/pass.hpp"

namespace weft {

/// The passes of a filter's apply() or adjoint(), with dense addressing. An axis is padded only as it is
/// transformed, and cropped as it comes back, so no line is all padding. The arguments must outlive it.
class FilterPasses {
 public:
  FilterPasses(const FilterDesign& design, Direction direction, const Limits& limits, Mode mode);

  /// Towards the spectrum along `axes`, on a box that holds `form`. `last_axis` comes as late as it can.
  [[nodiscard]] std::vector<Pass> forth(std::vector<int> axes, Form form,
                                        std::optional<int> last_axis = {}) const;
  /// What undoes those passes.
  [[nodiscard]] std::vector<Pass> back(const std::vector<Pass>& forth) const;
  /// Forth along the last axes that are left, the multiplier, and back.
  [[nodiscard]] std::vector<Pass> around(const std::vector<int>& axes, const Form& form) const;

 private:
  [[nodiscard]] std::optional<Window> window(int axis, Direction direction) const;
  [[nodiscard]] Pass multiplying(Pass pass) const;
  [[nodiscard]] bool fits(const Pass& pass) const;

  const FilterDesign& design_;
  bool is_adjoint_;
  const Limits& limits_;
  Mode mode_;
};

}  // namespace weft
