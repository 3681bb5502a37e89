#pragma once

#include <vector>

#include "device/driver.hpp"
#include "local/codegen/memory.hpp"
#include "local/planner/pass_plan.hpp"

namespace weft::codegen {

/// What a kernel has around its body: its parameters, tables and shared memory. The parameters are, in order:
/// source, target, first_line, line_count, first_block, scale, sign, the segments' offsets, and each table.
/// A pass that overflows also has `overflow`, which lies as if it held the whole array. A kernel that
/// multiplies has more, which filter/response.hpp lists.
class Frame {
 public:
  Frame(const PassPlan& pass, const KernelPlan& kernel);
  /// The prefix goes before each parameter's name, so that two frames can share a kernel. Any launch covers a
  /// number of lines in `line_counts`.
  Frame(const PassPlan& pass, const KernelPlan& kernel, std::string prefix, Range line_counts);

  [[nodiscard]] const PassPlan& pass() const { return pass_; }
  [[nodiscard]] const KernelPlan& kernel() const { return kernel_; }
  [[nodiscard]] const Tile& tile() const { return kernel_.tile; }
  [[nodiscard]] Code& code() { return code_; }

  /// What the lines go through: the pass's own kind, and after turn() its way back.
  [[nodiscard]] LineKind kind() const {
    return is_going_back_ ? pass_.lines.way_back.value() : pass_.lines.kind;
  }
  [[nodiscard]] const Reduction& reduction() const {
    return is_going_back_ ? pass_.reduction_back.value() : pass_.reduction;
  }
  void go_back() { is_going_back_ = true; }

  /// A launch covers `line_count` lines of the pass from `first_line` on.
  [[nodiscard]] const Int& first_line() const { return first_line_; }
  [[nodiscard]] const Int& line_count() const { return line_count_; }
  [[nodiscard]] const Int& block() const { return block_; }
  [[nodiscard]] const Int& thread() const { return thread_; }
  [[nodiscard]] const Real& scale() const { return scale_; }
  /// -1 conjugates on the way in and out, which turns a c2c into its inverse.
  [[nodiscard]] const Real& sign() const { return sign_; }

  /// The overflow buffer takes their place where `is_within` does not hold.
  [[nodiscard]] Memory source(bool is_complex, const Bool& is_within = true);
  [[nodiscard]] Memory target(bool is_complex, const Bool& is_within = true);
  /// Where the table of offsets puts one of the target's scattered segments.
  [[nodiscard]] Memory target_segment(const Int& segment, bool is_complex);
  [[nodiscard]] Memory shared(bool is_complex);

  [[nodiscard]] Complex entry(const Table& table, const Int& index);
  [[nodiscard]] Int entry(const RaderOrder& order, const Int& index);
  [[nodiscard]] Complex entry(const Twiddles& twiddles, const Int& row, const Int& column);
  [[nodiscard]] Complex root(const Roots& roots, const Int& index);

  [[nodiscard]] std::string parameters() const;
  /// The whole kernel, named after its text.
  [[nodiscard]] KernelSource finish() const;

 private:
  [[nodiscard]] std::string table_name(const Table& table) const;
  [[nodiscard]] std::string buffer_or_overflow(std::string_view name, const Bool& is_within) const;
  [[nodiscard]] Memory global(const std::string& pointer, bool is_complex, Memory::Access access);
  [[nodiscard]] Memory::Access target_access() const;

  const PassPlan& pass_;
  const KernelPlan& kernel_;
  std::string prefix_;
  Code code_;
  Int first_line_;
  Int line_count_;
  Int block_;
  Int thread_;
  Real scale_;
  Real sign_;
  bool is_going_back_ = false;
};

/// `text` is the parameters and the body. The name is the stem and a hash of all that.
KernelSource named_kernel(const std::string& stem, const Tile& tile, Bytes shared_bytes,
                          const std::string& text);

}  // namespace weft::codegen
