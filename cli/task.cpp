#include "cli/task.hpp"

#include <algorithm>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/lookup.hpp"

namespace weft::cli {
namespace {

Element with_precision(Element element, std::optional<Element> precision) {
  const Element real = precision.value_or(real_of(element));
  return is_complex(element) ? complex_of(real) : real;
}

bool has_r2c(const std::vector<Kind>& kinds) { return std::ranges::count(kinds, Kind::r2c) > 0; }

Task forward_task(const TransformFlags& flags, const InputFacts& input) {
  const std::vector<Kind> kinds = flags.kinds.value_or(std::vector{Kind::c2c});
  if (has_r2c(kinds) && is_complex(input.element)) {
    fail<UsageError>("{} is complex, and r2c takes real input. Use c2c, or --inverse if it is a spectrum.",
                     input.name);
  }
  const Transform transform = checked({.shape = input.shape,
                                       .kinds = kinds,
                                       .element = with_precision(input.element, flags.precision),
                                       .norm = flags.norm.value_or(Norm::backward),
                                       .modes = flags.modes.value_or(Shape())});
  return {.transform = transform,
          .direction = Direction::forward,
          .result_shape = output_shape(transform),
          .result_element = output_element(transform),
          .record = SpectrumRecord{.shape = transform.shape,
                                   .kinds = transform.kinds,
                                   .norm = transform.norm,
                                   .real_input = !is_complex(input.element),
                                   .modes = transform.modes}};
}

// The length of the real axis, of which the spectrum holds length / 2 + 1 frequencies.
Index real_length(const TransformFlags& flags, const InputFacts& input, int axis) {
  const Index frequencies = input.shape[axis];
  const Index even = 2 * (frequencies - 1);
  const bool is_recorded = input.record && input.record->kinds.size() == input.shape.size() &&
                           input.record->kinds[axis] == Kind::r2c;
  const Index length = flags.length.value_or(is_recorded ? input.record->shape[axis] : even);
  if (length > 0 && length / 2 + 1 == frequencies) return length;
  fail<UsageError>("Axis {} of {} has {} frequencies, which a length of {} does not give. Pass --length {}.",
                   axis, input.name, frequencies, length,
                   even == 0 ? "1" : fmt::format("{} or {}", even, even + 1));
}

// The record alone tells to what shape a spectrum is padded, so --modes can only repeat it.
void check_modes_flag(const Shape& modes, const InputFacts& input) {
  if (!input.record) {
    fail<UsageError>(
        "{} has no attributes that tell the shape to which --inverse would pad its modes. Leave out --modes "
        "to invert it at its own size.",
        input.name);
  }
  const Shape& kept = input.record->modes.empty() ? input.record->shape : input.record->modes;
  if (modes != kept) {
    fail<UsageError>(
        "{} holds {} modes, not {}. Leave out --modes: --inverse takes them from the attributes.", input.name,
        format_shape(kept), format_shape(modes));
  }
}

void check_extents(const InputFacts& input, const SpectrumRecord& record) {
  const Shape written = output_shape({.shape = record.shape, .kinds = record.kinds, .modes = record.modes});
  if (written != input.shape) {
    fail<UsageError>("{} is {}, and the {} modes that its attributes describe would be {}.", input.name,
                     format_shape(input.shape), format_shape(record.modes), format_shape(written));
  }
}

// Gives `transform`, which has the spectrum's own shape, the recorded lengths and modes. Those have a meaning
// only for the recorded kinds. An axis that the flags leave untransformed stays as it is stored.
void take_recorded_modes(const TransformFlags& flags, const InputFacts& input, const SpectrumRecord& record,
                         Transform& transform) {
  transform.modes = input.shape;
  for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
    const Kind kind = transform.kinds[axis];
    if (kind == Kind::none) continue;
    if (kind != record.kinds[axis]) {
      fail<UsageError>(
          "{} holds only some modes of a {} transform, so axis {} cannot be inverted as {}. Give each axis "
          "its recorded kind, or none.",
          input.name, format_kinds(record.kinds), axis, name_of(kind));
    }
    if (kind == Kind::r2c && flags.length && *flags.length != record.shape[axis]) {
      fail<UsageError>("{} holds only some modes of a length of {}, not {}. Leave out --length.", input.name,
                       record.shape[axis], *flags.length);
    }
    transform.shape[axis] = record.shape[axis];
    transform.modes[axis] = record.modes[axis];
  }
  transform = checked(transform);
}

Task inverse_task(const TransformFlags& flags, const InputFacts& input) {
  const SpectrumRecord record = input.record.value_or(SpectrumRecord{.kinds = {Kind::c2c}});
  if (flags.modes) check_modes_flag(*flags.modes, input);
  if (!record.modes.empty()) check_extents(input, record);
  if (input.record && !flags.kinds && record.kinds.size() != input.shape.size()) {
    fail<UsageError>("{} has {} axes, and its attributes describe {}. Pass --kind.", input.name,
                     input.shape.size(), record.kinds.size());
  }
  const std::vector<Kind> kinds = flags.kinds.value_or(record.kinds);
  const Element element = with_precision(input.element, flags.precision);
  Transform transform = checked({.shape = input.shape,
                                 .kinds = kinds,
                                 .element = has_r2c(kinds) ? real_of(element) : element,
                                 .norm = flags.norm.value_or(record.norm)});
  if (!record.modes.empty()) {
    take_recorded_modes(flags, input, record, transform);
  } else if (const std::optional<int> axis = r2c_axis(transform)) {
    transform.shape[*axis] = real_length(flags, input, *axis);
  }

  // Only the very inverse of the forward transform is sure to end on real values.
  const bool is_real =
      flags.real || (record.real_input && record.kinds == transform.kinds && record.shape == transform.shape);
  return {.transform = transform,
          .direction = Direction::inverse,
          .result_shape = transform.shape,
          .result_element = is_real ? real_of(transform.element) : transform.element};
}

}  // namespace

InputFacts facts_of(const Location& location, const OpenArray& array, Direction direction) {
  const NumberType& numbers = array.numbers;
  InputFacts facts{.name = format_location(location),
                   .shape = array.shape,
                   .element = numbers.is_complex() ? complex_of(numbers.precision) : numbers.precision};
  if (direction == Direction::inverse && !array.tiff) {
    facts.record = record_from(
        inspect(location, [&] { return read_attributes(array.dataset, kRecordPrefix); }), facts.name);
  }
  return facts;
}

ReaderOptions reader_options_for(const TransformFlags& flags) {
  return {.holes = flags.sparse ? Holes::allowed : Holes::refused,
          .remedy_for_holes =
              "If the dataset is sparse on purpose, pass --sparse to read the gaps as its fill value.",
          .missing_value = flags.missing};
}

Task make_task(const TransformFlags& flags, const InputFacts& input) {
  const bool is_inverse = flags.direction == Direction::inverse;
  Task task = is_inverse ? inverse_task(flags, input) : forward_task(flags, input);
  if (flags.length && !(is_inverse && has_r2c(task.transform.kinds))) {
    fail<UsageError>("--length applies only to the --inverse of a transform with an r2c axis.");
  }
  if (flags.real && !is_inverse) fail<UsageError>("--real applies only to --inverse.");
  return task;
}

}  // namespace weft::cli
