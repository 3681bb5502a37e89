#include "local/formula/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <ranges>

#include "core/box.hpp"
#include "core/fail.hpp"
#include "core/fork_guard.hpp"
#include "device/device_state.hpp"
#include "local/call.hpp"
#include "local/formula/formula_text.hpp"

namespace weft {

void ParameterValues::set(std::string_view name, double value) {
  refuse_forked_child();
  const std::scoped_lock lock(mutex_);
  const auto found = values_.find(std::string(name));
  if (found == values_.end()) {
    fail<UsageError>("'{}' is not among the parameters ({}).", printable(name),
                     fmt::join(values_ | std::views::keys, ", "));
  }
  check_value(name, value, precision_);
  found->second = value;
}

Parameters ParameterValues::now() const {
  refuse_forked_child();
  const std::scoped_lock lock(mutex_);
  return values_;
}

std::string describe(const Parameters& parameters, Element precision) {
  std::string text;
  for (const auto& [name, value] : parameters) {
    // Adding 0 turns -0 into 0.
    const std::string number =
        is_double(precision) ? fmt::to_string(value + 0) : fmt::to_string(static_cast<float>(value) + 0);
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", name, number);
  }
  return text;
}

BoundArray bind(const Driver& driver, const FormulaArray& array, const View& view, Index size,
                bool is_written) {
  const std::string name = fmt::format("array `{}`", array.name);
  const ArrayUse use{.name = name, .element = array.element, .size = size, .is_written = is_written};
  const Region region = check_array(driver, view, use);
  // An empty view goes unchecked, so its handle must reach no driver.
  return {size > 0 ? address_of(view) : Address{}, region, use.bytes};
}

void append_arguments(std::vector<KernelArgument>& arguments, const Statements& statements,
                      const Domain& domain, const FormulaValues& values, const FormulaPlace& place) {
  const Shape& origin = place.origin;
  for (std::size_t i = place.first_array; i < statements.arrays.size(); ++i) {
    if (!statements.is_read(i) && !statements.is_written(i)) continue;
    const FormulaArray& array = statements.arrays[i];
    Address address = values.arrays.at(place.first_value + i - place.first_array);
    if (!origin.empty()) {
      const Shape strides = dense_strides(with_ghosts(domain.box, array.ghosts).shape);
      address.offset += std::inner_product(origin.begin(), origin.end(), strides.begin(), Index{0}) *
                        bytes_of(array.element);
    }
    arguments.emplace_back(address);
  }
  for (std::size_t axis = 0; axis < domain.shape.size(); ++axis)
    arguments.emplace_back(domain.box.start[axis] + (origin.empty() ? 0 : origin[axis]));
  for (const double value : values.parameters | std::views::values)
    arguments.push_back(real_argument(value, statements.precision));
}

}  // namespace weft
