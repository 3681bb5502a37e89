#include "local/planner/method.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <limits>
#include <optional>
#include <ranges>
#include <weftfft/filtering.hpp>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/transform.hpp"

namespace weft {
namespace {

// Deals the primes, largest first, to `count` factors. Evenly gives the better balance, and the other way,
// which fills each factor in turn, finds what that misses, such as 27 * 25. The result is empty if they do
// not fit.
Shape deal(const std::vector<Index>& primes, std::size_t count, Index largest, bool evenly) {
  Shape factors(count, 1);
  for (const Index prime : primes | std::views::reverse) {
    const auto has_room = [&](Index factor) { return factor == 1 || factor * prime <= largest; };
    const auto factor = evenly ? std::ranges::min_element(factors) : std::ranges::find_if(factors, has_room);
    if (factor == factors.end() || !has_room(*factor)) return {};
    *factor *= prime;
  }
  std::ranges::sort(factors, std::greater<>());
  return factors;
}

// Few factors of about the same size, none above `largest` unless it is prime. The largest comes first.
Shape balanced_factors(const std::vector<Index>& primes, Index largest, std::size_t fewest = 1) {
  // Fewer factors than this cannot hold the product.
  const auto most = static_cast<double>(std::max(largest, primes.empty() ? 1 : primes.back()));
  const auto whole = static_cast<double>(product(primes));
  std::size_t count = 1;
  for (double reach = most; reach < whole; reach *= most) ++count;
  for (count = std::max(count, fewest);; ++count) {
    for (const bool evenly : {true, false}) {
      if (Shape factors = deal(primes, count, largest, evenly); !factors.empty()) return factors;
    }
  }
}

// The largest radices take many registers and long to compile. They pay where two stages then do, and
// middling ones where they save a stage.
Shape radices_for(Index n, const Limits& limits) {
  constexpr Index kMiddlingRadix = 25;
  const Index largest = std::min(limits.largest_radix, kLargestRadix);
  const std::vector<Index> primes = prime_factors(n);
  Shape large = balanced_factors(primes, largest);
  if (large.size() <= 2) return large;
  Shape small = balanced_factors(primes, kLargestRadix / 2);
  Shape middling = balanced_factors(primes, std::min(largest, kMiddlingRadix));
  return std::move(middling.size() < small.size() ? middling : small);
}

std::vector<Shape> levels_for(Index n, Index capacity, Element precision, const Limits& limits) {
  const Shape radices = radices_for(n, limits);
  if (n <= capacity || radices.size() == 1) return {radices};
  // A level's lines are strided, so a block should hold enough of them to fill memory sectors.
  const Index lines = 64 / bytes_of(complex_of(precision));
  std::vector<Shape> levels;
  for (const Index length :
       balanced_factors(prime_factors(n), std::max(capacity / lines, radices.front()), 2)) {
    Shape level = radices_for(length, limits);
    if (length <= capacity) {
      levels.push_back(std::move(level));
    } else {
      for (const Index radix : level) levels.push_back({radix});
    }
  }
  return levels;
}

double butterfly_cost(Index length) {
  double per_point = 0;
  for (const Index prime : prime_factors(length))
    per_point += prime == 2 ? 3 : static_cast<double>(prime + 3);
  return per_point;
}

// Nothing unless the length has one large prime factor p, p - 1 has none, and a line fits a block.
std::optional<Method> rader_method(Index length, Index capacity, const Limits& limits) {
  if (length > capacity) return {};
  const Index prime = prime_factors(length).back();
  const Index cofactor = length / prime;
  if (!is_smooth(cofactor, kLargestDirectPrime) || !is_smooth(prime - 1, kLargestDirectPrime) ||
      length + cofactor - 1 > capacity)
    return {};
  Shape radices = cofactor > 1 ? balanced_factors(prime_factors(cofactor), kLargestRadix / 2) : Shape{};
  const auto outer_stages = static_cast<int>(radices.size());
  std::ranges::copy(radices_for(prime - 1, limits), std::back_inserter(radices));
  return Method{Algorithm::rader, {radices}, outer_stages};
}

// Roughly the instructions for one line.
double cost_of(const Method& method) {
  constexpr double kStage = 14;
  constexpr double kTripToMemory = 150;
  constexpr double kPermutation = 20;
  double per_point = kTripToMemory * static_cast<double>(method.levels.size() - 1);
  // Outer stages run once, and the others forth and back.
  double stages = -0.5 * method.outer_stages;
  for (const Shape& level : method.levels) stages += static_cast<double>(level.size());
  per_point +=
      kStage * stages + butterfly_cost(method.fft_length()) - 0.5 * butterfly_cost(method.cofactor());
  if (method.algorithm == Algorithm::rader) per_point += kPermutation;
  return per_point * static_cast<double>(method.fft_length());
}

Index next_power_of_two(Index least) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(least)));
}

// The next power of two, and the lengths from `least` to `most` that have no prime factor above 7.
std::vector<Index> smooth_lengths(Index least, Index most) {
  std::vector<Index> lengths{next_power_of_two(least)};
  for (Index sevens = 1; sevens <= most; sevens *= 7) {
    for (Index fives = sevens; fives <= most; fives *= 5) {
      for (Index odd = fives; odd <= most; odd *= 3) {
        const Index length = odd * next_power_of_two(ceil_div(least, odd));
        if (length <= most) lengths.push_back(length);
      }
    }
  }
  return lengths;
}

Index next_smooth(Index least) { return std::ranges::min(smooth_lengths(least, 2 * least)); }

}  // namespace

Shape Method::level_lengths() const {
  Shape lengths(levels.size());
  std::ranges::transform(levels, lengths.begin(), product);
  return lengths;
}

Index Method::fft_length() const { return product(level_lengths()); }

Index Method::cofactor() const {
  return product(Shape(levels.front().begin(), levels.front().begin() + outer_stages));
}

Index block_capacity(Element precision, const Limits& limits) {
  constexpr Index kPointsPerThread = 64;
  // Padding against bank conflicts, and Rader's two spare points.
  constexpr Index kSlack = kLargestRadix + 2;
  const Bytes point = bytes_of(complex_of(precision));
  const Bytes register_file = Bytes{limits.registers_per_unit} * 4;
  return std::min(std::min(limits.shared_bytes, register_file) / point - kSlack,
                  limits.threads_per_block * kPointsPerThread);
}

Method choose_method(Index length, Element precision, const Limits& limits, bool needs_half) {
  const Index capacity = block_capacity(precision, limits);
  if (is_smooth(length, kLargestDirectPrime))
    return {Algorithm::direct, levels_for(length, capacity, precision, limits)};

  Method best;
  // One pass beats several, whatever the arithmetic.
  std::pair least_cost(true, std::numeric_limits<double>::infinity());
  const auto consider = [&](Method method) {
    const std::pair cost(method.is_long(), cost_of(method));
    if (cost < least_cost) {
      least_cost = cost;
      best = std::move(method);
    }
  };
  // The chirp is even, so its two ends can share a point.
  const Index whole = 2 * length - 2;
  const auto consider_from = [&](Index least) {
    for (const Index padded : smooth_lengths(least, least + least / 5)) {
      // Radix 7 costs the most, so a padded length has it twice at most.
      if (padded % 343 != 0)
        consider({Algorithm::bluestein, levels_for(padded, capacity, precision, limits), 0, padded < whole});
    }
  };
  consider_from(whole);
  if (needs_half) consider_from(length + length / 2);
  if (const auto rader = rader_method(length, capacity, limits)) consider(*rader);
  return best;
}

Method split_method(Index length, Element precision, const Limits& limits) {
  return {Algorithm::direct, levels_for(length, length - 1, precision, limits)};
}

// The complex DFT at the core of the line gets a smooth length, and half the line's where it can.
Index next_fast_length(Index least, Kind kind) {
  if (least < 1 || least > kMaxElements)
    fail<UsageError>("There is no fast length for {}: lengths go from 1 to 2^52.", least);
  switch (kind) {
    case Kind::none: return least;
    case Kind::c2c: return next_smooth(least);
    case Kind::dct1: return next_smooth(std::max<Index>(least - 1, 1)) + 1;
    case Kind::dst1: return next_smooth(least + 1) - 1;
    default: return 2 * next_smooth(ceil_div(least, 2));
  }
}

std::string describe(const Method& method) {
  std::vector<std::string> levels;
  levels.reserve(method.levels.size());
  for (const Shape& level : method.levels) levels.push_back(fmt::format("{}", fmt::join(level, "*")));
  std::string radices = fmt::format("radices {}", fmt::join(levels, " | "));
  if (!method.is_convolution()) return radices;
  const Index parts = method.cofactor();
  return fmt::format("{}{} of length {}, {}", parts > 1 ? fmt::format("{} times ", parts) : "",
                     method.algorithm == Algorithm::rader ? "Rader" : "Bluestein",
                     method.fft_length() / parts, radices);
}

}  // namespace weft
