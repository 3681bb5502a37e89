#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>
#include <weftfft/array.hpp>

#include "device/driver.hpp"
#include "local/formula/statements.hpp"

// What formulas get at a call. It goes to kernels as arguments, so a change leaves queued calls as they were.
namespace weft {

/// Threads may share it.
class ParameterValues {
 public:
  ParameterValues(Parameters first, Element precision) : values_(std::move(first)), precision_(precision) {}

  /// Throws UsageError for an unknown name or a value out of range, and then changes nothing.
  void set(std::string_view name, double value);
  [[nodiscard]] Parameters now() const;

 private:
  mutable std::mutex mutex_;
  Parameters values_;
  Element precision_;
};

/// "alpha = 400, d = 0.5", rounded to that precision. Equal texts mean equal values.
std::string describe(const Parameters& parameters, Element precision);

/// A caller's array, once it is checked.
struct BoundArray {
  Address address{};
  Region region{};
  Bytes bytes = 0;

  [[nodiscard]] bool overlaps(const BoundArray& other) const {
    return overlap(region, bytes, other.region, other.bytes);
  }
};

/// Throws UsageError unless the view suits the array, of which `size` elements are used.
BoundArray bind(const Driver& driver, const FormulaArray& array, const View& view, Index size,
                bool is_written);

struct FormulaValues {
  std::vector<Address> arrays{};
  Parameters parameters{};
  /// For a Map or a Reduce, the elements to run over.
  Index count = 0;
};

/// Where a pass's formula finds its values.
struct FormulaPlace {
  /// The formula's arrays from the first position on are the call's from the second on.
  std::size_t first_array = 0;
  std::size_t first_value = 0;
  /// Of the launch's elements within the domain's box. By default its start.
  Shape origin{};
};

/// Appends a kernel's arguments, as codegen::FormulaFrame lists them.
void append_arguments(std::vector<KernelArgument>& arguments, const Statements& statements,
                      const Domain& domain, const FormulaValues& values, const FormulaPlace& place = {});

}  // namespace weft
