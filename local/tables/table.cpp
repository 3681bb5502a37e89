#include "local/tables/table.hpp"

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/overloaded.hpp"
#include "local/tables/host_fft.hpp"
#include "local/tables/unit_root.hpp"

namespace weft {
namespace {

template <class T, class Entry>
std::vector<std::byte> tabulate(Index count, Entry&& entry) {
  std::vector<std::byte> bytes(count * sizeof(T));
  for (Index i = 0; i < count; ++i) {
    const auto value = static_cast<T>(entry(i));
    std::memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
  }
  return bytes;
}

std::vector<Index> rader_order(Index prime) {
  const Index root = primitive_root(prime);
  std::vector<Index> powers{1};
  while (std::ssize(powers) < prime) powers.push_back(multiply_mod(powers.back(), root, prime));
  return powers;
}

// k^2 is reduced in integers: as an angle it would lose all its digits.
auto chirp_of(Index length) {
  return
      [length, circle = RootCircle(2 * length)](Index k) { return circle(multiply_mod(k, k, 2 * length)); };
}

template <class Value>
std::vector<Value> convolution_kernel(const KernelSpectrum& spectrum) {
  const Index n = product(spectrum.levels);
  std::vector<Value> kernel(n);
  if (spectrum.is_rader) {
    const std::vector<Index> powers = rader_order(spectrum.length);
    const RootCircle circle(spectrum.length);
    for (Index q = 0; q < n; ++q) kernel[q] = Value(circle(powers[n - q]));
  } else {
    const auto chirp = chirp_of(spectrum.length);
    const Index sign = spectrum.serves_all_outputs ? 1 : -1;
    for (Index k = 0; k < spectrum.length; ++k) {
      const auto value = Value(std::conj(chirp(k)));
      kernel[(n + sign * k) % n] = value;
      if (k <= n - spectrum.length) kernel[(n - sign * k) % n] = value;
    }
  }
  return kernel;
}

// Each level leaves its digit of the frequency where its digit of the index was, so their order is reversed.
Index frequency_at(Index position, const Shape& levels) {
  Index frequency = 0;
  for (std::size_t level = levels.size(); level-- > 0; position /= levels[level]) {
    frequency = frequency * levels[level] + position % levels[level];
  }
  return frequency;
}

template <class T>
std::vector<std::byte> values_in(const Table& table) {
  using Value = std::complex<T>;
  using Wider = std::conditional_t<std::is_same_v<T, float>, double, long double>;
  return std::visit(
      Overloaded{[](const Roots& roots) {
                   const Progression& e = roots.exponents;
                   return tabulate<Value>(
                       e.count, [&](Index k) { return unit_root(e.first + k * e.step, roots.order); });
                 },
                 [](const Twiddles& twiddles) {
                   const RootCircle circle(twiddles.order);
                   return tabulate<Value>(twiddles.rows.count * twiddles.columns, [&](Index i) {
                     return circle((twiddles.rows.first + i / twiddles.columns * twiddles.rows.step) *
                                   (i % twiddles.columns));
                   });
                 },
                 [](const Chirp& chirp) { return tabulate<Value>(chirp.length, chirp_of(chirp.length)); },
                 [](const RaderOrder& order) {
                   return tabulate<std::int32_t>(
                       order.prime, [powers = rader_order(order.prime)](Index p) { return powers[p]; });
                 },
                 [](const KernelSpectrum& spectrum) {
                   const Index n = product(spectrum.levels);
                   const auto values = HostFft<Wider>(n)(convolution_kernel<std::complex<Wider>>(spectrum));
                   return tabulate<Value>(n, [&](Index i) {
                     return values[frequency_at(i, spectrum.levels)] / static_cast<Wider>(n);
                   });
                 }},
      table);
}

}  // namespace

Bytes table_bytes(const Table& table, Element precision) {
  const Bytes point = bytes_of(complex_of(precision));
  return std::visit(
      Overloaded{[&](const Roots& roots) { return roots.exponents.count * point; },
                 [&](const Twiddles& twiddles) { return twiddles.rows.count * twiddles.columns * point; },
                 [&](const Chirp& chirp) { return chirp.length * point; },
                 [](const RaderOrder& order) { return order.prime * Bytes{sizeof(std::int32_t)}; },
                 [&](const KernelSpectrum& spectrum) { return product(spectrum.levels) * point; }},
      table);
}

std::vector<std::byte> table_values(const Table& table, Element precision) {
  return is_double(precision) ? values_in<double>(table) : values_in<float>(table);
}

}  // namespace weft
