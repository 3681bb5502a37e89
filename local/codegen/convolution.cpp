#include "local/codegen/convolution.hpp"

#include "local/planner/pass_tables.hpp"

namespace weft::codegen {

Source chirped(Frame& frame, const Source& source) {
  const Index length = frame.pass.reduction.length;
  return [=, &frame](const Int& line, const Int& n) {
    const Bool is_inside = n < length;
    if (is_inside.is_never()) return Complex{};
    const Int nearest = min(n, length - 1);
    const Complex value = source(line, nearest);
    return select(is_inside, value * frame.entry(Chirp{length}, nearest), Complex{});
  };
}

Sink chirped(Frame& frame, const Sink& sink) {
  const Index length = frame.pass.reduction.length;
  return [=, &frame](const Int& line, const Int& k, const Complex& value) {
    when(k < length, [&] { sink(line, k, value * frame.entry(Chirp{length}, k)); });
  };
}

void bluestein(const Block& block, const Stages& stages, const Source& source, const Sink& sink) {
  Frame& frame = block.frame;
  const Table spectrum = kernel_spectrum(frame.pass);
  stages.convolve(
      chirped(frame, source),
      [&](const Int&, const Int& k, const Complex& z) { return z * frame.entry(spectrum, k); },
      chirped(frame, sink));
}

// With g a primitive root, X[g^-j] = x[0] + the convolution of x[g^i] with w^(g^-i), and X[0] is the sum of
// all x.
//
// A length q p is first a q x p array, whose element (a, b) is x[(a p + b q) mod q p]. Its transform holds
// X[k] at (k mod q, k mod p). The outer stages run along a, and leave q parts of length p.
void rader(const Block& block, const Stages& stages, const Source& source, const Sink& sink) {
  Frame& frame = block.frame;
  const Tile& tile = frame.tile;
  const Index length = frame.pass.reduction.length;
  const Index q = frame.pass.method.cofactor();
  const Index p = length / q;
  const RaderOrder order{p};
  const Table spectrum = kernel_spectrum(frame.pass);
  const Memory shared = frame.shared(true);
  const auto first_input = [&](const Int& line, const Int& part) {
    return q > 1 ? stages.last_slot_of_part(line, part) : line + tile.spare_start;
  };
  const auto first_output = [&](const Int& line, const Int& part) {
    return line + tile.spare_start + (part + 1) * tile.lines;
  };
  // This multiple of q is 1 modulo p.
  Index unit = q;
  while (unit % p != 1) unit += q;
  const auto frequency = [&](const Int& part, const Int& k) {
    return q > 1 ? (part * (length + 1 - unit) + k * unit) % length : k;
  };

  if (q == 1)
    block.run({}, [&](const Int& line, const Int&) { shared.store(first_input(line, 0), source(line, 0)); });
  stages.convolve(
      [&](const Int& line, const Int& n) {
        // Each part has its element 0 last, where the order has a second 1.
        const Int i = n % p;
        return source(line, (n - i + (frame.entry(order, i) - i / (p - 1)).within({0, p - 1}) * q)
                                    .within({0, 2 * length - p - q}) %
                                length);
      },
      [&](const Int& line, const Int& k, const Complex& z) {
        Complex product = z * frame.entry(spectrum, k / q);
        const Bool is_sum = k < q;
        if (is_sum.is_never()) return product;
        // What joins frequency 0 reaches every output.
        const Complex first = shared.load(first_input(line, k % q));
        when(is_sum, [&] { shared.store(first_output(line, k % q), first + z); });
        return product + select(is_sum, first, Complex{});
      },
      [&](const Int& line, const Int& n, const Complex& z) {
        sink(line, frequency(n % q, frame.entry(order, p - 1 - n / q)), z);
      });
  block.run({q, tile.store_lanes}, [&](const Int& line, const Int& part) {
    sink(line, frequency(part, 0), shared.load(first_output(line, part)));
  });
}

}  // namespace weft::codegen
