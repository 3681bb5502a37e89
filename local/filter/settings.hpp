#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include <weftfft/formulas.hpp>

#include "local/call.hpp"
#include "local/filter/design.hpp"

namespace weft {

/// What may change between a filter's calls: the formula's parameters, or the array. They are arguments of a
/// kernel, so a change leaves the calls that are queued as they were.
class FilterSettings {
 public:
  /// The driver must outlive it.
  FilterSettings(const Driver& driver, const FilterDesign& design, const Box& spectrum_box);

  /// These throw UsageError, and then change nothing.
  void set(std::string_view parameter, double value);
  void set_array(const View& array);

  /// "alpha = 400, d = 0.5". Equal texts mean equal values.
  [[nodiscard]] std::string parameters() const;

  /// Checks the arrays of apply() or adjoint(): a source and a target, or one in place. The call is good
  /// until the next.
  template <class... Arrays>
  Call check_call(const Signature& signature, Direction direction, Stream stream, const Arrays&... arrays) {
    return complete(weft::check_call(driver_, signature, kApply, arrays..., stream), signature, direction);
  }

 private:
  Call complete(Call call, const Signature& signature, Direction direction);

  const Driver& driver_;
  Element element_;
  bool takes_array_;
  Index array_size_;
  /// Set once there is an array.
  std::optional<Region> array_region_;
  Parameters parameters_;
  /// In the order that response.hpp gives.
  std::vector<KernelArgument> arguments_;
};

}  // namespace weft
