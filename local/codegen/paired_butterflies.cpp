#include "local/codegen/paired_butterflies.hpp"

#include <span>

// Below, u and v are the points of the two butterflies. Each pair goes by its point in the line's first half.
// In general u[r] goes with v[radix - 1 - r]. For j = 0, u[r] goes with u[radix - r], and v[r] with
// v[radix - 1 - r]. The middle of the line is then left over.
namespace weft::codegen {

Int PairedButterflies::partner_of(const Int& j) const {
  return (count - max(j, (1 - min(j, 1)) * (count / 2))).within({count / 2, count - 1});
}

Points PairedButterflies::load(const PairSource& source, const Int& line, const Int& j) const {
  Points both(2 * radix);
  const std::span u = std::span(both).first(radix);
  const std::span v = std::span(both).last(radix);
  const auto load_half = [&](std::span<Complex> points, const Int& butterfly, Index pairs) {
    Points mirrors;
    for (Index r = 0; r < pairs; ++r) {
      const Points pair = source(line, butterfly + r * count);
      points[r] = pair[0];
      mirrors.push_back(pair[1]);
    }
    return mirrors;
  };
  const Points of_u = load_half(u, j, (radix + 1) / 2);
  const Points of_v = load_half(v, partner_of(j), radix / 2);
  const Complex middle = source(line, radix * count / 2).front();
  const Bool is_first = equal(j, 0);
  for (Index r = std::ssize(of_u); r < radix; ++r)
    u[r] = select(is_first, 2 * r == radix ? middle : of_u[radix - r], of_v[radix - 1 - r]);
  for (Index r = std::ssize(of_v); r < radix; ++r)
    v[r] = select(is_first, 2 * r + 1 == radix ? middle : of_v[radix - 1 - r], of_u[radix - 1 - r]);
  return both;
}

void PairedButterflies::store(const PairSink& sink, const Int& line, const Int& j, const Points& both) const {
  const std::span u = std::span(both).first(radix);
  const std::span v = std::span(both).last(radix);
  const Bool is_first = equal(j, 0);
  for (Index r = 0; 2 * r < radix; ++r)
    sink(line, j + r * count, u[r], select(is_first, u[(radix - r) % radix], v[radix - 1 - r]));
  for (Index r = 0; 2 * r + 1 < radix; ++r)
    sink(line, partner_of(j) + r * count, v[r], select(is_first, v[radix - 1 - r], u[radix - 1 - r]));
  const Complex middle = (radix % 2 == 0 ? u : v)[radix / 2];
  when(is_first, [&] { sink(line, radix * count / 2, middle, middle); });
}

}  // namespace weft::codegen
