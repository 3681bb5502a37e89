#pragma once

#include <cstddef>
#include <variant>
#include <vector>
#include <weftfft/types.hpp>

// The constants that kernels read, as small descriptions. w(n) stands for exp(-2 pi i / n).
namespace weft {

/// first, first + step, first + 2 step, ...
struct Progression {
  Index count = 0;
  Index first = 0;
  Index step = 1;

  friend bool operator==(const Progression&, const Progression&) = default;
};

/// w(order)^e for each of the exponents.
struct Roots {
  Progression exponents{};
  Index order = 1;

  friend bool operator==(const Roots&, const Roots&) = default;
};

/// The row-major matrix w(order)^(row * column).
struct Twiddles {
  Progression rows{};
  Index columns = 1;
  Index order = 1;

  friend bool operator==(const Twiddles&, const Twiddles&) = default;
};

/// w(2 length)^(k^2) for k below `length`.
struct Chirp {
  Index length = 1;

  friend bool operator==(const Chirp&, const Chirp&) = default;
};

/// As 32-bit integers, g^p mod `prime` for p below `prime`, where g is its least primitive root.
struct RaderOrder {
  Index prime = 3;

  friend bool operator==(const RaderOrder&, const RaderOrder&) = default;
};

/// The spectrum of what a DFT of `length` points convolves with, divided by the FFT's length, and in the
/// order in which the FFT's levels leave their results.
struct KernelSpectrum {
  Index length = 1;
  bool is_rader = false;
  Shape levels{};
  /// Where a chirp's two sides overlap, the one that reaches later outputs stays. Otherwise the other does.
  bool serves_all_outputs = false;

  friend bool operator==(const KernelSpectrum&, const KernelSpectrum&) = default;
};

using Table = std::variant<Roots, Twiddles, Chirp, RaderOrder, KernelSpectrum>;

Bytes table_bytes(const Table& table, Element precision);

/// The entries, computed in a wider type than `precision` and rounded once.
std::vector<std::byte> table_values(const Table& table, Element precision);

}  // namespace weft
