#include "tomo/algebra.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "local/call.hpp"
#include "tomo/checks.hpp"
#include "tomo/kernel_set.hpp"
#include "tomo/sources.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

// The kernels for f32, which those for f64 follow.
enum Step { combining, multiplying, setting_modulus, summing, steps };

// What a thread of dot_in_pairs leaves.
struct Pair {
  float high;
  float low;
  float exponent;
};

constexpr Index kMostBlocks = 2048;
constexpr Index kMostPairs = 16384;
constexpr Bytes kPartsBytes = kMostPairs * sizeof(Pair);
static_assert(kMostBlocks * sizeof(double) <= kPartsBytes);

Index parts_of(const View& view) { return is_complex(view.element()) ? 2 : 1; }

}  // namespace

std::vector<KernelSource> algebra_kernels(const Limits& limits) {
  const std::vector<std::string> files{"combine", "multiply", "set_modulus",
                                       limits.has_f64 ? "dot" : "dot_in_pairs"};
  std::vector<KernelSource> kernels = kernel_sources(files, limits, {{"REAL", "float"}}, "_float");
  if (!limits.has_f64) return kernels;
  std::ranges::move(kernel_sources(files, limits, {{"REAL", "double"}}, "_double"),
                    std::back_inserter(kernels));
  kernels[summing].shared_bytes = kernels[steps + summing].shared_bytes =
      block_threads(limits) * Bytes{sizeof(double)};
  return kernels;
}

struct Algebra::State {
  State(const Device& device, std::shared_ptr<const Communicator> ranks)
      : comm(std::move(ranks)),
        parts(device, kPartsBytes / Bytes{sizeof(float)}),
        kernels(device, algebra_kernels(limits_of(device))) {}

  [[nodiscard]] CheckedArray operand(const View& view, std::string_view name, Element element, Index size,
                                     Access access = Access::read) const {
    if (is_double(element) && !limits_of(kernels.device()).has_f64)
      fail<UsageError>("{} has no double precision.", kernels.device().info().name);
    if (view.size() != size)
      fail<UsageError>("The array `{}` has {} elements, and another has {}.", name, view.size(), size);
    return checked_array(kernels.device(), view, name, access, size, element);
  }

  // The addresses of x, y and the result. The last two have one type.
  [[nodiscard]] std::array<Address, 3> operands(const View& x, std::string_view x_name, Element x_element,
                                                const View& y, const View& result) const {
    const CheckedArray first = operand(x, x_name, x_element, y.size());
    const CheckedArray second = operand(y, "y", y.element(), y.size());
    const CheckedArray target = operand(result, "result", y.element(), y.size(), Access::write);
    check_same_or_apart(first, target);
    check_same_or_apart(second, target);
    return {first.address, second.address, target.address};
  }

  template <class... Arguments>
  void run(Step step, const View& like, Stream stream, Index items, const Arguments&... arguments) const {
    kernels.begin(stream);
    kernels.launch(is_double(like.element()) ? steps + step : step, stream, items, arguments...);
    kernels.end(stream);
  }

  template <class Part>
  [[nodiscard]] std::vector<Part> download(Index count, Stream stream) const {
    std::vector<Part> values(count);
    parts.download_bytes(std::as_writable_bytes(std::span(values)), 0, stream);
    return values;
  }

  [[nodiscard]] double own_dot(const View& x, const View& y, Stream stream) const {
    const Address first = operand(x, "x", x.element(), x.size()).address;
    const Address second = operand(y, "y", x.element(), x.size()).address;
    const Limits& limits = limits_of(kernels.device());
    const Index size = x.size() * parts_of(x);
    const Index block = block_threads(limits);
    const Index threads = std::min(round_up(size, block), limits.has_f64 ? kMostBlocks * block : kMostPairs);
    run(summing, x, stream, threads, first, second, parts, size, threads);

    double sum = 0;
    if (limits.has_f64) {
      for (const double part : download<double>(threads / block, stream)) sum += part;
    } else {
      for (const Pair& part : download<Pair>(threads, stream))
        sum += std::ldexp(double{part.high} + part.low, static_cast<int>(part.exponent));
    }
    return sum;
  }

  std::shared_ptr<const Communicator> comm;
  /// Making it is collective, so it comes once all ranks have the rest.
  std::optional<CallAgreement> agreement;
  Array<float> parts;
  KernelSet kernels;
};

Algebra::Algebra(const Device& device, MPI_Comm comm) {
  const auto ranks = std::make_shared<const Communicator>(begin_making(comm));
  state_ = together(*ranks, [&] { return std::make_shared<State>(device, ranks); });
  state_->agreement.emplace(CallOrder::of(comm), *ranks, "solver's algebra");
}

CallAgreement& AlgebraAccess::agreement_of(const Algebra& algebra) {
  return state_of(algebra.state_).agreement.value();
}

Bytes Algebra::device_bytes() { return kPartsBytes; }

void Algebra::combine(double a, View x, double b, View y, View result, Stream stream) {
  const State& state = state_of(state_);
  const auto [first, second, target] = state.operands(x, "x", y.element(), y, result);
  const Index size = y.size() * parts_of(y);
  state.run(combining, y, stream, size, real_argument(a, y.element()), first, real_argument(b, y.element()),
            second, target, size);
}

void Algebra::multiply(View x, View y, View result, Stream stream) {
  const State& state = state_of(state_);
  const Element element = is_complex(x.element()) ? y.element() : real_of(y.element());
  const auto [first, second, target] = state.operands(x, "x", element, y, result);
  state.run(multiplying, y, stream, y.size(), first, second, target, y.size(), parts_of(x), parts_of(y));
}

void Algebra::set_modulus(View modulus, View y, View result, Stream stream) {
  const State& state = state_of(state_);
  if (!is_complex(y.element()))
    fail<UsageError>("The array `y` holds {}, and the call needs complex numbers.", name_of(y.element()));
  const auto [first, second, target] = state.operands(modulus, "modulus", real_of(y.element()), y, result);
  state.run(setting_modulus, y, stream, y.size(), first, second, target, y.size());
}

double Algebra::dot(View x, View y, Stream stream) {
  State& state = state_of(state_);
  double own = 0;
  std::vector<double> all;
  // MPI does not promise that a reduction gives all ranks the same bits.
  state.agreement->run(
      {"dot"}, [&] { own = state.own_dot(x, y, stream); }, [&] { all = state.comm->gather(own); });
  return std::accumulate(all.begin(), all.end(), 0.0);
}

double Algebra::norm(View x, Stream stream) { return std::sqrt(dot(x, x, stream)); }

}  // namespace weft::tomo
