#pragma once

#include "local/codegen/number.hpp"
#include "local/planner/pointwise.hpp"

namespace weft::codegen {

/// How a reduction's kernel gathers its totals, and leaves their parts in the buffer `parts`. It may use the
/// doubles `sums` in shared memory. Without shells, the order of all additions depends on the sizes alone.
class Totals {
 public:
  /// Records the start of the kernel.
  Totals(Code& code, const PointwisePlan& plan);

  /// The values of all nodes at an element, and at the one of a half spectrum that it also stands for.
  struct Terms {
    std::vector<Complex> own;
    Bool has_mirror = false;
    std::vector<Complex> mirror{};
  };

  void add(const Terms& terms) const;
  /// Every thread must reach this.
  void finish() const;
  [[nodiscard]] Bytes shared_bytes() const;

 private:
  void add_to_thread(const std::vector<Complex>& values) const;
  void add_to_shell(const Real& shell, const std::vector<Real>& sums) const;
  [[nodiscard]] Index shell_sums() const { return plan_.shells * std::ssize(totals_); }

  Code& code_;
  const PointwisePlan& plan_;
  const std::vector<Total>& totals_;
};

}  // namespace weft::codegen
