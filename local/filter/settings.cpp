#include "local/filter/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iterator>
#include <ranges>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "device/device_state.hpp"
#include "local/formula/formula_text.hpp"
#include "local/formula/values.hpp"

namespace weft {

FilterSettings::FilterSettings(const Driver& driver, const FilterDesign& design, const Box& spectrum_box)
    : driver_(driver),
      element_(design.multiplier_element()),
      takes_array_(design.response.formula.empty()),
      array_size_(spectrum_box.size()),
      arguments_{Address{}, real_argument(1, element_)} {
  arguments_.insert(arguments_.end(), spectrum_box.start.begin(), spectrum_box.start.end());
  if (takes_array_) return;
  parameters_ = std::get<Formula>(design.filtering.multiplier).parameters;
  arguments_.resize(arguments_.size() + parameters_.size());
  for (const auto& [name, value] : parameters_) set(name, value);
}

void FilterSettings::set(std::string_view parameter, double value) {
  const auto found = parameters_.find(std::string(parameter));
  if (found == parameters_.end()) {
    fail<UsageError>("'{}' is not among the filter's parameters ({}).", printable(parameter),
                     fmt::join(parameters_ | std::views::keys, ", "));
  }
  check_value(parameter, value, real_of(element_));
  found->second = value;
  *(arguments_.end() - std::distance(found, parameters_.end())) = real_argument(value, element_);
}

void FilterSettings::set_array(const View& array) {
  if (!takes_array_) fail<UsageError>("The filter's multiplier is a formula, so it takes no array.");
  array_region_ = check_array(driver_, array, {"multiplier array", element_, array_size_});
  // An empty view goes unchecked, so its handle must reach no driver.
  arguments_[kMultiplierArray] = array_size_ > 0 ? address_of(array) : Address{};
}

std::string FilterSettings::parameters() const { return describe(parameters_, element_); }

Call FilterSettings::complete(Call call, const Signature& signature, Direction direction) {
  if (takes_array_ && array_size_ > 0 && !array_region_)
    fail<UsageError>("The filter's multiplier is an array, and set_multiplier() has not provided it yet.");
  const Bytes bytes = signature.output.bytes();
  const auto keep_apart = [&](Address written) {
    if (overlap(driver_.locate(written, bytes), bytes, *array_region_, array_size_ * bytes_of(element_))) {
      fail<UsageError>("The multiplier overlaps an array that the call writes to.");
    }
  };
  if (takes_array_ && array_size_ > 0 && bytes > 0 && signature.residence == Residence::device) {
    keep_apart(call.target);
    if (signature.placement == Placement::overwrite_input) keep_apart(call.source);
  }
  arguments_[kConjugation] = real_argument(direction == kApply ? 1 : -1, element_);
  call.direction = direction;
  call.response = arguments_;
  return call;
}

}  // namespace weft
