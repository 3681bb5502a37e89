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

// With g a primitive root, X[g^-q] = x[0] + the convolution of x[g^p] with w^(g^-p), and X[0] is the sum of
// all x.
void rader(const Block& block, const Stages& stages, const Source& source, const Sink& sink) {
  Frame& frame = block.frame;
  const Tile& tile = frame.tile;
  const RaderOrder order{frame.pass.reduction.length};
  const Table spectrum = kernel_spectrum(frame.pass);
  const Memory shared = frame.shared(true);
  const auto first_input = [&](const Int& line) { return line + tile.spare_start; };
  const auto first_output = [&](const Int& line) { return line + (tile.spare_start + tile.lines); };

  block.run({}, [&](const Int& line, const Int&) { shared.store(first_input(line), source(line, 0)); });
  stages.convolve([&](const Int& line, const Int& p) { return source(line, frame.entry(order, p)); },
                  [&](const Int& line, const Int& k, const Complex& z) {
                    Complex product = z * frame.entry(spectrum, k);
                    const Bool is_sum = equal(k, 0);
                    if (is_sum.is_never()) return product;
                    // What joins frequency 0 reaches every output.
                    const Complex first = shared.load(first_input(line));
                    when(is_sum, [&] { shared.store(first_output(line), first + z); });
                    return product + select(is_sum, first, Complex{});
                  },
                  [&](const Int& line, const Int& q, const Complex& z) {
                    sink(line, frame.entry(order, order.prime - 1 - q), z);
                  });
  block.run({}, [&](const Int& line, const Int&) { sink(line, 0, shared.load(first_output(line))); });
}

}  // namespace weft::codegen
