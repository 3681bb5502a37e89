#include "local/filter/design.hpp"

#include <algorithm>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace weft {

static Names names_of(Padding) { return {"padding", {"zero", "edge", "reflect", "symmetric"}}; }

namespace {

void check_padded_shape(const Filtering& filtering) {
  const Shape& shape = filtering.shape;
  const Shape& padded = filtering.padded_shape;
  if (padded.size() != shape.size() || !std::ranges::equal(shape, padded, std::less_equal<>())) {
    fail<UsageError>("The padded shape {} does not hold the shape {}.", format_shape(padded),
                     format_shape(shape));
  }
}

void place_data(Filtering& filtering) {
  const std::size_t axes = filtering.shape.size();
  Shape& start = filtering.data_start;
  const bool is_centred = start.empty();
  if (!is_centred && start.size() != axes)
    fail<UsageError>("The data's start has {} numbers for {} axes.", start.size(), axes);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const Index margins = filtering.padded_shape[axis] - filtering.shape[axis];
    if (margins > 0 && filtering.kinds[axis] == Kind::none)
      fail<UsageError>("Axis {} has the kind none, so it cannot be padded.", axis);
    if (is_centred) start.push_back(margins / 2);
    if (start[axis] < 0 || start[axis] > margins) {
      fail<UsageError>("Along axis {} the data starts at {}, and the padding allows 0 to {}.", axis,
                       start[axis], margins);
    }
  }
}

}  // namespace

Element FilterDesign::multiplier_element() const {
  return response.is_complex ? complex_of(filtering.element) : real_of(filtering.element);
}

Bytes FilterDesign::multiplier_bytes(const Box& spectrum_box) const {
  return response.formula.empty() ? spectrum_box.size() * bytes_of(multiplier_element()) : 0;
}

FilterDesign design_of(Filtering filtering) {
  checked({filtering.shape, {Kind::none}});
  if (filtering.padded_shape.empty()) filtering.padded_shape = filtering.shape;
  check_padded_shape(filtering);
  const Transform padded = checked({filtering.padded_shape, filtering.kinds, filtering.element});
  if (std::ranges::count(padded.kinds, Kind::none) == std::ssize(padded.kinds))
    fail<UsageError>("Every axis has the kind none, and a filter needs one to transform.");
  filtering.kinds = padded.kinds;
  filtering.element = padded.element;
  place_data(filtering);

  FilterDesign design{filtering, {.transform = padded}};
  Response& response = design.response;
  response.shape = without_batches(design, whole(output_shape(padded))).shape;
  if (const auto* formula = std::get_if<Formula>(&filtering.multiplier)) {
    response.formula = parse_formula(*formula, padded.kinds, real_of(padded.element));
    response.parameters = formula->parameters.size();
    response.is_complex = response.formula.back().is_complex;
  } else {
    response.is_complex = std::get<MultiplierArray>(filtering.multiplier) == MultiplierArray::complex;
  }
  if (response.is_complex && !is_complex(output_element(padded))) {
    fail<UsageError>("The multiplier is complex, and the spectrum of a {} transform is real.",
                     describe(padded));
  }
  return design;
}

Box without_batches(const FilterDesign& design, Box box) {
  for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
    if (design.filtering.kinds[axis] != Kind::none) continue;
    box.start[axis] = 0;
    box.shape[axis] = 1;
  }
  return box;
}

std::string describe(const FilterDesign& design) {
  const Filtering& filtering = design.filtering;
  std::string text = describe(Transform{filtering.shape, filtering.kinds, filtering.element}) + " filter";
  if (filtering.padded_shape == filtering.shape) return text;
  return fmt::format("{} ({} padding to {})", text, name_of(filtering.padding),
                     format_shape(filtering.padded_shape));
}

}  // namespace weft
