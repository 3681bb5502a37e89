#include "device/box_copy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/arithmetic.hpp"
#include "device/device_state.hpp"

namespace weft {
namespace {

constexpr const char* kText =
#include "box_copy.cl.inc"
    ;

constexpr Index kElementsPerThread = 8;

struct Row {
  Index first_block = 0;
  Loops loops{};
};

int threads_for(const Limits& limits) { return std::min(256, limits.threads_per_block); }

}  // namespace

KernelSource box_copy_kernel(Bytes element_bytes, const Limits& limits) {
  const int threads = threads_for(limits);
  const std::string name = fmt::format("box_copy_{}_{}", element_bytes, threads);
  // Integers where there is one of the size, so that any bits pass unchanged.
  const std::string_view unit = element_bytes == 16 ? "double2" : (element_bytes == 4 ? "u32" : "u64");
  // As many as fit without spilling registers. With fewer, too few loads are under way to keep memory busy.
  const int blocks = element_bytes == 16 ? 2 : 4;
  return {name,
          fmt::format("#define NAME {}\n#define UNIT {}\n#define THREADS {}\n#define BLOCKS {}\n"
                      "#define EACH {}\n#define ROW {}\n{}"
                      "#undef NAME\n#undef UNIT\n#undef THREADS\n#undef BLOCKS\n#undef EACH\n#undef ROW\n",
                      name, unit, threads, blocks, kElementsPerThread, sizeof(Row) / sizeof(Index), kText),
          threads};
}

Bytes box_copy_table_bytes(std::size_t pieces) { return static_cast<Bytes>(pieces * sizeof(Row)); }

BoxCopy::BoxCopy(Driver& driver, const Limits& limits, Kernel& kernel, Bytes element_bytes,
                 const std::vector<BoxPiece>& pieces)
    : kernel_(kernel), pieces_(std::ssize(pieces)), blocks_per_launch_(limits.blocks_per_launch) {
  std::vector<Row> rows;
  for (const BoxPiece& piece : pieces) {
    rows.push_back({blocks_, loops_of(piece, element_bytes)});
    blocks_ += ceil_div(rows.back().loops.count, threads_for(limits) * kElementsPerThread);
  }
  table_ = allocate_holding(driver, std::as_bytes(std::span(rows)));
}

void BoxCopy::run(Stream stream, const Store& source, const Store& target) const {
  const Address overflow = source.overflow.handle != nullptr ? source.overflow : target.overflow;
  std::array<KernelArgument, 8> arguments{source.start, source.room,       target.start, target.room,
                                          overflow,     table_->address(), pieces_};
  kernel_.launch_all(stream, blocks_, blocks_per_launch_, arguments, arguments.back());
}

}  // namespace weft
