#include "local/codegen/kernel.hpp"

#include <fmt/format.h>

#include "core/element.hpp"
#include "local/codegen/block.hpp"

namespace weft::codegen {
namespace {

void record_body(Frame& frame) {
  const Block block(frame);
  frame.kernel.role == Role::whole ? record_whole_line(block) : record_long_line(block);
}

// `text` is the parameters and the body. The name is the stem and a hash of all that.
KernelSource named_kernel(const std::string& stem, const Tile& tile, Bytes shared_bytes,
                          const std::string& text) {
  const std::string head = fmt::format("KERNEL({}, {}) ", tile.threads, tile.blocks_per_unit);
  const std::string name = fmt::format("{}_{:016x}", stem, std::hash<std::string>()(head + text));
  return {name, head + name + text, static_cast<int>(tile.threads), shared_bytes};
}

std::string stem_of(const PassPlan& pass) {
  return fmt::format("{}_{}", name_of(pass.lines.kind), pass.lines.length);
}

// A fused kernel's blocks draw tickets, and a block waits only for tickets before its own. Those blocks have
// started, so the wait ends in whatever order the device runs them.
//
// The passes' tiles alternate evenly, so that memory and the cache are both busy. The first pass has
// ticket * a_tiles / step tiles before a ticket, which is its own if that count is about to rise.
//
// A counter gets one from each tile that is awaited, and then one from each that has waited. The last leaves
// it at 0 for the next launch.
//
// PoCL miscompiles a branch with barriers in it unless a barrier follows.
constexpr std::string_view kSkeleton = R"(({first_parameters},
    {second_parameters}, BUFFER(counters)) {{
  SHARED({point}, points, {points});
  LOCAL i32* const drawn = (LOCAL i32*)(points + {points}) - 2;
  GLOBAL i32* const tickets = AT(i32, counters);
  GLOBAL i32* const stored = tickets + 1;
  GLOBAL i32* const drained = stored + {groups};
  i32 place = 0;
  if (THREAD == 0) {{
    const u32 ticket = ATOMIC_ADD(tickets, 1);
    if (ticket == {blocks} - 1) *tickets = 0;
    const u32 turn = ticket % {step};
    const i32 before = ticket / {step} * {a_tiles} + turn * {a_tiles} / {step};
    const bool is_first = turn * {a_tiles} % {step} >= {b_tiles};
    const i32 behind = (i32)ticket - before - {lag};
    const i32 a = is_first && before < {groups} * {a_tiles} ? before : -1;
    const i32 b = !is_first && behind < {groups} * {b_tiles} ? behind : -1;
    drawn[0] = a;
    drawn[1] = b;
    if (b >= 0 || ({has_ring} && a >= {slots} * {a_tiles})) {{
      GLOBAL i32* const awaited = b >= 0 ? stored + b / {b_tiles} : drained + (a / {a_tiles} - {slots});
      while (ACQUIRE(awaited) < (b >= 0 ? {a_tiles} : {b_tiles})) PAUSE();
      place = ATOMIC_ADD(awaited, 1);
    }}
  }}
  BARRIER();
  const i32 a = drawn[0];
  const i32 b = drawn[1];
{first_body}  BARRIER();
{second_body}  BARRIER();
  if (THREAD == 0) {{
    if (a >= 0) RELEASE(stored + a / {a_tiles});
    if (b >= 0 && b < ({groups} - {slots}) * {b_tiles}) RELEASE(drained + b / {b_tiles});
    if (place == {step} - 1) *(b >= 0 ? stored + b / {b_tiles} : drained + (a / {a_tiles} - {slots})) = 0;
  }}
}}
)";

// The pass's own body, with a group's lines and the ticket's tile in place of the launch's.
constexpr std::string_view kHalf = R"(  if ({0} >= 0 && {0} < {all_tiles}) {{
  const i64 {0}_first_line = (i64)((u32){0} / {tiles}) * {lines};
  const i64 {0}_line_count = {0}_first_line + {lines} > {count} ? {last_lines} : {lines};
  const i64 {0}_first_block = (i32)((u32){0} % {tiles}) - BLOCK;
{body}  }}
)";

struct HalfText {
  std::string functions;
  std::string parameters;
  std::string body;
};

// `name` is the skeleton's variable for the number of the half's tile.
HalfText half_text(const PassPlan& pass, const Fusion& fusion, const Fusion::Half& half,
                   const std::string& name) {
  const KernelPlan& kernel = pass.kernels.front();
  const Index last_lines = pass.lines.count() - (fusion.groups - 1) * half.lines;
  const Index all_tiles =
      (fusion.groups - 1) * half.tiles + ceil_div(last_lines * kernel.pieces, kernel.tile.lines);
  Frame frame(pass, kernel, name + '_', {last_lines, half.lines});
  record_body(frame);
  return {frame.code.functions(), frame.parameters(),
          fmt::format(kHalf, name, fmt::arg("all_tiles", all_tiles), fmt::arg("tiles", half.tiles),
                      fmt::arg("lines", half.lines), fmt::arg("count", pass.lines.count()),
                      fmt::arg("last_lines", last_lines), fmt::arg("body", frame.code.text()))};
}

}  // namespace

KernelSource generate(const PassPlan& pass, const KernelPlan& kernel) {
  Frame frame(pass, kernel, "", {1, pass.lines_per_round});
  record_body(frame);
  const Code& code = frame.code;
  std::string text = '(' + frame.parameters() + ") {\n";
  if (const Index points = kernel.tile.shared_bytes / bytes_of(complex_of(code.precision())); points > 0)
    text += fmt::format("  SHARED({}, points, {});\n", code.complex_type(), points);
  KernelSource source =
      named_kernel(stem_of(pass), kernel.tile, kernel.tile.shared_bytes, text + code.text() + "}\n");
  source.text.insert(0, code.functions());
  return source;
}

KernelSource generate(const PassPlan& first, const PassPlan& second, const Fusion& fusion) {
  const HalfText a = half_text(first, fusion, fusion.halves[0], "a");
  const HalfText b = half_text(second, fusion, fusion.halves[1], "b");
  const Element point = complex_of(first.lines.precision());
  const std::string text = fmt::format(
      kSkeleton, fmt::arg("first_parameters", a.parameters), fmt::arg("second_parameters", b.parameters),
      fmt::arg("point", is_double(point) ? "double2" : "float2"),
      fmt::arg("points", fusion.shared_bytes / bytes_of(point)), fmt::arg("blocks", fusion.blocks()),
      fmt::arg("step", fusion.blocks_in_step()), fmt::arg("a_tiles", fusion.halves[0].tiles),
      fmt::arg("b_tiles", fusion.halves[1].tiles), fmt::arg("has_ring", fusion.slots < fusion.groups),
      fmt::arg("lag", fusion.lag), fmt::arg("groups", fusion.groups), fmt::arg("slots", fusion.slots),
      fmt::arg("first_body", a.body), fmt::arg("second_body", b.body));
  KernelSource source = named_kernel(stem_of(first) + '_' + stem_of(second), first.kernels.front().tile,
                                     fusion.shared_bytes, text);
  source.text.insert(0, a.functions + b.functions);
  return source;
}

}  // namespace weft::codegen
