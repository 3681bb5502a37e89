#include "tomo/algebra.hpp"

#include <cmath>
#include <mutex>
#include <numeric>
#include <weftfft/map.hpp>

#include "core/element.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "local/planner/pointwise.hpp"
#include "tomo/checks.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

// For one precision, and arrays of any size. Only dot() is collective, so none of them knows of other ranks.
struct Operations {
  Operations(const Device& device, Element real, Element complex)
      : combine(device, Space(real), "result = if(a == 0, 0, a * x) + if(b == 0, 0, b * y)",
                {{"y", "x", "result"}, {{"a", 1}, {"b", 1}}}),
        multiply_reals(device, Space(real), kProduct, {{"y", "x", "result"}}),
        scale(device, Space(complex), kProduct, {{"y", {"x", real}, "result"}}),
        multiply(device, Space(complex), kProduct, {{"y", "x", "result"}}),
        set_modulus(device, Space(complex), "result = if(abs(y) == 0, modulus, modulus * (y / abs(y)))",
                    {{"y", {"modulus", real}, "result"}}),
        dot(device, Space(real), "sum(x * y)", {{"x", "y"}}) {}

  static constexpr std::string_view kProduct = "result = x * y";
  Map combine;
  Map multiply_reals;
  Map scale;
  Map multiply;
  Map set_modulus;
  Reduce dot;
};

View as_reals(const View& view, const View& like) {
  if (view.element() != like.element())
    fail<UsageError>("One array holds {}, and another {}.", name_of(view.element()), name_of(like.element()));
  return view.as(real_of(view.element()));
}

}  // namespace

struct Algebra::State {
  State(const Device& device, std::shared_ptr<const Communicator> ranks)
      : comm(std::move(ranks)), in_f32(device, f32, cf32) {
    if (limits_of(device).has_f64) in_f64.emplace(device, f64, cf64);
  }

  // On a device without f64, those for f32 say so.
  Operations& like(const View& view) { return is_double(view.element()) && in_f64 ? *in_f64 : in_f32; }

  std::shared_ptr<const Communicator> comm;
  /// Making it is collective, so it comes once all ranks have the rest.
  std::optional<CallAgreement> agreement;
  Operations in_f32;
  std::optional<Operations> in_f64;
  std::mutex factors;
};

Algebra::Algebra(const Device& device)
    : state_(std::make_shared<State>(device, std::make_shared<const Communicator>())) {
  state_->agreement.emplace(nullptr, *state_->comm, "solver's algebra");
}

Algebra::Algebra(const Device& device, MPI_Comm comm) {
  const auto ranks = std::make_shared<const Communicator>(begin_making(comm));
  state_ = together(*ranks, [&] { return std::make_shared<State>(device, ranks); });
  state_->agreement.emplace(CallOrder::of(comm), *ranks, "solver's algebra");
}

CallAgreement& AlgebraAccess::agreement_of(const Algebra& algebra) {
  return state_of(algebra.state_).agreement.value();
}

Bytes Algebra::device_bytes() { return kMostTotalBytes; }

void Algebra::combine(double a, View x, double b, View y, View result, Stream stream) {
  State& state = state_of(state_);
  Map& map = state.like(y).combine;
  const std::scoped_lock lock(state.factors);
  map.set("a", a);
  map.set("b", b);
  map.apply({as_reals(y, y), as_reals(x, y), as_reals(result, y)}, stream);
}

void Algebra::multiply(View x, View y, View result, Stream stream) {
  Operations& all = state_of(state_).like(y);
  Map& of_complex = is_complex(x.element()) ? all.multiply : all.scale;
  (is_complex(y.element()) ? of_complex : all.multiply_reals).apply({y, x, result}, stream);
}

void Algebra::set_modulus(View modulus, View y, View result, Stream stream) {
  if (!is_complex(y.element()))
    fail<UsageError>("To keep a phase, set_modulus needs complex values, and `y` holds {}.",
                     name_of(y.element()));
  state_of(state_).like(y).set_modulus.apply({y, modulus, result}, stream);
}

double Algebra::dot(View x, View y, Stream stream) {
  State& state = state_of(state_);
  double own = 0;
  std::vector<double> all;
  // MPI does not promise that a reduction gives all ranks the same bits.
  state.agreement->run(
      {"dot"}, [&] { own = state.like(x).dot.run({as_reals(x, x), as_reals(y, x)}, stream).front(); },
      [&] { all = state.comm->gather(own); });
  return std::accumulate(all.begin(), all.end(), 0.0);
}

double Algebra::norm(View x, Stream stream) { return std::sqrt(dot(x, x, stream)); }

}  // namespace weft::tomo
