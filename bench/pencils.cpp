// Times a Redistribute between the pencils along two axes, beside the forward transform that has the same one
// transpose.
//
//   mpirun -n 2 weftfft-pencil-speed SHAPE [TRANSPORT]
#include <fmt/format.h>

#include <weftfft/weftfft.hpp>

#include "bench/measuring.hpp"
#include "cli/program.hpp"
#include "core/text.hpp"
#include "transpose/names.hpp"

namespace weft {
namespace {

void run(const Communicator& world, const cli::Words& words) {
  const Shape shape = parse_shape(words.empty() ? "512x512x512" : words[0]);
  if (words.size() > 2 || shape.size() != 3)
    fail<UsageError>("Usage: weftfft-pencil-speed [AxBxC [TRANSPORT]]");
  const auto transport = words.size() > 1 ? std::optional(parse_name<Transport>(words[1])) : std::nullopt;
  const Device device = device_for_rank(world.handle());
  const Grid grid{world.size(), 1};
  const Box before = pencil_box(shape, grid, world.rank(), 1);
  const Box after = pencil_box(shape, grid, world.rank(), 0);
  AnyArray source(device, cf32, before.size());
  AnyArray target(device, cf32, after.size());
  fill_with_noise<float>(device, source);
  const auto time = [&](std::string_view what, const std::function<void()>& call) {
    const double ms = milliseconds(device, call, world);
    if (world.rank() == 0) fmt::print("{:.3f} ms: {}\n", ms, what);
  };

  Plan plan(device, world.handle(), {shape},
            {.grid = grid, .transport = transport, .input_box = before, .output_box = after});
  time(fmt::format("a c2c f32 transform over {} on {}", name_of(plan.transport()), device.info().name),
       [&] { plan.forward(source, target); });
  for (const std::vector<int>& order : {std::vector{0, 1, 2}, {1, 2, 0}}) {
    Redistribute redistribute(device, world.handle(), {shape, cf32, before, after, {}, order},
                              {.transport = transport});
    time(fmt::format("a redistribution, with axis {} last in memory", order.back()),
         [&] { redistribute.run(source, target); });
  }
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) { return weft::cli::run_program(argc, argv, weft::run); }
