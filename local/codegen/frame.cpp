#include "local/codegen/frame.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "local/codegen/response.hpp"
#include "local/planner/pass_tables.hpp"

namespace weft::codegen {

Frame::Frame(const PassPlan& pass, const KernelPlan& kernel)
    : Frame(pass, kernel, {}, {1, pass.lines_per_round}) {}

Frame::Frame(const PassPlan& pass, const KernelPlan& kernel, std::string prefix, Range line_counts)
    : pass_(pass),
      kernel_(kernel),
      prefix_(std::move(prefix)),
      code_(pass.lines.precision(), pass.largest_narrow_index),
      first_line_(Int::define(code_, prefix_ + "first_line", {0, pass.lines.count() - 1})),
      line_count_(Int::define(code_, prefix_ + "line_count", line_counts)),
      block_(Int::define(code_, prefix_ + "first_block + BLOCK",
                         {0, ceil_div(line_counts.high * kernel.pieces, kernel.tile.lines) - 1})),
      thread_(Int::define(code_, "THREAD", {0, kernel.tile.threads - 1})),
      scale_(Real::define(code_, prefix_ + "scale")),
      sign_(pass.lines.kind == LineKind::c2c && !pass.lines.way_back ? Real::define(code_, prefix_ + "sign")
                                                                     : Real(1)) {}

Memory Frame::global(const std::string& pointer, bool is_complex, Memory::Access access) {
  const std::string type = fmt::format("GLOBAL {}*", element_type(code_, is_complex));
  return {code_, Code::name(code_.define(type, fmt::format("({})({})", type, pointer))), is_complex, access};
}

Memory::Access Frame::target_access() const {
  return kernel_.hints.stores_past ? Memory::Access::stores_past : Memory::Access::read_write;
}

std::string Frame::buffer_or_overflow(std::string_view name, const Bool& is_within) const {
  const auto at = [&](std::string_view buffer) { return fmt::format("AT(char, {}{})", prefix_, buffer); };
  if (const std::optional<bool> known = is_within.known()) return at(*known ? name : "overflow");
  return fmt::format("({}) ? {} : {}", is_within.text(), at(name), at("overflow"));
}

Memory Frame::source(bool is_complex, const Bool& is_within) {
  return global(buffer_or_overflow("source", is_within), is_complex,
                kernel_.hints.loads_widely ? Memory::Access::wide_loads : Memory::Access::read_write);
}

Memory Frame::target(bool is_complex, const Bool& is_within) {
  return global(buffer_or_overflow("target", is_within), is_complex, target_access());
}

Memory Frame::target_segment(const Int& segment, bool is_complex) {
  return global(
      fmt::format("AT(char, {0}target) + READ_ONLY(AT(i64, {0}offsets) + {1})", prefix_, segment.text()),
      is_complex, target_access());
}

Memory Frame::shared(bool is_complex) {
  return {code_, is_complex ? "points" : fmt::format("((LOCAL {}*)points)", code_.real_type()), is_complex};
}

std::string Frame::table_name(const Table& table) const {
  const auto found = std::ranges::find(kernel_.tables, table);
  if (found == kernel_.tables.end())
    fail<Error>("Internal error: a kernel reads a table that its plan lacks.");
  return fmt::format("{}table{}", prefix_, found - kernel_.tables.begin());
}

Complex Frame::entry(const Table& table, const Int& index) {
  const std::string pointer = fmt::format("AT({}, {})", code_.complex_type(), table_name(table));
  return Memory(code_, pointer, true, Memory::Access::read_only).load(index);
}

Int Frame::entry(const RaderOrder& order, const Int& index) {
  return Int::define(code_, fmt::format("READ_ONLY(AT(i32, {}) + {})", table_name(order), index.text()),
                     {1, order.prime - 1});
}

Complex Frame::entry(const Twiddles& twiddles, const Int& row, const Int& column) {
  if ((row.known() == 0 && twiddles.rows.first == 0) || column.known() == 0) return {1};
  return entry(twiddles, row * twiddles.columns + column);
}

Complex Frame::root(const Roots& roots, const Int& index) {
  const std::vector<Roots> factors = root_factors(roots, pass_.method);
  if (factors.size() == 1) return entry(roots, index);
  const Index size = factors[0].exponents.count;
  const Complex low = entry(factors[0], index % size);
  return low * entry(factors[1], index / size);
}

std::string Frame::parameters() const {
  std::string text = fmt::format(
      "BUFFER({0}source), BUFFER({0}target), i64 {0}first_line, i64 {0}line_count, i64 {0}first_block, "
      "{1} {0}scale, {1} {0}sign,\n    BUFFER({0}offsets)",
      prefix_, code_.real_type());
  for (const Table& table : kernel_.tables) text += fmt::format(", BUFFER({})", table_name(table));
  if (pass_.lines.overflows()) text += fmt::format(", BUFFER({}overflow)", prefix_);
  if (pass_.multiplies(kernel_)) text += response_parameters(*pass_.lines.response, code_);
  return text;
}

KernelSource Frame::finish() const {
  std::string text = '(' + parameters() + ") {\n";
  if (const Index points = tile().shared_bytes / bytes_of(complex_of(code_.precision())); points > 0) {
    text += fmt::format("  SHARED({}, points, {});\n", code_.complex_type(), points);
  }
  text += code_.text() + "}\n";
  KernelSource kernel = named_kernel(fmt::format("{}_{}", name_of(pass_.lines.kind), pass_.lines.length),
                                     tile(), tile().shared_bytes, text);
  kernel.text.insert(0, code_.functions());
  return kernel;
}

KernelSource named_kernel(const std::string& stem, const Tile& tile, Bytes shared_bytes,
                          const std::string& text) {
  const std::string head = fmt::format("KERNEL({}, {}) ", tile.threads, tile.blocks_per_unit);
  const std::string name = fmt::format("{}_{:016x}", stem, std::hash<std::string>()(head + text));
  return {name, head + name + text, static_cast<int>(tile.threads), shared_bytes};
}

}  // namespace weft::codegen
