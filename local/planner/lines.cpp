#include "local/planner/lines.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "local/filter/response.hpp"

namespace weft {
namespace {

struct Dimension {
  Index extent;
  Stride load;
  Stride store;
  /// Of the box; none for the two parts of a complex element.
  std::optional<int> axis{};
};

LineKind line_kind(Kind kind, Direction direction) {
  const bool forward = direction == Direction::forward;
  switch (kind) {
    case Kind::none: return LineKind::copy;
    case Kind::c2c: return LineKind::c2c;
    case Kind::r2c: return forward ? LineKind::r2c : LineKind::c2r;
    case Kind::dct1: return LineKind::dct1;
    case Kind::dct2: return forward ? LineKind::dct2 : LineKind::dct3;
    case Kind::dct3: return forward ? LineKind::dct3 : LineKind::dct2;
    case Kind::dct4: return LineKind::dct4;
    case Kind::dst1: return LineKind::dst1;
    case Kind::dst2: return forward ? LineKind::dst2 : LineKind::dst3;
    case Kind::dst3: return forward ? LineKind::dst3 : LineKind::dst2;
    case Kind::dst4: return LineKind::dst4;
  }
  return LineKind::copy;
}

// `parts` is 2 where complex elements are treated as pairs of reals.
Stride stride_of(const Addressing& addressing, int axis, Index parts) {
  const std::optional<Segments>& segments = addressing.segments;
  return {.fixed = addressing.strides[axis] * parts,
          .growth = segments ? segments->growth[axis] * parts : 0,
          .is_cut = segments && segments->axis == axis,
          .is_grouped = addressing.wire.runs_along(axis)};
}

LineAccess access_of(const Pass& pass, const Form& form, const Addressing& addressing, Index parts) {
  LineAccess access{.element = parts == 2 ? real_of(form.element) : form.element,
                    .offset = addressing.offset * parts,
                    .bits = addressing.wire.bits};
  if (addressing.split_offset) access.split_offset = *addressing.split_offset * parts;
  if (pass.kind != Kind::none) {
    access.length = form.shape[pass.axis];
    access.along = stride_of(addressing, pass.axis, parts);
  }
  if (const auto& segments = addressing.segments)
    access.cut = Cut{{form.shape[segments->axis], segments->parts},
                     segments->slab * parts,
                     segments->scattered,
                     segments->interleaved};
  return access;
}

bool continues(const Stride& slow, const Stride& fast, Index fast_extent) {
  return !slow.is_cut && !fast.is_cut && !slow.is_grouped && !fast.is_grouped &&
         slow.fixed == fast.fixed * fast_extent && slow.growth == fast.growth * fast_extent;
}

std::vector<Dimension> batch_dimensions(const Pass& pass, Index parts) {
  std::vector<Dimension> all;
  for (int axis = 0; axis < std::ssize(pass.source.shape); ++axis) {
    const Dimension dimension{pass.source.shape[axis], stride_of(pass.load, axis, parts),
                              stride_of(pass.store, axis, parts), axis};
    const bool matters =
        dimension.extent > 1 || dimension.load.is_cut || dimension.store.is_cut || dimension.load.is_grouped;
    if (matters && (axis != pass.axis || pass.kind == Kind::none)) all.push_back(dimension);
  }
  if (parts == 2) all.push_back({2, {.fixed = 1}, {.fixed = 1}});
  // A caller's strides may come in any order. Where both ends disagree with the axes' order, memory's is
  // better.
  const auto is_slower = [](const Dimension& a, const Dimension& b) {
    return std::abs(a.load.fixed) > std::abs(b.load.fixed) &&
           std::abs(a.store.fixed) > std::abs(b.store.fixed);
  };
  if (!pass.load.segments && !pass.store.segments) {
    for (auto next = all.begin(); next != all.end(); ++next) {
      for (auto at = next; at != all.begin() && is_slower(*at, *(at - 1)); --at) std::iter_swap(at, at - 1);
    }
  }
  if (pass.inner_axis) {
    const auto is_earlier = [&](const Dimension& each) { return each.axis && *each.axis < pass.axis; };
    const auto is_other = [&](const Dimension& each) { return each.axis != pass.inner_axis; };
    std::stable_partition(all.begin(), std::ranges::find_if_not(all, is_earlier), is_other);
  }
  return all;
}

std::vector<std::optional<Coordinate>> coordinates_of(const Pass& pass, const std::vector<Dimension>& all) {
  std::vector<std::optional<Coordinate>> coordinates(pass.source.shape.size(), Coordinate{});
  if (pass.kind != Kind::none) coordinates[pass.axis].reset();
  Index period = 1;
  for (auto dimension = all.rbegin(); dimension != all.rend(); period *= dimension++->extent) {
    if (dimension->axis) coordinates[*dimension->axis] = Coordinate{period, dimension->extent};
  }
  return coordinates;
}

std::vector<Dimension> merge(const std::vector<Dimension>& all) {
  std::vector<Dimension> merged;
  for (const Dimension& fast : all) {
    if (!merged.empty() && continues(merged.back().load, fast.load, fast.extent) &&
        continues(merged.back().store, fast.store, fast.extent)) {
      merged.back() = {merged.back().extent * fast.extent, fast.load, fast.store};
    } else {
      merged.push_back(fast);
    }
  }
  return merged;
}

Index count_neighbours(const LineAccess& access, const Shape& batch) {
  const Index segment = access.cut ? access.cut->partition.size(0) : 0;
  const auto reach = [&](const Stride& stride) { return std::abs(stride.fixed) + stride.growth * segment; };
  Index neighbours = 1;
  for (std::size_t d = batch.size(); d > 0 && reach(access.across[d - 1]) < reach(access.along); --d) {
    neighbours *= batch[d - 1];
  }
  return neighbours;
}

}  // namespace

Index LineAccess::groups() const {
  return runs_of_groups().parts * ceil_div(runs_of_groups().size(0), kGroupSize);
}

Index Lines::count() const { return product(batch); }

Element Lines::precision() const { return real_of(load.element); }

std::optional<LineAccess> in_pairs(LineAccess access) {
  const auto is_odd = [](const Stride& stride) { return stride.fixed % 2 != 0; };
  if (access.along.fixed != 1 || access.cut || access.split_offset || access.bits > 0 ||
      access.length % 2 != 0 || access.offset % 2 != 0 || std::ranges::any_of(access.across, is_odd))
    return {};
  access.holds_pairs = true;
  access.element = complex_of(access.element);
  access.length /= 2;
  access.offset /= 2;
  for (Stride& stride : access.across) stride.fixed /= 2;
  return access;
}

Lines lines_of(const Pass& pass) {
  const Index parts = is_real_to_real(pass.kind) && is_complex(pass.source.element) ? 2 : 1;
  const std::vector<Dimension> dimensions = batch_dimensions(pass, parts);
  const bool only_moves = pass.role == PassRole::fold || pass.role == PassRole::pack;
  Lines lines{.kind = only_moves ? LineKind::copy : line_kind(pass.kind, pass.direction),
              .slowest_axis = dimensions.empty() ? -1 : dimensions.front().axis.value_or(-1),
              .load = access_of(pass, pass.source, pass.load, parts),
              .store = access_of(pass, pass.target, pass.store, parts),
              .pad = pass.pad,
              .crop = pass.crop,
              .response = pass.response,
              .mixes_parts = parts == 2 && pass.response && pass.response->is_complex,
              .on_load = pass.on_load,
              .on_store = pass.on_store};
  lines.length = lines.kind == LineKind::c2r ? lines.store.length : lines.load.length;
  if (const auto& window = pass.pad ? pass.pad : pass.crop) lines.length = window->length;
  if (pass.role == PassRole::fused_filter) lines.way_back = line_kind(pass.kind, Direction::inverse);
  if (pass.needs_positions()) lines.coordinates = coordinates_of(pass, dimensions);
  for (const Dimension& dimension : merge(dimensions)) {
    lines.batch.push_back(dimension.extent);
    lines.load.across.push_back(dimension.load);
    lines.store.across.push_back(dimension.store);
  }
  lines.load.neighbours = count_neighbours(lines.load, lines.batch);
  lines.store.neighbours = count_neighbours(lines.store, lines.batch);
  return lines;
}

}  // namespace weft
