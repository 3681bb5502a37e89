#include "local/codegen/response.hpp"

#include <fmt/format.h>

#include "local/codegen/formula_inputs.hpp"
#include "local/codegen/location.hpp"
#include "local/filter/response.hpp"

namespace weft::codegen {
namespace {

// Within the rank's part of the spectrum, and 0 along a batch axis.
std::vector<Int> position_in_response(Frame& frame, const Int& line_in_launch, const Int& k) {
  std::vector<Int> position = position_of(frame, line_in_launch, k);
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    if (frame.pass.lines.response->transform.kinds[axis] == Kind::none) position[axis] = 0;
  }
  return position;
}

Complex from_array(Code& code, const Response& response, const std::vector<Int>& position) {
  Int index = 0;
  for (std::size_t axis = 0; axis < position.size(); ++axis)
    index = index + position[axis] * response.strides[axis];
  const std::string pointer = fmt::format("AT({}, multiplier)", code.type_of(response.is_complex));
  return Memory(code, pointer, response.is_complex, Memory::Access::read_only).load(index);
}

// The part's start is an argument, so that ranks with parts of one shape share their kernel.
Complex from_formula(Code& code, const Response& response, const std::vector<Int>& position) {
  const Transform& transform = response.transform;
  const Shape spectrum = output_shape(transform);
  FormulaInputs inputs;
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    const Int start =
        Int::define(code, fmt::format("start{}", axis), {0, spectrum[axis] - response.shape[axis]});
    inputs.frequencies.push_back(frequency(code, transform, static_cast<int>(axis), start + position[axis]));
  }
  for (std::size_t i = 0; i < response.parameters; ++i)
    inputs.parameters.emplace_back(code, fmt::format("parameter{}", i));
  return evaluate(code, response.formula, response.formula.size() - 1, inputs);
}

}  // namespace

std::string response_parameters(const Response& response, const Code& code) {
  std::string text = fmt::format(",\n    BUFFER(multiplier), {} conjugation", code.real_type());
  for (std::size_t axis = 0; axis < response.shape.size(); ++axis) text += fmt::format(", i64 start{}", axis);
  for (std::size_t i = 0; i < response.parameters; ++i)
    text += fmt::format(", {} parameter{}", code.real_type(), i);
  return text;
}

Multiplier response_of(Frame& frame, const LineMap& line_in_launch) {
  return [=, &frame](const Int& line, const Int& k, const Complex& z) {
    Code& code = frame.code;
    const Response& response = *frame.pass.lines.response;
    const std::vector<Int> position = position_in_response(frame, line_in_launch(line), k);
    const Complex factor = response.formula.empty() ? from_array(code, response, position)
                                                    : from_formula(code, response, position);
    return z * Complex{factor.re, factor.im * Real(code, "conjugation")};
  };
}

Sink multiplied(Frame& frame, const LineMap& line_in_launch, const Sink& store) {
  const Lines& lines = frame.pass.lines;
  if (!lines.response || lines.way_back) return store;
  return [=, multiply = response_of(frame, line_in_launch)](const Int& line, const Int& k, const Complex& z) {
    store(line, k, multiply(line, k, z));
  };
}

}  // namespace weft::codegen
