#pragma once

#include <vector>

#include "local/codegen/formula_inputs.hpp"
#include "local/codegen/memory.hpp"
#include "local/planner/pass_plan.hpp"

namespace weft::codegen {

/// What a kernel has around its body: its parameters, tables and shared memory. The parameters are, in order:
/// source, target, first_line, line_count, first_block, scale, sign, the two weights, the segments' offsets,
/// and each table. A pass that overflows also has `overflow`, which lies as if it held the whole array. A
/// kernel that multiplies has more, which filter/response.hpp lists. Last come those of its formulas for the
/// load and the store.
class Frame {
 public:
  /// Any launch covers a number of lines in `line_counts`.
  Frame(const PassPlan& pass_plan, const KernelPlan& kernel_plan, std::string name_prefix, Range line_counts);

  const PassPlan& pass;
  const KernelPlan& kernel;
  const Tile& tile;
  /// Goes before each parameter's name, so that two frames can share a kernel.
  const std::string prefix;
  Code code;
  /// A launch covers `line_count` lines of the pass from `first_line` on.
  const Int first_line;
  const Int line_count;
  /// The tile's number. The blocks of a cluster share it, and differ in their rank.
  const Int block;
  const Int thread;
  const Int rank;
  const Real scale;
  /// -1 conjugates on the way in and out, which turns a c2c into its inverse.
  const Real sign;
  /// Pass::end_weight(), and its reciprocal.
  const Real weight_in;
  const Real weight_out;

  /// What the lines go through: the pass's own kind, and after go_back() its way back.
  [[nodiscard]] LineKind kind() const {
    return is_going_back_ ? pass.lines.way_back.value() : pass.lines.kind;
  }
  [[nodiscard]] const Reduction& reduction() const {
    return is_going_back_ ? pass.reduction_back.value() : pass.reduction;
  }
  void go_back() { is_going_back_ = true; }

  /// A result as it is stored.
  [[nodiscard]] Complex scaled(const Complex& value) const {
    return {value.re * scale, value.im * (scale * sign)};
  }

  /// A pointer to the bytes of "source" or "target", or of the overflow buffer where `is_within` does not
  /// hold.
  [[nodiscard]] std::string buffer_or_overflow(std::string_view name, const Bool& is_within = true) const;
  /// The same for where the table of offsets puts one of the target's scattered segments.
  [[nodiscard]] std::string target_segment(const Int& segment) const;
  /// The elements at such a pointer, with the kernel's hints for that end.
  [[nodiscard]] Memory source(bool is_complex, const std::string& base);
  [[nodiscard]] Memory target(bool is_complex, const std::string& base);
  [[nodiscard]] Memory shared(bool is_complex);
  /// The points in the shared memory of any block of the cluster.
  [[nodiscard]] Memory shared_of(const Int& block_rank);

  [[nodiscard]] Complex entry(const Table& table, const Int& index);
  [[nodiscard]] Int entry(const RaderOrder& order, const Int& index);
  [[nodiscard]] Complex entry(const Twiddles& twiddles, const Int& row, const Int& column);
  [[nodiscard]] Complex root(const Roots& roots, const Int& index);

  /// Nothing unless this kernel applies the formula for that end of the pass.
  [[nodiscard]] std::optional<FormulaFrame> load_formula();
  [[nodiscard]] std::optional<FormulaFrame> store_formula();

  [[nodiscard]] std::string parameters();

 private:
  [[nodiscard]] std::string table_name(const Table& table) const;
  [[nodiscard]] Memory global(const std::string& pointer, bool is_complex, Memory::Access access);

  bool is_going_back_ = false;
};

}  // namespace weft::codegen
