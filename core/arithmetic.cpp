#include "core/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <numeric>

namespace weft {
namespace {

Index power_mod(Index base, Index exponent, Index m) {
  Index result = 1;
  for (; exponent > 0; exponent /= 2, base = multiply_mod(base, base, m)) {
    if (exponent % 2 == 1) result = multiply_mod(result, base, m);
  }
  return result;
}

}  // namespace

Index product(const Shape& factors) {
  return std::accumulate(factors.begin(), factors.end(), Index{1}, std::multiplies<>());
}

std::vector<Index> prime_factors(Index n) {
  std::vector<Index> factors;
  factors.reserve(std::bit_width(static_cast<std::uint64_t>(n)));
  for (; n > 1 && n % 2 == 0; n /= 2) factors.push_back(2);
  for (Index p = 3; p * p <= n; p += 2) {
    for (; n % p == 0; n /= p) factors.push_back(p);
  }
  if (n > 1) factors.push_back(n);
  return factors;
}

bool is_smooth(Index n, Index largest_prime) {
  for (Index p = 2; p <= largest_prime && n > largest_prime; p += p == 2 ? 1 : 2) {
    while (n % p == 0) n /= p;
  }
  return n <= largest_prime;
}

std::vector<Index> divisors(Index n) {
  std::vector<Index> found{1};
  Index previous = 0;
  std::size_t coprime = 0;
  for (const Index p : prime_factors(n)) {
    if (p != previous) coprime = found.size();
    previous = p;
    const std::size_t end = found.size();
    for (std::size_t i = end - coprime; i < end; ++i) found.push_back(found[i] * p);
  }
  std::ranges::sort(found);
  return found;
}

Index multiply_mod(Index a, Index b, Index m) {
  __extension__ using Wide = __int128;
  return static_cast<Index>(static_cast<Wide>(a) * b % m);
}

Index primitive_root(Index prime) {
  const std::vector<Index> factors = prime_factors(prime - 1);
  for (Index root = 2;; ++root) {
    const auto has_lower_order = [&](Index p) { return power_mod(root, (prime - 1) / p, prime) == 1; };
    if (std::ranges::none_of(factors, has_lower_order)) return root;
  }
}

}  // namespace weft
