#include "local/codegen/frame.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "local/codegen/response.hpp"
#include "local/formula/end_formulas.hpp"
#include "local/planner/pass_tables.hpp"

namespace weft::codegen {
namespace {

// The block's number among all launches, divided by the cluster's size or reduced modulo that.
std::string of_launch(const std::string& prefix, char operation, Index cluster) {
  const std::string number = prefix + "first_block + BLOCK";
  return cluster > 1 ? fmt::format("(u32)({}) {} {}", number, operation, cluster) : number;
}

}  // namespace

Frame::Frame(const PassPlan& pass_plan, const KernelPlan& kernel_plan, std::string name_prefix,
             Range line_counts)
    : pass(pass_plan),
      kernel(kernel_plan),
      tile(kernel.tile),
      prefix(std::move(name_prefix)),
      code(pass.lines.precision(), pass.largest_narrow_index),
      first_line(Int::define(code, prefix + "first_line", {0, pass.lines.count() - 1})),
      line_count(Int::define(code, prefix + "line_count", line_counts)),
      block(Int::define(code, of_launch(prefix, '/', tile.cluster),
                        {0, ceil_div(line_counts.high * kernel.pieces, tile.lines) - 1})),
      thread(Int::define(code, "THREAD", {0, tile.threads - 1})),
      rank(tile.cluster > 1 ? Int::define(code, of_launch(prefix, '%', tile.cluster), {0, tile.cluster - 1})
                            : Int(0)),
      scale(Real::define(code, prefix + "scale")),
      sign(pass.lines.kind == LineKind::c2c && !pass.lines.way_back ? Real::define(code, prefix + "sign")
                                                                    : Real(1)),
      weight_in(code, prefix + "weight_in"),
      weight_out(code, prefix + "weight_out") {}

Memory Frame::global(const std::string& pointer, bool is_complex, Memory::Access access) {
  const std::string type = fmt::format("GLOBAL {}*", code.type_of(is_complex));
  return {code, Code::name(code.define(type, fmt::format("({})({})", type, pointer))), is_complex, access};
}

std::string Frame::buffer_or_overflow(std::string_view name, const Bool& is_within) const {
  const auto at = [&](std::string_view buffer) { return fmt::format("AT(char, {}{})", prefix, buffer); };
  if (const std::optional<bool> known = is_within.known()) return at(*known ? name : "overflow");
  return fmt::format("({}) ? {} : {}", is_within.text(), at(name), at("overflow"));
}

std::string Frame::target_segment(const Int& segment) const {
  return fmt::format("AT(char, {0}target) + READ_ONLY(AT(i64, {0}offsets) + {1})", prefix, segment.text());
}

Memory Frame::source(bool is_complex, const std::string& base) {
  if (kernel.hints.loads_once) return global(base, is_complex, Memory::Access::loads_once);
  return global(base, is_complex,
                kernel.hints.loads_widely ? Memory::Access::wide_loads : Memory::Access::read_write);
}

Memory Frame::target(bool is_complex, const std::string& base) {
  return global(base, is_complex,
                kernel.hints.stores_past ? Memory::Access::stores_past : Memory::Access::read_write);
}

Memory Frame::shared(bool is_complex) {
  return {code, is_complex ? "points" : fmt::format("((LOCAL {}*)points)", code.real_type()), is_complex};
}

Memory Frame::shared_of(const Int& block_rank) {
  if (tile.cluster == 1) return shared(true);
  const std::string type = fmt::format("LOCAL {}*", code.complex_type());
  return {code, Code::name(code.define(type, fmt::format("IN_BLOCK(points, {})", block_rank.text()))), true};
}

std::string Frame::table_name(const Table& table) const {
  const auto found = std::ranges::find(kernel.tables, table);
  if (found == kernel.tables.end())
    fail<Error>("Internal error: a kernel reads a table that its plan lacks.");
  return fmt::format("{}table{}", prefix, found - kernel.tables.begin());
}

Complex Frame::entry(const Table& table, const Int& index) {
  const std::string pointer = fmt::format("AT({}, {})", code.complex_type(), table_name(table));
  return Memory(code, pointer, true, Memory::Access::read_only).load(index);
}

Int Frame::entry(const RaderOrder& order, const Int& index) {
  return Int::define(code, fmt::format("READ_ONLY(AT(i32, {}) + {})", table_name(order), index.text()),
                     {1, order.prime - 1});
}

Complex Frame::entry(const Twiddles& twiddles, const Int& row, const Int& column) {
  if ((row.known() == 0 && twiddles.rows.first == 0) || column.known() == 0) return {1};
  return entry(twiddles, row * twiddles.columns + column);
}

Complex Frame::root(const Roots& roots, const Int& index) {
  const std::vector<Roots> factors = root_factors(roots, pass.method);
  if (factors.size() == 1) return entry(roots, index);
  const Index size = factors[0].exponents.count;
  const Complex low = entry(factors[0], index % size);
  return low * entry(factors[1], index / size);
}

std::optional<FormulaFrame> Frame::load_formula() {
  const EndFormula* const formula = pass.load_formula(kernel);
  if (formula == nullptr) return {};
  return FormulaFrame(code, formula->statements, formula->domain, prefix + "load_", 1);
}

std::optional<FormulaFrame> Frame::store_formula() {
  const EndFormula* const formula = pass.store_formula(kernel);
  if (formula == nullptr) return {};
  return FormulaFrame(code, formula->statements, formula->domain, prefix + "store_", 1);
}

std::string Frame::parameters() {
  std::string text = fmt::format(
      "BUFFER({0}source), BUFFER({0}target), i64 {0}first_line, i64 {0}line_count, i64 {0}first_block, "
      "{1} {0}scale, {1} {0}sign,\n    {1} {0}weight_in, {1} {0}weight_out, BUFFER({0}offsets)",
      prefix, code.real_type());
  for (const Table& table : kernel.tables) text += fmt::format(", BUFFER({})", table_name(table));
  if (pass.lines.overflows()) text += fmt::format(", BUFFER({}overflow)", prefix);
  if (pass.multiplies(kernel)) text += response_parameters(*pass.lines.response, code);
  for (const std::optional<FormulaFrame>& formula : {load_formula(), store_formula()})
    text += formula ? formula->parameters() : "";
  return text;
}

}  // namespace weft::codegen
