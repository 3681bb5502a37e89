// Times maps, reductions, a halo and a plan with formulas on one device, and compares them with a copy.
//
//   weftfft-formula-speed [SIDE [cuda|opencl]]
#include <fmt/format.h>

#include <weftfft/halo.hpp>
#include <weftfft/local_plan.hpp>
#include <weftfft/map.hpp>

#include "bench/measuring.hpp"
#include "cli/program.hpp"
#include "core/box.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

class Bench {
 public:
  Bench(Device device, Index side, Element real)
      : device_(std::move(device)),
        transform_{{side, side, side}, {Kind::r2c}, real},
        plan_(device_, transform_) {
    AnyArray from = noise(plan_.space());
    AnyArray to = noise(plan_.space());
    const Bytes bytes = from.size() * bytes_of(real);
    const double ms =
        milliseconds(device_, [&] { driver_of(device_).copy({}, address_of(to), address_of(from), bytes); });
    copy_rate_ = 2 * static_cast<double>(bytes) / ms;
    fmt::print("{} on {}: a copy takes {:.3f} ms\n", describe(transform_), device_.info().name, ms);
  }

  void run() {
    const Shape ghosts{1, 1, 1};
    const std::vector<NamedArray> six{"u0", "u1", "u2", "w0", "w1", "w2"};
    map(plan_.space(), "v = u", {"u", "v"}, 2);
    map(plan_.space(), "v = 2*u - v", {"u", "v"}, 3);
    map(plan_.space(), "a = u1*w2 - u2*w1; b = u2*w0 - u0*w2; w2 = u0*w1 - u1*w0; w0 = a; w1 = b", six, 9);
    map(plan_.spectrum(), "w0 = i*(k1*u2 - k2*u1); w1 = i*(k2*u0 - k0*u2); w2 = i*(k0*u1 - k1*u0)", six, 6);
    map(plan_.space(), "v = u[-1,0,0] + u[1,0,0] + u[0,-1,0] + u[0,1,0] + u[0,0,-1] + u[0,0,1] - 6*u",
        {{"u", {}, ghosts}, "v"}, 2);
    reduce(plan_.space(), "sum(u^2); max(abs(u))", {"u"});
    reduce(plan_.space(), "sum(u*v)", {"u", "v"});
    reduce(plan_.spectrum(), "sum(k^2 * (abs(u)^2 + abs(v)^2 + abs(w)^2))", {"u", "v", "w"});
    reduce(plan_.spectrum(), "sum(abs(u)^2 + abs(v)^2 + abs(w)^2)", {"u", "v", "w"}, transform_.shape[0] / 2);

    Halo halo(device_, plan_.space(), ghosts, {.periodic = {true}});
    AnyArray padded = noise(plan_.space(), ghosts);
    fmt::print("  A periodic halo of width 1: {:.3f} ms, a workspace of {} for ghost cells of {}\n",
               milliseconds(device_, [&] { halo.update(padded); }), format_bytes(halo.memory().workspace),
               format_bytes((padded.size() - plan_.input_box().size()) * bytes_of(padded.element())));
    transforms("No formulas", {});
    transforms("Squares and derivatives", {.formulas = {"x = x^2", "x = i*k0*x", "x = i*k0*x", "x = x^2"}});
    transforms("Ghost cells", {.ghosts = ghosts});
  }

 private:
  [[nodiscard]] AnyArray noise(const Space& space, const Shape& ghosts = {}) const {
    AnyArray array(device_, space.element(), with_ghosts(space.box(), ghosts).size());
    is_double(space.element()) ? fill_with_noise<double>(device_, array)
                               : fill_with_noise<float>(device_, array);
    return array;
  }

  // `trips` counts each array once for being read, and once for being written.
  template <class Call>
  void time(const Space& space, std::string_view what, const std::vector<NamedArray>& names, Index trips,
            Call call) {
    std::vector<AnyArray> arrays;
    std::vector<View> views;
    for (const NamedArray& name : names) views.push_back(arrays.emplace_back(noise(space, name.ghosts)));
    const double ms = milliseconds(device_, [&] { call(views); });
    const auto bytes = static_cast<double>(trips * space.box().size() * bytes_of(space.element()));
    fmt::print("  {:.3f} ms, {:3.0f}% of a copy's speed: {}\n", ms, 100 * bytes / ms / copy_rate_, what);
  }

  void map(const Space& space, std::string_view text, const std::vector<NamedArray>& names, Index trips) {
    Map map(device_, space, text, {names});
    time(space, text, names, trips, [&](const std::vector<View>& views) { map.apply(views); });
  }

  void reduce(const Space& space, std::string_view text, const std::vector<NamedArray>& names,
              Index shells = 0) {
    Reduce reduce(device_, space, text, {.arrays = names, .shells = shells});
    time(space, fmt::format("{}{}", text, shells > 0 ? " by shells" : ""), names, std::ssize(names),
         [&](const std::vector<View>& views) { reduce.run(views); });
  }

  void transforms(std::string_view what, const LocalOptions& options) {
    LocalPlan plan(device_, transform_, options);
    AnyArray input = noise(plan.space(), options.ghosts);
    AnyArray output = noise(plan.spectrum());
    const double forward_ms = milliseconds(device_, [&] { plan.forward(input, output); });
    fmt::print("  {}: forward {:.3f} ms, inverse {:.3f} ms\n", what, forward_ms,
               milliseconds(device_, [&] { plan.inverse(output, input); }));
  }

  Device device_;
  Transform transform_;
  LocalPlan plan_;
  /// Bytes in a millisecond, read and written.
  double copy_rate_ = 0;
};

void run(const cli::Words& words) {
  const Shape side = parse_shape(words.empty() ? "512" : words[0]);
  if (words.size() > 2 || side.size() != 1 || side[0] < 2)
    fail<UsageError>("Usage: weftfft-formula-speed [SIDE [cuda|opencl]], with a side of 2 or more.");
  const Device device(words.size() > 1 ? std::optional(parse_name<Backend>(words[1])) : std::nullopt);
  for (const Element real : {f32, f64}) Bench(device, side[0], real).run();
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) { return weft::cli::run_without_mpi(argc, argv, weft::run); }
