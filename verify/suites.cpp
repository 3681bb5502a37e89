#include "verify/suites.hpp"

#include <array>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"

namespace weft::verify {
namespace {

using enum Kind;
using Visit = std::function<void(Case)>;

constexpr std::array kKinds{c2c, r2c, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4};
constexpr std::array kPrecisions{f32, f64};
constexpr std::array kPlacements{Placement::out_of_place, Placement::in_place};
constexpr std::array kNorms{Norm::backward, Norm::ortho, Norm::forward, Norm::none};

Case make_case(const Transform& transform, Placement placement) {
  return {checked(transform), placement, default_data(transform.shape)};
}

bool is_in_full(Kind kind, Index length) {
  if (kind == dct1 && length == 1) return false;
  if (length <= 10'000 || is_smooth(length, 13)) return true;
  // Type I works on N - 1 or N + 1 points.
  return (kind == dct1 || kind == dst1) && (is_smooth(length - 1, 13) || is_smooth(length + 1, 13));
}

void visit_full(const Visit& visit) {
  // For 1, 2 and 3 axes. 100,001 is there only as a neighbour.
  constexpr std::array<Index, 3> kLongest{100'001, 4'500, 550};
  for (std::size_t axes = 1; axes <= kLongest.size(); ++axes) {
    for (Index length = 1; length <= kLongest[axes - 1]; ++length) {
      for (std::size_t k = 0; k < kKinds.size(); ++k) {
        if (!is_in_full(kKinds[k], length)) continue;
        for (std::size_t p = 0; p < kPrecisions.size(); ++p) {
          // The quotient keeps the multiples of 4 from always having the same norm.
          const Norm norm = kNorms[(length + length / 4 + k + p) % kNorms.size()];
          for (const Placement placement : kPlacements) {
            visit(make_case({Shape(axes, length), {kKinds[k]}, kPrecisions[p], norm}, placement));
          }
        }
      }
    }
  }
}

void visit_quick(const Visit& visit) {
  // Small radices, odd radices, two sorts of large prime, a line too long for a block, and strided axes.
  const std::vector<Shape> shapes{{256},    {1001},     {257},       {2039},      {98304},
                                  {48, 35}, {509, 384}, {8, 27, 25}, {64, 60, 67}};
  for (std::size_t s = 0; s < shapes.size(); ++s) {
    for (std::size_t k = 0; k < kKinds.size(); ++k) {
      for (std::size_t p = 0; p < kPrecisions.size(); ++p) {
        const Norm norm = kNorms[(s + s / 2 + k / 2 + p) % kNorms.size()];
        visit(make_case({shapes[s], {kKinds[k]}, kPrecisions[p], norm}, kPlacements[(s + k + p) % 2]));
      }
    }
  }
  for (const Placement placement : kPlacements) {
    visit(make_case({{12, 17, 30}, {dct2, c2c, r2c}, f32, Norm::ortho}, placement));
  }
  for (const Placement placement : kPlacements) {
    visit(make_case({{10, 3, 21, 8}, {dst3, none, c2c, dct1}, f64, Norm::forward}, placement));
  }
  // Odd and even numbers of modes, on both probes.
  for (std::size_t k = 0; k < kKinds.size(); ++k) {
    const Norm norm = kNorms[k % kNorms.size()];
    visit(make_case({{48, 35}, {kKinds[k]}, kPrecisions[k % 2], norm, {21, 24}}, kPlacements[k / 2 % 2]));
    visit(make_case({{64, 60, 67}, {kKinds[k]}, kPrecisions[1 - k % 2], norm, {42, 60, 45}},
                    kPlacements[1 - k / 2 % 2]));
  }
}

void visit_hard(const Visit& visit) {
  for (const HardTransform& hard : hard_transforms()) {
    const auto spread = hard.ranks == 1 ? std::nullopt : std::optional(Spread{hard.ranks});
    for (const Norm norm : {Norm::backward, Norm::none}) {
      for (const Placement placement : kPlacements) {
        visit({checked({hard.shape, hard.kinds, hard.precision, norm}), placement, Data::random, spread});
      }
    }
  }
}

void visit_wire(const Visit& visit) {
  constexpr Spread kFour{.ranks = 4};
  constexpr std::array kHardData{Data::random, Data::offset, Data::spike, Data::tiny, Data::huge};
  // No extent is a multiple of the number of values that share an exponent, and the ranks' boxes differ.
  const Shape shape{27, 35, 42};
  const Shape modes{18, 23, 28};
  const std::vector<std::pair<Transform, double>> tolerant{{{shape, {c2c}, f32}, 1e-3},
                                                           {{shape, {r2c}, f32, Norm::ortho}, 1e-5},
                                                           {{shape, {dct2, dst1, dct4}, f32}, 1e-3},
                                                           {{shape, {r2c}, f32, Norm::forward, modes}, 1e-3},
                                                           {{shape, {c2c}, f64, Norm::none}, 1e-7},
                                                           {{shape, {r2c}, f64}, 1e-12}};
  for (std::size_t t = 0; t < tolerant.size(); ++t) {
    const auto& [transform, tolerance] = tolerant[t];
    for (const Data data : kHardData) visit({checked(transform), kPlacements[t % 2], data, kFour, tolerance});
  }
  for (const std::vector<Kind>& kinds : {std::vector{none, c2c, c2c, r2c}, {c2c, c2c, c2c, none}})
    visit({checked({{6, 20, 21, 10}, kinds}), Placement::out_of_place, Data::items, kFour, 1e-3});
  for (const Placement placement : kPlacements) {
    visit({checked({shape, {c2c, dct2, c2c}, f64, Norm::ortho, modes}), placement, Data::random, kFour});
  }
  for (const std::optional<double> tolerance : {std::optional<double>(), {1e-3}}) {
    visit({checked({{96, 96, 96}, {r2c}, f32, Norm::backward, {64, 64, 64}}), Placement::out_of_place,
           Data::outer, kFour, tolerance});
  }
}

}  // namespace

void for_each_case(Suite suite, const Visit& visit) {
  switch (suite) {
    case Suite::quick: return visit_quick(visit);
    case Suite::hard: return visit_hard(visit);
    case Suite::wire: return visit_wire(visit);
    case Suite::full: return visit_full(visit);
  }
}

}  // namespace weft::verify
