#include <fmt/ranges.h>

#include <optional>

#include "cli/allocated_plan.hpp"
#include "cli/commands.hpp"
#include "cli/finite_values.hpp"
#include "cli/imaginary_part.hpp"
#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "io/outputs.hpp"
#include "io/reader.hpp"
#include "transpose/agreement.hpp"
#include "transpose/lap_timer.hpp"

namespace weft::cli {
namespace {

[[noreturn]] void refuse_input(const InputFacts& input, Element element, const NonFiniteValue& value) {
  const std::string place = fmt::format("[{}]", fmt::join(value.position, ", "));
  if (value.is_nan) {
    fail<UsageError>(
        "{} is NaN, or marked as missing, at {}, which would spoil the whole result. Pass --missing 0, or "
        "another value to take the place of all such.",
        input.name, place);
  }
  fail<UsageError>("{} is infinite in {} at {}, which would spoil the whole result. Correct the value{}.",
                   input.name, name_of(real_of(element)), place,
                   is_double(input.element) && !is_double(element) ? ", or leave out --precision f32" : "");
}

[[noreturn]] void refuse_asymmetry(const TransformFlags& flags, const InputFacts& input, const Task& task,
                                   double share) {
  const Index length = task.transform.shape[r2c_axis(task.transform).value()];
  const bool may_be_odd = !input.record && !flags.length;
  fail<UsageError>(
      "{} is not half of the spectrum of real values: about {:.3g}% of it breaks their symmetry, and would "
      "be dropped. {}Pass --real to drop it, as scipy.fft.irfftn does. For a complex result, edit a spectrum "
      "that was made with c2c in place of r2c.",
      input.name, 100 * std::min(share, 1.0),
      may_be_odd ? fmt::format("If the length was odd, pass --length {}. ", length + 1) : "");
}

// Without this, real data would come back complex from an unedited spectrum for no visible reason.
void explain_unpaired_mode(const Transform& transform, Progress& progress) {
  for (std::size_t axis = 0; axis < transform.shape.size(); ++axis) {
    if (!has_unpaired_mode(transform, axis)) continue;
    return progress.say(
        fmt::format("The result is complex: the {0} modes of axis {1} hold the frequency -{2} without +{2}. "
                    "Pass --real for its real part.",
                    transform.modes[axis], axis, transform.modes[axis] / 2));
  }
}

// Returns the root mean square of the input. `asymmetry` may be null.
double read_input(DatasetReader& input, const InputFacts& facts, const HeldBox& source,
                  PlaneAsymmetry* asymmetry, Progress& progress) {
  NormMeter meter;
  const auto take = [&](const Piece& piece, std::span<const std::byte> values) {
    if (const auto bad = meter.add(piece.box, source.view.element(), values))
      refuse_input(facts, source.view.element(), *bad);
    if (asymmetry != nullptr) asymmetry->add(piece.box, values);
    source.write(piece, values);
    progress.advance(piece.box.size());
  };
  progress.start("reading", source.box.size());
  input.resize_cache(source.piece_bytes);
  input.read(source.box, source.view.element(), take, source.piece_bytes);
  return meter.rms(source.comm, product(facts.shape));
}

void write_result(Outputs& outputs, const Task& task, const HeldBox& values, Progress& progress) {
  progress.start("writing", values.box.size());
  const auto blank_preview = [&] {
    return task.direction == Direction::forward ? Preview::of_spectrum(task.transform)
                                                : Preview::of_volume(task.result_shape, task.result_element);
  };
  outputs.write(blank_preview, [&](DatasetWriter& writer, Preview* preview) {
    NormMeter meter;
    const auto download = [&](const Piece& piece, std::span<std::byte> bytes) {
      values.read(piece, bytes);
      if (meter.add(piece.box, values.view.element(), bytes)) {
        fail<UsageError>(
            "The result is too large for {}. {}", name_of(real_of(values.view.element())),
            is_double(values.view.element()) ? "Scale the input down." : "Pass --precision f64.");
      }
      progress.advance(piece.box.size());
      if (preview != nullptr) preview->add(piece.box, values.view.element(), bytes);
    };
    writer.write({.box = values.box,
                  .element = values.view.element(),
                  .source = download,
                  .piece_bytes = values.piece_bytes});
    if (std::optional<SpectrumRecord> record = task.record) {
      if (!record->modes.empty()) record->kept_rms = meter.rms(values.comm, product(task.result_shape));
      outputs.set_attributes(attributes_of(*record));
    }
    progress.start("flushing");
  });
}

}  // namespace

void declare(Flags& flags, TransformRequest& request) {
  flags.required("IN", "FILE", request.input, parse_location,
                 "file.h5::/path, or file.h5 when the choice is plain; or a TIFF file, folder or pattern");
  flags.required("OUT", "FILE", request.output.result, parse_location,
                 "An HDF5 file; its dataset is /data unless named the same way");
  add_transform_flags(flags, request.transform);
  add_preview(flags, request.output.preview, "Also write a PNG of one plane of the result");
  flags.toggle("--force", request.output.force, true,
               "Write to files that exist. Of an HDF5 file, only the one dataset is replaced");
  add_machine_flags(flags, request.machine);
}

TransformResult run(const Communicator& comm, const TransformRequest& request) {
  const TransformFlags& flags = request.transform;
  DatasetReader input(comm, request.input, reader_options_for(flags));
  const InputFacts facts =
      together(comm, [&] { return facts_of(input.location(), input.array(), flags.direction); });
  TransformResult result{
      .input = input.location(), .preview = request.output.preview, .task = make_task(flags, facts)};
  Task& task = result.task;
  Outputs outputs(comm, request.output, {.shape = task.result_shape, .element = task.result_element},
                  input.files());
  result.output = outputs.location();

  Progress progress(comm.rank());
  LapTimer timer(comm);
  const Work work{.transform = task.transform,
                  .files = FileWork{input.array().chunk_bytes, request.output.preview.has_value()}};
  AllocatedPlan allocated(comm, device_for_rank(comm.handle(), request.machine.backend), work,
                          request.machine, progress);
  result.setup = allocated.setup();
  outputs.create();
  result.plan_seconds = timer.lap();

  const bool guards_imaginary_part = task.direction == Direction::inverse && !flags.real;
  std::optional<PlaneAsymmetry> asymmetry;
  if (guards_imaginary_part && r2c_axis(task.transform)) asymmetry.emplace(task.transform);
  const double rms =
      read_input(input, facts, allocated.source(task.direction), asymmetry ? &*asymmetry : nullptr, progress);
  const RoundingLimits limits = rounding_limits(task.transform, request.machine.tolerance, facts, rms);
  if (const double ignored = asymmetry ? asymmetry->rms(comm) : 0; ignored > limits.asymmetry * rms)
    refuse_asymmetry(flags, facts, task, ignored / rms);
  if (task.record) {
    task.record->input_rms = rms;
    task.record->tolerance = request.machine.tolerance.value_or(0);
  }
  result.read_seconds = timer.lap();

  progress.start("transforming");
  allocated.run(task.direction);
  result.transform_seconds = timer.lap();

  const HeldBox values = allocated.result(task.direction);
  if (guards_imaginary_part && values.view.element() != task.result_element &&
      !limits.admit(imaginary_share(values))) {
    explain_unpaired_mode(task.transform, progress);
    task.result_element = values.view.element();
    outputs.change_element(task.result_element);
  }
  write_result(outputs, task, values, progress);
  result.write_seconds = timer.lap();
  return result;
}

}  // namespace weft::cli
