#include "local/codegen/kernel.hpp"

#include <fmt/format.h>

#include "core/element.hpp"
#include "local/codegen/block.hpp"

namespace weft::codegen {
void record_body(Frame& frame) {
  const Block block(frame);
  frame.kernel.role == Role::whole ? record_whole_line(block) : record_long_line(block);
}

KernelSource named_kernel(const std::string& stem, const Tile& tile, const std::string& text) {
  std::string head = fmt::format("KERNEL({}, {}) ", tile.threads, tile.blocks_per_unit);
  if (tile.cluster > 1) head += fmt::format("CLUSTER({}) ", tile.cluster);
  const std::string name = fmt::format("{}_{:016x}", stem, std::hash<std::string>()(head + text));
  return {name, head + name + text, static_cast<int>(tile.threads), tile.shared_bytes};
}

std::string stem_of(const PassPlan& pass) {
  return fmt::format("{}_{}", name_of(pass.lines.kind), pass.lines.length);
}

KernelSource generate(const PassPlan& pass, const KernelPlan& kernel) {
  Frame frame(pass, kernel, "", {1, pass.lines_per_round});
  record_body(frame);
  const Code& code = frame.code;
  std::string text = '(' + frame.parameters() + ") {\n";
  if (const Index points = kernel.tile.shared_bytes / bytes_of(complex_of(code.precision())); points > 0)
    text += fmt::format("  SHARED({}, points, {});\n", code.complex_type(), points);
  KernelSource source = named_kernel(stem_of(pass), kernel.tile, text + code.text() + "}\n");
  source.text.insert(0, code.functions());
  return source;
}

}  // namespace weft::codegen
