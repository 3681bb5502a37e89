#include "local/codegen/formula_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/transform.hpp"
#include "device/programs.hpp"

namespace weft::codegen {
namespace {

Real as_real(Code& code, const Int& number) {
  if (const auto known = number.known()) return static_cast<long double>(*known);
  return Real::define(code, fmt::format("({}){}", code.real_type(), number.text()));
}

// The numerator of the frequency.
Real cycles(Code& code, const Transform& transform, int axis, const Int& k) {
  const Kind kind = transform.kinds[axis];
  const Index kept = output_shape(transform)[axis];
  const Frequencies frequencies = frequencies_of(kind, transform.shape[axis]);
  return as_real(
      code, kind == Kind::c2c ? k - k / (kept - kept / 2) * kept : k * frequencies.step + frequencies.first);
}

Real wavenumber(Code& code, const Transform& transform, int axis, const Int& k) {
  const Index step = frequencies_of(transform.kinds[axis], transform.shape[axis]).step;
  return quotient(code, cycles(code, transform, axis, k), static_cast<long double>(std::max<Index>(step, 1)));
}

}  // namespace

Real frequency(Code& code, const Transform& transform, int axis, const Int& k) {
  const Index period = frequencies_of(transform.kinds[axis], transform.shape[axis]).period;
  return quotient(code, cycles(code, transform, axis, k), static_cast<long double>(period));
}

FormulaFrame::FormulaFrame(Code& code, const Statements& statements, const Domain& domain, std::string prefix,
                           std::size_t first_array)
    : code_(code),
      statements_(statements),
      domain_(domain),
      prefix_(std::move(prefix)),
      first_array_(first_array) {}

std::string FormulaFrame::parameters() const {
  std::string text;
  for (std::size_t i = first_array_; i < statements_.arrays.size(); ++i) {
    if (statements_.is_read(i) || statements_.is_written(i))
      text += fmt::format(", BUFFER({}array{})", prefix_, i);
  }
  for (std::size_t axis = 0; axis < domain_.shape.size(); ++axis)
    text += fmt::format(", i64 {}start{}", prefix_, axis);
  for (std::size_t i = 0; i < statements_.parameters; ++i)
    text += fmt::format(", {} {}parameter{}", code_.real_type(), prefix_, i);
  return text;
}

// The start is an argument, so that ranks with boxes of one shape share their kernel.
Int FormulaFrame::global_index(const Point& point, std::size_t axis) const {
  const Int& position = point.position[axis];
  const Index last = domain_.shape[axis] - 1;
  return position + Int::define(code_, fmt::format("{}start{}", prefix_, axis),
                                {0, std::max<Index>(0, last - position.range().high)});
}

std::string FormulaFrame::element_text(const Read& place, const Point& point) const {
  const FormulaArray& array = statements_.arrays[place.array];
  Int index = point.flat.value_or(0);
  if (!point.flat || !array.ghosts.empty()) {
    const Shape extents = with_ghosts(domain_.box, array.ghosts).shape;
    const Shape strides = dense_strides(extents);
    index = 0;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      const Index shift =
          (array.ghosts.empty() ? 0 : array.ghosts[axis]) + (place.offsets.empty() ? 0 : place.offsets[axis]);
      const Int along = point.position[axis] + shift;
      index = index + (point.may_overhang ? min(along, extents[axis] - 1) : along) * strides[axis];
    }
  }
  return fmt::format("AT({}, {}array{})[{}]", kernel_type(array.element), prefix_, place.array, index.text());
}

Complex FormulaFrame::load(const Read& read, const Point& point) const {
  const Element element = statements_.arrays[read.array].element;
  const std::string value = Code::name(code_.define_afresh(kernel_type(element), element_text(read, point)));
  const auto part = [&](std::string_view member) {
    return Real::define(code_, fmt::format("({}){}{}", code_.real_type(), value, member));
  };
  if (!is_complex(element)) return {part("")};
  const Real re = part(".x");
  return {re, part(".y")};
}

void FormulaFrame::store(std::size_t array, const Point& point, const Complex& value) const {
  const Element element = statements_.arrays[array].element;
  const auto part = [&](const Real& x) {
    return fmt::format("({})({})", kernel_type(real_of(element)), x.text(code_));
  };
  const std::string place = element_text({array}, point);
  code_.statement(is_complex(element) ? fmt::format("{} = make_{}({}, {});", place, kernel_type(element),
                                                    part(value.re), part(value.im))
                                      : fmt::format("{} = {};", place, part(value.re)));
}

FormulaInputs FormulaFrame::inputs_at(const Point& point, const Complex& own) const {
  using enum Operation;
  FormulaInputs inputs;
  for (const Read& each : statements_.reads)
    inputs.reads.push_back(each.array < first_array_ ? own : load(each, point));
  for (int axis = 0; axis < std::ssize(domain_.shape); ++axis) {
    if (statements_.uses(index)) inputs.indices.push_back(as_real(code_, global_index(point, axis)));
    if (statements_.uses(Operation::frequency) || statements_.uses(squared_frequency))
      inputs.frequencies.push_back(
          codegen::frequency(code_, domain_.spectrum_of.value(), axis, global_index(point, axis)));
    if (statements_.uses(Operation::wavenumber) || statements_.uses(squared_wavenumber))
      inputs.wavenumbers.push_back(
          codegen::wavenumber(code_, domain_.spectrum_of.value(), axis, global_index(point, axis)));
  }
  for (std::size_t i = 0; i < statements_.parameters; ++i)
    inputs.parameters.emplace_back(code_, fmt::format("{}parameter{}", prefix_, i));
  return inputs;
}

}  // namespace weft::codegen
