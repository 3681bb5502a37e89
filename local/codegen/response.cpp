#include "local/codegen/response.hpp"

#include <fmt/format.h>

#include "local/codegen/formula.hpp"
#include "local/filter/response.hpp"

namespace weft::codegen {
namespace {

// In cycles per sample, of the wave that coefficient k stands for.
Real frequency(Code& code, Kind kind, Index n, const Int& k) {
  const auto [step, first, period] = frequencies_of(kind, n);
  const Int cycles = kind == Kind::c2c ? k - k / (n - n / 2) * n : k * step + first;
  const auto known = cycles.known();
  const Real count = known ? Real(static_cast<long double>(*known))
                           : Real::define(code, fmt::format("({}){}", code.real_type(), cycles.text()));
  return quotient(code, count, static_cast<long double>(period));
}

// Within the rank's part of the spectrum, and 0 along a batch axis.
std::vector<Int> position_of(Frame& frame, const Int& line_in_launch, const Int& k) {
  const Lines& lines = frame.pass.lines;
  const Int line = (frame.first_line + line_in_launch).within({0, lines.count() - 1});
  std::vector<Int> position;
  for (const std::optional<Coordinate>& coordinate : lines.coordinates) {
    const bool is_batch = lines.response->transform.kinds[position.size()] == Kind::none;
    position.push_back(is_batch ? 0 : (coordinate ? line / coordinate->period % coordinate->extent : k));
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
    inputs.frequencies.push_back(
        frequency(code, transform.kinds[axis], transform.shape[axis], start + position[axis]));
  }
  for (std::size_t i = 0; i < response.parameters; ++i)
    inputs.parameters.emplace_back(code, fmt::format("parameter{}", i));
  return evaluate(code, response.formula, inputs);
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
    const std::vector<Int> position = position_of(frame, line_in_launch(line), k);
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
