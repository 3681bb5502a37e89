// Times weftfft's forward transform on all ranks against cuFFT's of the whole volume on the first, out of
// place, on the same data, and compares the two results.
//
//   mpirun -n 4 weftfft-against-cufft SHAPE [c2c|r2c [f32|f64 [PxQ]]]
#include <fmt/format.h>

#include <weftfft/weftfft.hpp>

#include "bench/cufft.hpp"
#include "bench/measuring.hpp"
#include "cli/program.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"
#include "device/device_state.hpp"
#include "transpose/agreement.hpp"
#include "transpose/names.hpp"

namespace weft {
namespace {

template <class T>
void compare(const Communicator& world, const Transform& transform, std::optional<Grid> grid) {
  const Device device = device_for_rank(world.handle(), Backend::cuda);
  Plan plan(device, world.handle(), transform, {.grid = grid});
  const bool is_first = world.rank() == 0;
  const auto on_first = [&](const Shape& shape) { return whole(is_first ? shape : Shape(shape.size(), 0)); };
  const Box volume_box = on_first(transform.shape);
  const Box spectrum_box = on_first(output_shape(transform));
  AnyArray volume(device, plan.input_element(), volume_box.size());
  AnyArray ours(device, plan.output_element(), spectrum_box.size());
  AnyArray theirs(device, plan.output_element(), spectrum_box.size());
  AnyArray input(device, plan.input_element(), plan.input_box().size());
  AnyArray output(device, plan.output_element(), plan.output_box().size());
  fill_with_noise<T>(device, volume);

  Redistribute(device, world.handle(), {transform.shape, input.element(), volume_box, plan.input_box()})
      .run(volume, input);
  const double weft_ms = milliseconds(device, [&] { plan.forward(input, output); }, world);
  Redistribute(device, world.handle(),
               {output_shape(transform), output.element(), plan.output_box(), spectrum_box})
      .run(output, ours);

  double cufft_ms = 0;
  driver_of(device).while_current([&] {
    const auto cufft = together(world, [&] {
      return is_first ? std::make_unique<Cufft>(device, transform, Direction::forward) : nullptr;
    });
    cufft_ms = milliseconds(
        device,
        [&] {
          if (cufft) cufft->run(volume, theirs);
        },
        world);
  });
  if (!is_first) return;
  const double difference = checked_difference<T>(ours, theirs);
  fmt::print(
      "{} on {}, grid {}, {}: weftfft {:.3f} ms, cuFFT {:.3f} ms, ratio of times {:.3f}, L2 difference "
      "{:.1e}\n",
      describe(transform), device.info().name, format_grid(plan.grid()),
      world.size() > 1 ? name_of(plan.transport()) : "no exchange", weft_ms, cufft_ms, weft_ms / cufft_ms,
      difference);
}

void run(const Communicator& world, const cli::Words& words) {
  const auto word = [&](std::size_t i, const char* otherwise) {
    return i < words.size() ? words[i] : otherwise;
  };
  const std::vector<Kind> kinds = parse_kinds(word(1, "c2c"));
  if (kinds != std::vector{Kind::c2c} && kinds != std::vector{Kind::r2c})
    fail<UsageError>("cuFFT has c2c and r2c only.");
  const Transform transform =
      checked({parse_shape(word(0, "512x512x512")), kinds, parse_precision(word(2, "f32"))});
  const std::optional<Grid> grid = words.size() > 3 ? std::optional(parse_grid(words[3])) : std::nullopt;
  is_double(transform.element) ? compare<double>(world, transform, grid)
                               : compare<float>(world, transform, grid);
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) { return weft::cli::run_program(argc, argv, weft::run); }
