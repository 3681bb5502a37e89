#pragma once

#include <memory>
#include <optional>
#include <weftfft/filtering.hpp>
#include <weftfft/types.hpp>

#include "core/transform.hpp"
#include "core/wire_format.hpp"

namespace weft {

/// An array cut along one axis into near-equal segments, each of them dense: what a transpose sends or
/// receives.
struct Segments {
  int axis = 0;
  Index parts = 1;
  /// What each stride gains for each index that the segment spans along the cut axis.
  Shape growth{};
  /// The elements by which a segment's start moves for each index along the cut axis.
  Index slab = 0;
  /// The segments lie where a table of byte offsets says, perhaps on other devices, and not one after
  /// another.
  bool scattered = false;
  /// The cut axis is the slowest, and the segments take turns along it. Each starts one slab after the last.
  bool interleaved = false;

  friend bool operator==(const Segments&, const Segments&) = default;
};

/// Where the elements of a box lie in a buffer, counted in elements, or with a wire format in its slots.
struct Addressing {
  Shape strides{};
  Index offset = 0;
  std::optional<Segments> segments{};
  /// The elements from this one on lie in the plan's overflow buffer, since the buffer ends there.
  std::optional<Index> split_offset{};
  /// It has one axis. A pass can store this format only if that is its own axis.
  WireFormat wire{};

  friend bool operator==(const Addressing&, const Addressing&) = default;
};

Addressing dense(const Shape& shape);

/// How one end of a transpose holds a box.
struct SegmentLayout {
  int axis = 0;
  Index parts = 1;
  /// Inside each segment this axis is the slowest, and the others keep their order.
  int leading_axis = 0;
  /// The leading axis is slower even than the segments.
  bool alternates_rows = false;
  WireFormat wire{};
  bool scattered = false;
};

Addressing segmented(const Shape& shape, const SegmentLayout& layout);

/// The contents of a box at some point of a transform.
struct Form {
  Shape shape{};
  Element element = f32;

  [[nodiscard]] Bytes bytes() const;
  friend bool operator==(const Form&, const Form&) = default;
};

/// What a form takes with this addressing, if that leaves no gaps.
Bytes bytes_of(const Form& form, const Addressing& addressing);
/// If each index of the axis has a range of memory to itself, and those follow each other, their size. Else
/// 0.
Bytes slowest_pitch(const Form& form, const Addressing& addressing, int axis);

/// How a line in memory lies within the longer one that is transformed.
struct Window {
  /// Of the longer line.
  Index length = 1;
  /// Below 0, it counts from the end, and the line goes on at the start.
  Index start = 0;
  /// At a load it fills the margins. At a store it is transposed: each point of the margins is added to the
  /// element that it would be a copy of.
  Padding padding = Padding::zero;
  /// Factors for the two ends of the longer line.
  long double first_weight = 1;
  long double last_weight = 1;
  /// So many of the last elements in memory lie at the end of the longer line, as negative frequencies do.
  Index wrapped = 0;
};

/// What a pass does between its load and its store.
enum class PassRole {
  transform,
  /// The forward transform, the response, and the inverse transform.
  fused_filter,
  /// No transform: only the store's window.
  fold,
  /// No transform: only the store's wire format.
  pack,
};

struct Response;
struct EndFormula;

/// One trip through memory: load, transform the lines of one axis, store. With the kind `none` it copies.
struct Pass {
  Kind kind = Kind::none;
  Direction direction = Direction::forward;
  /// Weights the end points as SciPy does, which makes a DCT or DST orthogonal.
  bool ortho = false;
  long double scale = 1;
  /// For a call that runs as the adjoint of the other direction.
  long double adjoint_scale = 1;
  int axis = 0;
  Form source{};
  Form target{};
  Addressing load{};
  Addressing store{};

  PassRole role = PassRole::transform;
  /// For a filter's margins, and for the modes that a transform drops.
  std::optional<Window> pad{};
  std::optional<Window> crop{};
  /// A filter's, which multiplies what a forward pass or a copy gives.
  std::shared_ptr<const Response> response{};
  /// Lines are counted in the order of the axes, but with this earlier axis in the place of the pass's own.
  std::optional<int> inner_axis{};
  /// A plan's formulas, for each element as it is loaded and as it is stored.
  std::shared_ptr<const EndFormula> on_load{};
  std::shared_ptr<const EndFormula> on_store{};

  [[nodiscard]] bool needs_positions() const { return response || on_load || on_store; }
  /// By which a real transform multiplies the end points that it loads, and divides those that it stores.
  [[nodiscard]] long double end_weight(bool is_adjoint) const;
};

/// The passes of a transform along `axes`, on a box that holds `form`, with dense addressing. The r2c axis
/// comes first, and on the way back after the c2c axes. `last_axis` comes as late as that allows.
std::vector<Pass> passes_along(const Transform& transform, Direction direction, std::vector<int> axes,
                               Form form, std::optional<int> last_axis = {});

/// Gives the last of a call's passes the norm's factor.
void set_scale(Pass& last, const Transform& transform, Direction direction);

Pass copy_pass(const Form& form);
/// Puts the result of a pass that cannot do so itself into a wire format.
Pass packing_pass(const Pass& before);

/// Whether each line is stored over its own source and no other's, so that one buffer can serve as both.
bool works_in_place(const Pass& pass);

}  // namespace weft
