#pragma once

#include <map>
#include <memory>

#include "device/driver.hpp"
#include "verify/accuracy.hpp"
#include "verify/array_part.hpp"
#include "verify/examples.hpp"

namespace weft::verify {

KernelSource outer_probe_kernel(Element precision);

/// Writes and checks sums of outer products on the device, so that only the factors cross the bus.
///
/// The probe computes in the array's own precision, yet far closer than that precision rounds: each
/// factor is split into a head, so short that products and sums of heads are exact, and a small tail.
class OuterProbe {
 public:
  explicit OuterProbe(Device device) : device_(std::move(device)) {}

  void write(const OuterField& field, const ArrayPart& part, View array);

  /// Compares the array with `scale` times the field.
  ErrorSums compare(const OuterField& field, long double scale, const ArrayPart& part, View array);

 private:
  enum class Task { compare, write };

  ErrorSums run(Task task, const OuterField& field, long double scale, const ArrayPart& part, View array);
  Kernel& kernel_for(Element precision);

  Device device_;
  std::map<Element, std::unique_ptr<Kernel>> kernels_;
};

}  // namespace weft::verify
