#pragma once

#include <optional>
#include <string>
#include <vector>
#include <weftfft/local_plan.hpp>

#include "bench/rivals/libraries.hpp"
#include "verify/outer_probe.hpp"

namespace weft::bench {

/// How a library did.
struct Result {
  /// Nothing if it did not take part, or failed.
  std::optional<double> milliseconds{};
  /// The relative L2 error.
  double error = 0;
  /// Why settings of it failed.
  std::vector<std::string> faults{};
};

/// One case in one direction, with the arrays and the known answer that all libraries share.
class Comparison {
 public:
  /// The probe must outlive it.
  Comparison(const Device& device, verify::OuterProbe& probe, const Transform& transform,
             Direction direction);

  [[nodiscard]] View data() { return data_; }
  [[nodiscard]] Variant weft_variant();

  double copy_milliseconds();
  /// The fastest of the variants whose result is right.
  Result best_of(const std::vector<Variant>& variants);

 private:
  /// Throws an Error if the result is beyond the accuracy bound.
  double error_of(const Fft& fft);
  double median_milliseconds(const std::function<void()>& work);
  void restore_noise();

  Device device_;
  verify::OuterProbe& probe_;
  Transform transform_;
  Direction direction_;
  LocalPlan plan_;
  AnyArray data_;
  AnyArray noise_;
  verify::Examples examples_;
};

}  // namespace weft::bench
