#include "device/box_copy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "device/device_state.hpp"
#include "device/programs.hpp"
#include "device/wire_codec.hpp"

namespace weft {
namespace {

constexpr std::string_view kTableText =
#include "box_table.cl.inc"
    ;
constexpr std::string_view kCopyText =
#include "box_copy.cl.inc"
    ;
constexpr std::string_view kPackingText =
#include "box_packing.cl.inc"
    ;

constexpr std::string_view kTransposeText =
#include "box_transpose.cl.inc"
    ;

constexpr Index kElementsPerThread = 8;

struct Row {
  Index first_block = 0;
  Loops loops{};
};

int threads_for(const Limits& limits) { return std::min(256, limits.threads_per_block); }

KernelSource table_kernel(const std::string& name, int threads, Macros macros, std::string_view text) {
  macros.insert(macros.end(), {{"NAME", name},
                               {"THREADS", std::to_string(threads)},
                               {"ROW", std::to_string(sizeof(Row) / sizeof(Index))}});
  return {name, std::string(kTableText) + with_macros(macros, text), threads};
}

// Integers where there is one of the size, so that any bits pass unchanged.
std::string plain_unit(Bytes element_bytes) {
  return element_bytes == 16 ? "double2" : fmt::format("u{}", 8 * element_bytes);
}

KernelSource copy_kernel(const CopyKind& kind, int threads) {
  const Bytes element_bytes = bytes_of(kind.element);
  std::string name = fmt::format("copy_{}", element_bytes);
  std::string unit = plain_unit(element_bytes);
  std::string store = "*place = value";
  if (kind.action == CopyAction::clear) {
    name = fmt::format("clear_{}", element_bytes);
    store = element_bytes == 16 ? "*place = make_double2(0, 0)" : "*place = 0";
  } else if (kind.action == CopyAction::add) {
    name = fmt::format("add_{}", name_of(kind.element));
    unit = kernel_type(kind.element);
    store = is_complex(kind.element)
                ? fmt::format("*place = make_{}((*place).x + value.x, (*place).y + value.y)", unit)
                : "*place += value";
  }
  // As many as fit without spilling registers. With fewer, too few loads are under way to keep memory busy.
  const std::string blocks = element_bytes == 16 ? "2" : "4";
  return table_kernel(fmt::format("box_{}_{}", name, threads), threads,
                      {{"UNIT", unit},
                       {"STORE(place, value)", store},
                       {"BLOCKS", blocks},
                       {"EACH", std::to_string(kElementsPerThread)}},
                      kCopyText);
}

Index side_for(Bytes element_bytes, const Limits& limits) {
  Index side = 32;
  while (side > 1 && side * (side + 1) * element_bytes > limits.shared_bytes) side /= 2;
  return side;
}

KernelSource transposing_kernel(Bytes element_bytes, const Limits& limits) {
  const Index side = side_for(element_bytes, limits);
  KernelSource kernel = table_kernel(
      fmt::format("box_transpose_{}_{}_{}", element_bytes, side, threads_for(limits)), threads_for(limits),
      {{"UNIT", plain_unit(element_bytes)}, {"SIDE", std::to_string(side)}}, kTransposeText);
  kernel.shared_bytes = side * (side + 1) * element_bytes;
  return kernel;
}

// As box_transpose.cl wants them, and the count is of squares.
Loops transposing_loops(Loops loops, Index side) {
  while (loops.axis_count < 2) loops.axes.at(loops.axis_count++) = {1, 0, 0};
  const std::span axes = std::span(loops.axes).first(loops.axis_count);
  std::iter_swap(axes.begin(), std::ranges::min_element(axes, {}, &Loops::Axis::from));
  std::iter_swap(axes.begin() + 1, std::ranges::min_element(axes.subspan(1), {}, &Loops::Axis::to));
  for (const Loops::Axis& axis : axes.first(2))
    loops.count = loops.count / axis.extent * ceil_div(axis.extent, side);
  return loops;
}

KernelSource packing_kernel(const CopyKind& kind, int threads) {
  const WireCodec codec{kind.element, kind.wire.bits};
  const bool complex = is_complex(kind.element);
  const std::string real = kernel_type(real_of(kind.element));
  KernelSource kernel =
      table_kernel(codec.name(fmt::format("{}_{}", kind.unpacks ? "unpack" : "pack", threads)), threads,
                   {{"NAMED(function)", codec.name("##function")},
                    {"UNPACKS", kind.unpacks ? "1" : "0"},
                    {"GROUP", std::to_string(kGroupSize)},
                    {"SLOT", std::to_string(kind.wire.slot_bytes(kind.element))},
                    {"REAL", real},
                    {"ELEMENT", complex ? real + "2" : real},
                    {"PARTS", complex ? "2" : "1"},
                    {"RE(value)", complex ? "value.x" : "value"},
                    {"IM(value)", complex ? "value.y" : "value"}},
                   kPackingText);
  kernel.text.insert(0, codec.text());
  return kernel;
}

// As box_packing.cl wants them: the axis of the groups comes first, and the count is of groups.
Loops packing_loops(const BoxPiece& piece, const CopyKind& kind) {
  const auto& [array, segment] = kind.unpacks ? piece.flipped() : piece;
  const Shape& shape = segment.box.shape;
  const Shape array_strides = array.element_strides();
  const Shape slot_strides = dense_strides(kind.wire.slots_for(shape));
  const int along = kind.wire.axis_for(shape);
  Loops loops{.count = segment.box.size() / shape[along] * ceil_div(shape[along], kGroupSize),
              .axis_count = 1,
              .from = array.offset,
              .to = segment.offset};
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis) {
    Loops::Axis& loop = loops.axes.at(axis == along ? 0 : loops.axis_count++);
    loop = {shape[axis], array_strides[axis] * bytes_of(kind.element),
            slot_strides[axis] * kind.wire.slot_bytes(kind.element)};
    loops.from += (segment.box.start[axis] - array.box.start[axis]) * loop.from;
    if (kind.unpacks) std::swap(loop.from, loop.to);
  }
  if (kind.unpacks) std::swap(loops.from, loops.to);
  return loops;
}

}  // namespace

KernelSource box_copy_kernel(const CopyKind& kind, const Limits& limits) {
  if (kind.wire) return packing_kernel(kind, threads_for(limits));
  return kind.action == CopyAction::transpose ? transposing_kernel(bytes_of(kind.element), limits)
                                              : copy_kernel(kind, threads_for(limits));
}

Bytes box_copy_table_bytes(std::size_t pieces) { return static_cast<Bytes>(pieces * sizeof(Row)); }

BoxCopy::BoxCopy(Driver& driver, const Limits& limits, Kernel& kernel, const CopyKind& kind,
                 const std::vector<BoxPiece>& pieces)
    : kernel_(kernel), pieces_(std::ssize(pieces)), blocks_per_launch_(limits.blocks_per_launch) {
  std::vector<Row> rows;
  const Bytes unit = bytes_of(kind.element);
  for (const BoxPiece& piece : pieces) {
    Loops loops = kind.wire ? packing_loops(piece, kind) : loops_of(piece, unit);
    Index in_block = threads_for(limits) * (kind.wire ? 1 : kElementsPerThread);
    if (kind.action == CopyAction::transpose) {
      loops = transposing_loops(loops, side_for(unit, limits));
      in_block = 1;
    }
    rows.push_back({blocks_, loops});
    blocks_ += ceil_div(loops.count, in_block);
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
