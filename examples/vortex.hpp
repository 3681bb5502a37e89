#pragma once

#include <algorithm>
#include <array>
#include <numbers>
#include <string>
#include <vector>
#include <weftfft/weftfft.hpp>

namespace example {

/// "u# = 0;" becomes "u0 = 0; u1 = 0; u2 = 0;".
inline std::string for_each_axis(const std::string& formulas) {
  std::string all;
  for (const char axis : {'0', '1', '2'})
    std::ranges::replace_copy(formulas, std::back_inserter(all), '#', axis);
  return all;
}

/// The incompressible Navier-Stokes equations in a periodic cube of side 2 pi, from the Taylor-Green vortex
/// on.
struct Vortex {
  using Views = std::vector<weft::View>;
  static constexpr double kViscosity = 1.0 / 1600;

  Vortex(const weft::Device& device, MPI_Comm comm, weft::Index side)
      : gpu(device),
        // Products have no aliasing if only the wavenumbers below a third of the side are kept.
        plan(gpu, comm,
             {.shape = {side, side, side},
              .kinds = {weft::Kind::r2c},
              .norm = weft::Norm::forward,
              .modes = weft::Shape(3, (side - 1) / 3 * 2 + 1)}) {
    weft::Map(gpu, plan.space(),
              "x = h*i0; y = h*i1; z = h*i2; u0 = sin(x)*cos(y)*cos(z); u1 = -cos(x)*sin(y)*cos(z); u2 = 0",
              {{"u0", "u1", "u2"}, {{"h", 2 * std::numbers::pi / static_cast<double>(side)}}})
        .apply(velocity);
    plan.forward_fields(velocity, u);
    weft::Map(gpu, plan.spectrum(), for_each_axis("v# = u#; s# = 0;"),
              {{"u0", "u1", "u2", "v0", "v1", "v2", "s0", "s1", "s2"}})
        .apply(joined({u, start, sum}));
  }

  /// The classical Runge-Kutta method of order 4.
  void step(double dt) {
    for (int stage = 0; stage < 4; ++stage) {
      curl.apply(joined({u, w}));
      plan.inverse_fields(joined({u, w}), joined({velocity, vorticity}));
      cross.apply(joined({velocity, vorticity}));
      plan.forward_fields(vorticity, w);
      advance.set("a", dt * std::array{0.5, 0.5, 1.0, 0.0}.at(stage));
      advance.set("b", dt / std::array{6, 3, 3, 6}.at(stage));
      advance.set("last", stage == 3 ? 1 : 0);
      advance.apply(joined({u, start, sum, w}));
    }
  }

  Views field_over(const weft::Space& space) {
    Views views;
    while (views.size() < 3) views.push_back(memory.emplace_back(gpu, space.element(), space.box().size()));
    return views;
  }

  static Views joined(std::initializer_list<Views> fields) {
    Views views;
    for (const Views& field : fields) views.insert(views.end(), field.begin(), field.end());
    return views;
  }

  weft::Device gpu;
  std::vector<weft::AnyArray> memory{};
  weft::Plan plan;
  Views velocity = field_over(plan.space()), vorticity = field_over(plan.space());
  /// Spectra: the velocity in this stage and at the step's start, the step's sum so far, and scratch.
  Views u = field_over(plan.spectrum()), start = field_over(plan.spectrum());
  Views sum = field_over(plan.spectrum()), w = field_over(plan.spectrum());

  weft::Map curl{gpu,
                 plan.spectrum(),
                 "w0 = i*(k1*u2 - k2*u1); w1 = i*(k2*u0 - k0*u2); w2 = i*(k0*u1 - k1*u0)",
                 {{"u0", "u1", "u2", "w0", "w1", "w2"}}};
  weft::Map cross{gpu,
                  plan.space(),
                  "a = u1*w2 - u2*w1; b = u2*w0 - u0*w2; w2 = u0*w1 - u1*w0; w0 = a; w1 = b",
                  {{"u0", "u1", "u2", "w0", "w1", "w2"}}};
  /// The pressure p takes the divergence out of w, which leaves the rate of change r.
  weft::Map advance{gpu,
                    plan.spectrum(),
                    "p = (k0*w0 + k1*w1 + k2*w2) / max(k^2, 1);" +
                        for_each_axis("r# = w# - k#*p - nu*k^2*u#; s# = s# + b*r#; v# = v# + last*s#;"
                                      "u# = v# + a*r#; s# = (1 - last)*s#;"),
                    {{"u0", "u1", "u2", "v0", "v1", "v2", "s0", "s1", "s2", "w0", "w1", "w2"},
                     {{"nu", kViscosity}, {"a", 0}, {"b", 0}, {"last", 0}}}};
};

}  // namespace example
