#pragma once

#include <functional>
#include <weftfft/array.hpp>

#include "core/element.hpp"
#include "device/driver.hpp"
#include "local/planner/layout.hpp"

namespace weft {

struct FormulaValues;

/// The arguments of forward() or inverse(), once they are checked.
struct Call {
  Direction direction = Direction::forward;
  Address source{};
  Address target{};
  Stream stream{};
  /// For a filter's kernel that multiplies.
  std::span<const KernelArgument> response{};
  /// The direction runs as the adjoint of the other one.
  bool is_adjoint = false;
  /// The sources and targets of further fields, which go through the same tasks.
  std::vector<std::pair<Address, Address>> later_fields{};
  std::shared_ptr<const FormulaValues> formulas{};
  /// For a non-uniform transform: queues its spreading or its interpolation on the call's stream.
  std::function<void(Address grid)> gridding{};
};

/// A number for a kernel of that element's precision.
KernelArgument real_argument(long double value, Element element);

/// What a call does with one of the caller's arrays.
struct ArrayUse {
  /// "input array"
  std::string_view name;
  Element element;
  Index size;
  Bytes bytes = size * bytes_of(element);
  bool is_written = false;
  Element alignment = element;
  /// Nothing for a call that has no form for host arrays.
  std::optional<Residence> residence{};
};

/// Throws UsageError if the stream is being captured. `why` says what the call does that a graph cannot hold.
void refuse_capture(const Driver& driver, Stream stream, std::string_view why);

/// The region that the call uses. Throws UsageError for a view that does not suit it.
Region check_array(const Driver& driver, const View& view, const ArrayUse& use);

/// Throws UsageError unless the arrays have the right type, size and alignment, and overlap as the placement
/// says.
Call check_call(const Driver& driver, const Signature& signature, Direction direction, const View& source,
                const View& target, Stream stream);

/// The same for the one array of a call in place.
Call check_call(const Driver& driver, const Signature& signature, Direction direction, const View& data,
                Stream stream);

}  // namespace weft
