#include "local/codegen/packing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/element.hpp"
#include "device/wire_codec.hpp"

namespace weft::codegen {
namespace {

// Records calls of the codec's functions.
class Codec {
 public:
  Codec(Code& code, const LineAccess& access)
      : code_(code),
        codec_{access.element, access.bits},
        slot_bytes_(WireFormat{access.bits}.slot_bytes(access.element)) {
    code.include(codec_.text());
  }

  [[nodiscard]] std::string call(std::string_view function, const auto&... arguments) const {
    return fmt::format("{}({})", codec_.name(function), fmt::join({text_of(arguments)...}, ", "));
  }
  [[nodiscard]] std::string slot(const std::string& base, const Int& index) const {
    return fmt::format("({}) + {}", base, (index * slot_bytes_).text());
  }
  /// Applies a pure function to the real parts, and for complex elements to the imaginary ones.
  [[nodiscard]] Complex on_parts(std::string_view function, const auto&... values) const {
    const Real re = Real::define(code_, call(function, values.re...));
    return {re, is_complex(codec_.element) ? Real::define(code_, call(function, values.im...)) : Real()};
  }

 private:
  [[nodiscard]] std::string text_of(const Real& x) const { return x.text(code_); }
  static std::string text_of(const std::string& text) { return text; }

  Code& code_;
  WireCodec codec_;
  Bytes slot_bytes_;
};

// A line's groups are numbered as if each segment had as many as the first.
class PackedStore {
 public:
  PackedStore(Frame& frame, const LineMap& line_in_launch, const Source& results)
      : frame_(frame),
        access_(frame.pass.lines.store),
        segments_(access_.runs_of_groups()),
        in_segment_(access_.groups() / segments_.parts),
        codec_(frame.code, access_),
        line_in_launch_(line_in_launch),
        results_(results) {}

  /// Calls `body` with the group's first element and its number of them, unless it has none.
  void with_group(const Int& group, const std::function<void(const Int&, const Int&)>& body) const {
    const Index size = segments_.length / segments_.parts;
    const auto start_of = [&](const Int& segment) {
      return segment * size + min(segment, segments_.length % segments_.parts);
    };
    const Int first = start_of(group / in_segment_) + group % in_segment_ * kGroupSize;
    const Int count = min(start_of(group / in_segment_ + 1) - first, kGroupSize);
    when(Int(0) < count, [&] { body(first.within({0, access_.length - 1}), count.within({1, kGroupSize})); });
  }

  [[nodiscard]] Int group_of(const Int& i) const {
    const SegmentExtent segment = segment_at(segments_, i);
    return segment.number * in_segment_ + (i - segment.start).within({0, access_.length - 1}) / kGroupSize;
  }

  /// Returns the group's shifts. Its elements are read from the one at `turn` on.
  [[nodiscard]] Complex store_exponent(const Int& line, const Int& first, const Int& count,
                                       const Int& turn) const {
    Complex largest;
    for (Index k = 0; k < std::min(kGroupSize, segments_.size(0)); ++k) {
      const Int within = segments_.size(0) < kGroupSize ? Int(k) : (turn + k) % kGroupSize;
      largest = codec_.on_parts("larger", largest, value(line, in_line(first + min(within, count - 1))));
    }
    const Complex shift = codec_.on_parts("shift", largest);
    const Location location = locate(frame_, access_, line_in_launch_(line), first);
    frame_.code.statement(
        codec_.call("store_exponent", slot(location, location.exponent), shift.re, shift.im) + ';');
    return shift;
  }

  void store(const Int& line, const Int& i, const Complex& shift) const {
    const Complex z = value(line, in_line(i));
    const Location location = locate(frame_, access_, line_in_launch_(line), in_line(i));
    frame_.code.statement(
        codec_.call("store", slot(location, location.index), z.re, z.im, shift.re, shift.im) + ';');
  }

 private:
  [[nodiscard]] Int in_line(const Int& i) const { return i.within({0, access_.length - 1}); }
  [[nodiscard]] Complex value(const Int& line, const Int& i) const {
    return frame_.scaled(results_(line, i));
  }
  [[nodiscard]] std::string slot(const Location& location, const Int& index) const {
    return codec_.slot(target_base(frame_, location.segment, index), index);
  }

  Frame& frame_;
  const LineAccess& access_;
  Partition segments_;
  Index in_segment_;
  Codec codec_;
  const LineMap& line_in_launch_;
  const Source& results_;
};

}  // namespace

Complex load_packed(Frame& frame, const Location& location) {
  Code& code = frame.code;
  const Codec codec(code, frame.pass.lines.load);
  const std::string slot = codec.slot(source_base(frame, location.index), location.index);
  const std::string exponent = codec.slot(source_base(frame, location.exponent), location.exponent);
  const auto part = [&](int number) {
    const std::string call = codec.call("load", slot, exponent, std::to_string(number));
    return Real(code, Code::name(code.define_afresh(code.real_type(), call)));
  };
  const Real re = part(0);
  return {re, is_complex(frame.pass.lines.load.element) ? part(1) : Real()};
}

// Two steps, so that neighbouring threads store neighbouring mantissas, along rows as well as across columns.
void store_packed_tile(const Block& block, const LineMap& line_in_launch, const Source& results) {
  Frame& frame = block.frame;
  const Tile& tile = frame.tile;
  const LineAccess& access = frame.pass.lines.store;
  const PackedStore packed(frame, line_in_launch, results);
  const Memory shared = frame.shared(true);
  const auto shift_at = [&](const Int& line, const Int& group) {
    return (group + rader_points(frame.pass.method)) * tile.lines + line + tile.spare_start;
  };
  block.run({access.groups(), tile.store_lanes, kGroupSize}, [&](const Int& line, const Int& group) {
    packed.with_group(group, [&](const Int& first, const Int& count) {
      // Along a row, threads that all began with their first element would meet in one bank.
      const Int turn = tile.store_lanes == 1 ? group : Int(0);
      const Complex shift = packed.store_exponent(line, first, count, turn);
      shared.store(shift_at(line, group), shift);
    });
  });
  block.barrier();
  block.run({access.length, tile.store_lanes}, [&](const Int& line, const Int& i) {
    packed.store(line, i, shared.load(shift_at(line, packed.group_of(i))));
  });
}

void store_packed_group(Frame& frame, const LineMap& line_in_launch, const Source& results, const Int& line,
                        const Int& group) {
  const PackedStore packed(frame, line_in_launch, results);
  packed.with_group(group, [&](const Int& first, const Int& count) {
    const Complex shift = packed.store_exponent(line, first, count, 0);
    Int::loop(frame.code, kGroupSize,
              [&](const Int& k) { when(k < count, [&] { packed.store(line, first + k, shift); }); });
  });
}

}  // namespace weft::codegen
