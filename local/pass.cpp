#include "local/pass.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <tuple>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"

namespace weft {

namespace {

Shape slots_of(const Shape& shape, const WireFormat& wire, int cut_axis, Index parts) {
  Shape slots = wire.slots_for(shape);
  if (wire.runs_along(cut_axis)) slots[cut_axis] = slots_for_values(Partition{shape[cut_axis], parts});
  return slots;
}

// Interleaving only changes the order within the lines of that axis, and not the memory that they take.
Addressing as_seen_by(const Pass& pass, Addressing addressing) {
  const std::optional<Segments>& segments = addressing.segments;
  if (pass.kind == Kind::none || !segments || !segments->interleaved || segments->axis != pass.axis)
    return addressing;
  addressing.strides[pass.axis] = segments->slab;
  addressing.segments.reset();
  return addressing;
}

}  // namespace

Addressing dense(const Shape& shape) { return {.strides = dense_strides(shape)}; }

Addressing segmented(const Shape& shape, const SegmentLayout& layout) {
  const auto& [axis, parts, leading_axis, alternates_rows, wire, scattered] = layout;
  const Shape slots = slots_of(shape, wire, axis, parts);
  std::vector<int> fastest_first(shape.size());
  std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
  std::ranges::stable_partition(fastest_first, [&](int a) { return a != layout.leading_axis; });
  if (alternates_rows) fastest_first.pop_back();

  Shape strides(shape.size(), 0);
  Shape growth(shape.size(), 0);
  Index step = 1;
  bool above_cut = false;
  for (const int a : fastest_first) {
    (above_cut && slots[a] > 1 ? growth : strides)[a] = step;
    above_cut = above_cut || a == axis;
    if (a != axis) step *= slots[a];
  }
  // The longer segments come first, so their turns leave no gaps.
  if (alternates_rows && leading_axis == axis) {
    strides[axis] = step * parts;
    return {.strides = strides, .segments = Segments{axis, parts, growth, step, false, true}};
  }
  if (alternates_rows) strides[leading_axis] = step * slots[axis];
  // Consecutive segments of the slowest axis are just an array.
  if (!scattered && !wire.runs_along(axis) && std::ranges::max(growth) == 0)
    return {.strides = strides, .wire = wire};
  return {.strides = strides, .segments = Segments{axis, parts, growth, step, scattered}, .wire = wire};
}

Bytes Form::bytes() const { return product(shape) * bytes_of(element); }

Bytes bytes_of(const Form& form, const Addressing& addressing) {
  const Segments segments = addressing.segments.value_or(Segments{});
  return product(slots_of(form.shape, addressing.wire, segments.axis, segments.parts)) *
         addressing.wire.slot_bytes(form.element);
}

Bytes slowest_pitch(const Form& form, const Addressing& addressing, int axis) {
  const auto& segments = addressing.segments;
  if (addressing.wire.runs_along(axis) || (segments && (segments->axis == axis || segments->scattered)))
    return 0;
  const Bytes pitch = addressing.strides[axis] * addressing.wire.slot_bytes(form.element);
  const bool is_slowest = std::ranges::max(addressing.strides) == addressing.strides[axis];
  return is_slowest && pitch * form.shape[axis] == bytes_of(form, addressing) ? pitch : 0;
}

std::vector<Pass> passes_along(const Transform& transform, Direction direction, std::vector<int> axes,
                               Form form, std::optional<int> last_axis) {
  const bool forward = direction == Direction::forward;
  std::erase_if(axes, [&](int axis) { return !changes_axis(transform, axis); });
  const bool changes_form =
      std::ranges::any_of(axes, [&](int axis) { return transform.kinds[axis] == Kind::r2c; });
  std::ranges::sort(axes, {}, [&](int axis) {
    const Kind kind = transform.kinds[axis];
    // A DCT or DST follows the complex-to-real pass, so that it can work in the caller's array.
    const int side_of_r2c = kind == Kind::r2c ? 0 : (forward || is_real_to_real(kind) ? 1 : -1);
    return std::tuple(changes_form ? side_of_r2c : 0, axis == last_axis, forward ? -axis : axis);
  });

  const Shape kept = output_shape(transform);
  const Shape spectrum = output_shape(with_all_modes(transform));
  std::vector<Pass> passes;
  for (const int axis : axes) {
    Pass pass = copy_pass(form);
    pass.kind = transform.kinds[axis];
    pass.direction = direction;
    pass.ortho = transform.norm == Norm::ortho && is_real_to_real(pass.kind);
    pass.axis = axis;
    if (kept[axis] < spectrum[axis]) {
      (forward ? pass.crop : pass.pad) =
          Window{.length = transform.shape[axis], .wrapped = pass.kind == Kind::c2c ? kept[axis] / 2 : 0};
    }
    if (form.shape[axis] > 0) form.shape[axis] = (forward ? kept : transform.shape)[axis];
    if (pass.kind == Kind::r2c) form.element = forward ? complex_of(form.element) : real_of(form.element);
    pass.target = form;
    pass.store = dense(form.shape);
    passes.push_back(std::move(pass));
  }
  return passes;
}

// With the weight 1, the transpose of each kind is its inverse with the weight 2. SciPy's `ortho` lies
// halfway.
long double Pass::end_weight(bool is_adjoint) const {
  if (ortho) return std::numbers::sqrt2_v<long double>;
  return is_adjoint ? 2 : 1;
}

void set_scale(Pass& last, const Transform& transform, Direction direction) {
  last.scale = scale_of(transform, direction);
  last.adjoint_scale = adjoint_scale_of(transform, direction);
}

Pass copy_pass(const Form& form) {
  return {.source = form, .target = form, .load = dense(form.shape), .store = dense(form.shape)};
}

Pass packing_pass(const Pass& before) {
  Pass pass = copy_pass(before.target);
  pass.kind = before.kind;
  pass.axis = before.axis;
  pass.role = PassRole::pack;
  return pass;
}

bool works_in_place(const Pass& pass) {
  const Addressing load = as_seen_by(pass, pass.load);
  const Addressing store = as_seen_by(pass, pass.store);
  if (load.wire || store.wire) return false;
  const Bytes loaded = bytes_of(pass.source.element);
  const Bytes stored = bytes_of(pass.target.element);
  if (load.segments != store.segments || load.offset * loaded != store.offset * stored) return false;
  if (pass.role == PassRole::fold || (pass.source != pass.target && load.segments)) return false;
  const bool changes_form = loaded != stored;
  for (int axis = 0; axis < std::ssize(pass.source.shape); ++axis) {
    const Index from = load.strides[axis];
    const Index to = store.strides[axis];
    // A contiguous real line lies within its contiguous spectrum.
    const bool aligned =
        changes_form && axis == pass.axis ? from == 1 && to == 1 : from * loaded == to * stored;
    if (!aligned && std::max(pass.source.shape[axis], pass.target.shape[axis]) > 1) return false;
  }
  return true;
}

}  // namespace weft
