#include "local/filter/passes.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "core/box.hpp"
#include "core/element.hpp"
#include "local/planner/pass_plan.hpp"

namespace weft {
namespace {

Pass pass_between(const Form& source, const Form& target, Kind kind, int axis, Direction direction) {
  return {.kind = kind,
          .direction = direction,
          .axis = axis,
          .source = source,
          .target = target,
          .load = dense(source.shape),
          .store = dense(target.shape)};
}

}  // namespace

FilterPasses::FilterPasses(const FilterDesign& design, Direction direction, const Limits& limits, Mode mode)
    : design_(design), is_adjoint_(direction == kAdjoint), limits_(limits), mode_(mode) {}

// The transpose of cropping is zero padding, and that of padding folds. A dct1, dct3 or dst3 counts its ends
// half, by a diagonal matrix D, so the transpose of inverse * M * forward is D * inverse * M * forward / D.
std::optional<Window> FilterPasses::window(int axis, Direction direction) const {
  const Filtering& filtering = design_.filtering;
  const bool is_forth = direction == Direction::forward;
  Window window{filtering.padded_shape[axis], filtering.data_start[axis]};
  const bool has_margins = window.length > filtering.shape[axis];
  if (has_margins && is_forth != is_adjoint_) window.padding = filtering.padding;
  if (is_adjoint_) {
    const Kind kind = filtering.kinds[axis];
    const long double weight = is_forth ? 2 : 0.5;
    if (kind == Kind::dct1 || kind == Kind::dct3) window.first_weight = weight;
    if (kind == Kind::dct1 || kind == Kind::dst3) window.last_weight = weight;
  }
  if (!has_margins && window.first_weight == 1 && window.last_weight == 1) return {};
  return window;
}

bool FilterPasses::fits(const Pass& pass) const {
  return pass.source.bytes() == 0 || fits_block(pass, limits_);
}

std::vector<Pass> FilterPasses::forth(std::vector<int> axes, Form form, std::optional<int> last_axis) const {
  const Transform& padded = design_.padded();
  const Shape spectrum = output_shape(padded);
  std::erase_if(axes, [&](int axis) { return !changes_axis(padded, axis); });
  // DCTs and DSTs go while the data is real, and a c2c is last, since its fused filter works in registers.
  std::ranges::sort(axes, {}, [&](int axis) {
    const Kind kind = padded.kinds[axis];
    return std::tuple(!is_real_to_real(kind), kind == Kind::c2c, axis == last_axis, -axis);
  });

  std::vector<Pass> passes;
  for (const int axis : axes) {
    const Form source = form;
    if (form.shape[axis] > 0) form.shape[axis] = spectrum[axis];
    if (padded.kinds[axis] == Kind::r2c) form.element = complex_of(form.element);
    passes.push_back(pass_between(source, form, padded.kinds[axis], axis, Direction::forward));
    passes.back().pad = window(axis, Direction::forward);
  }
  return passes;
}

std::vector<Pass> FilterPasses::back(const std::vector<Pass>& forth) const {
  std::vector<Pass> passes;
  for (const Pass& there : forth | std::views::reverse) {
    Pass pass = pass_between(there.target, there.source, there.kind, there.axis, Direction::inverse);
    pass.crop = window(pass.axis, Direction::inverse);
    if (pass.crop && pass.crop->padding != Padding::zero && !fits(pass)) {
      // The margins of a long line meet only in memory.
      Form unfolded = pass.target;
      unfolded.shape[pass.axis] = pass.crop->length;
      passes.push_back(pass_between(pass.source, unfolded, pass.kind, pass.axis, Direction::inverse));
      pass.source = unfolded;
      pass.load = dense(unfolded.shape);
      pass.role = PassRole::fold;
    }
    passes.push_back(std::move(pass));
  }
  return passes;
}

Pass FilterPasses::multiplying(Pass pass) const {
  Response response = design_.response;
  response.shape = without_batches(design_, whole(pass.target.shape)).shape;
  response.strides = dense_strides(response.shape);
  pass.response = std::make_shared<const Response>(std::move(response));
  pass.scale = scale_of(design_.padded(), Direction::inverse);
  return pass;
}

std::vector<Pass> FilterPasses::around(const std::vector<int>& axes, const Form& form) const {
  std::vector<Pass> passes = forth(axes, form);
  if (passes.empty()) return {multiplying(copy_pass(form))};

  Pass fused_filter = multiplying(passes.back());
  fused_filter.role = PassRole::fused_filter;
  fused_filter.target = fused_filter.source;
  fused_filter.store = fused_filter.load;
  fused_filter.crop = window(fused_filter.axis, Direction::inverse);
  const bool turns = fits(fused_filter);
  const std::vector<Pass> way_back = back({passes.begin(), passes.end() - (turns ? 1 : 0)});
  if (turns) {
    passes.back() = fused_filter;
  } else if (fused_filter.kind == Kind::r2c
                 ? mode_ != Mode::fast
                 : design_.response.is_complex && is_real_to_real(fused_filter.kind)) {
    // An r2c pass in pieces may merge its batch axes, which hides their frequencies. The store of a DCT or
    // DST has only one part of a complex element at hand.
    passes.push_back(multiplying(copy_pass(passes.back().target)));
  } else {
    passes.back() = multiplying(passes.back());
  }
  passes.insert(passes.end(), way_back.begin(), way_back.end());
  return passes;
}

}  // namespace weft
