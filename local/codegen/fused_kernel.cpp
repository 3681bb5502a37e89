#include <fmt/format.h>

#include <algorithm>

#include "core/element.hpp"
#include "local/codegen/frame.hpp"
#include "local/codegen/kernel.hpp"

namespace weft::codegen {
namespace {

// A block waits only for blocks with lower numbers. Those have started, so the wait ends.
//
// The passes' tasks alternate evenly, so that memory and the cache are both busy. The first pass has
// ticket * a_turns / turns tasks before a ticket, which is its own if that count is about to rise.
//
// Every count is awaited in full, so when the last block has passed its wait, that block can clear them all
// for the next launch.
//
// PoCL miscompiles a branch with barriers in it unless it ends with one, and another follows.
constexpr std::string_view kSkeleton = R"(({first_parameters},
    {second_parameters}, BUFFER(counters)) {{
  SHARED({point}, points, {points});
  GLOBAL i32* const passed = AT(i32, counters);
  GLOBAL i32* const stored = passed + 1;
  GLOBAL i32* const drained = stored + {groups};
  const u32 number = a_first_block + BLOCK;
  const u64 ticket = number / {cluster};
  const i32 before = ticket * {a_turns} / {turns};
  const bool is_first = ticket * {a_turns} % {turns} >= {b_turns};
  const i32 behind = (i32)ticket - before - {lag};
  const i32 a = is_first && before < {a_tasks} ? before : -1;
  const i32 b = !is_first && behind < {b_tasks} ? behind : -1;
  i32 place = -1;
  if (THREAD == 0 && b >= 0) {{
    {b_groups}
    while (ACQUIRE(stored + low) < {stored_in_low}) PAUSE();
    if (high > low) while (ACQUIRE(stored + high) < {stored_in_high}) PAUSE();
    place = ATOMIC_ADD(passed, 1);
  }}
  if ({has_ring} && THREAD == 0 && a >= 0) {{
    {a_groups}
    if (low >= {slots}) while (ACQUIRE(drained + (low - {slots})) < {readers}) PAUSE();
  }}
  BARRIER();
{first_body}  BARRIER();
{second_body}  BARRIER();
  if (THREAD == 0 && a >= 0) {{
    {a_groups}
    RELEASE(stored + low);
    if (high > low) RELEASE(stored + high);
  }}
  if ({has_ring} && THREAD == 0 && b >= 0) {{
    {b_groups}
    if (low < {groups} - {slots}) RELEASE(drained + low);
  }}
  if (place == {b_tasks} * {cluster} - 1) for (i32 i = 0; i < {counters}; ++i) passed[i] = 0;
}}
)";

// The pass's own body, with a round's lines and the task's block in place of the launch's.
constexpr std::string_view kHalf = R"(  const u32 {0}_block = (u32){0} * {cluster} + number % {cluster};
  if ({0} >= 0 && {0}_block < {all_blocks}) {{
  const i64 {0}_first_line = {has_rounds} ? (i64)({0}_block / {blocks}) * {lines} : 0;
  const i64 {0}_line_count = {0}_first_line + {lines} > {count} ? {last_lines} : {lines};
  const i64 {0}_first_block = (i32)({has_rounds} ? {0}_block % {blocks} : {0}_block) - BLOCK;
{body}  BARRIER();
  }}
)";

struct HalfText {
  std::string functions;
  std::string parameters;
  std::string body;
  /// Defines `low` and `high`, the groups of the task's first line and of its last.
  std::string groups;
};

// `name` is the skeleton's variable for the number of the half's task.
HalfText half_text(const PassPlan& pass, const Fusion& fusion, const Fusion::Half& half,
                   const std::string& name) {
  const KernelPlan& kernel = pass.kernels.front();
  const Index lines = pass.lines_per_round;
  const Index rounds = ceil_div(pass.lines.count(), lines);
  const Index last_lines = pass.lines.count() - (rounds - 1) * lines;
  Frame frame(pass, kernel, name + '_', {last_lines, lines});
  record_body(frame);
  return {frame.code.functions(), frame.parameters(),
          fmt::format(
              kHalf, name, fmt::arg("cluster", fusion.cluster), fmt::arg("has_rounds", rounds > 1),
              fmt::arg("all_blocks", (rounds - 1) * kernel.blocks_for(lines) + kernel.blocks_for(last_lines)),
              fmt::arg("blocks", kernel.blocks_for(lines)), fmt::arg("lines", lines),
              fmt::arg("count", pass.lines.count()), fmt::arg("last_lines", last_lines),
              fmt::arg("body", frame.code.text())),
          fmt::format("const u64 low = (u64){0} * {1} / {2}, high = low + (low + 1 < {3} && (low + 1) * {2} "
                      "< ((u64){0} + 1) * {1});",
                      name, half.task_lines, half.group_lines, fusion.groups)};
}

// The blocks of the first pass that have lines in a group.
std::string blocks_in(std::string_view group, const Fusion& fusion) {
  const Fusion::Half& first = fusion.halves[0];
  return fmt::format(
      "(i32)(({0} + 1 == {1} ? {2} : (({0} + 1) * {3} - 1) / {4} + 1) - {0} * {3} / {4}) * {5}", group,
      fusion.groups, first.tasks, first.group_lines, first.task_lines, fusion.cluster);
}

}  // namespace

KernelSource generate(const PassPlan& first, const PassPlan& second, const Fusion& fusion) {
  const auto& [first_half, second_half] = fusion.halves;
  const HalfText a = half_text(first, fusion, first_half, "a");
  const HalfText b = half_text(second, fusion, second_half, "b");
  const Element point = complex_of(first.lines.precision());
  Tile block = first.kernels.front().tile;
  block.cluster = fusion.cluster;
  block.shared_bytes =
      std::max({block.shared_bytes, second.kernels.front().tile.shared_bytes, bytes_of(point)});
  const std::string text = fmt::format(
      kSkeleton, fmt::arg("first_parameters", a.parameters), fmt::arg("second_parameters", b.parameters),
      fmt::arg("point", is_double(point) ? "double2" : "float2"),
      fmt::arg("points", block.shared_bytes / bytes_of(point)), fmt::arg("cluster", fusion.cluster),
      fmt::arg("turns", fusion.turns()), fmt::arg("a_turns", first_half.turns),
      fmt::arg("b_turns", second_half.turns), fmt::arg("a_tasks", first_half.tasks),
      fmt::arg("b_tasks", second_half.tasks), fmt::arg("a_groups", a.groups), fmt::arg("b_groups", b.groups),
      fmt::arg("stored_in_low", blocks_in("low", fusion)),
      fmt::arg("stored_in_high", blocks_in("high", fusion)),
      fmt::arg("readers", second_half.group_lines / second_half.task_lines),
      fmt::arg("has_ring", fusion.slots < fusion.groups), fmt::arg("lag", fusion.lag),
      fmt::arg("groups", fusion.groups), fmt::arg("slots", fusion.slots),
      fmt::arg("counters", fusion.counters()), fmt::arg("first_body", a.body),
      fmt::arg("second_body", b.body));
  KernelSource source = named_kernel(stem_of(first) + '_' + stem_of(second), block, text);
  source.text.insert(0, a.functions + b.functions);
  return source;
}

}  // namespace weft::codegen
