#include <gtest/gtest.h>

#include "tests/local/trial.hpp"

// Small cases down each path, for Oclgrind's race detector. They are in place, where a race is likeliest.
namespace weft {
namespace {

using enum Kind;

void run(const Transform& transform, const Limits& limits = modest_limits()) {
  expect_right(transform, {.placement = Placement::in_place}, limits);
}

TEST(Races, OneStage) { run({{3, 7}}); }
TEST(Races, SeveralStages) {
  run({{40, 19}, {c2c, none}});
  run({{3, 300}, {none, c2c}, f64});
  run({{3, 343}, {none, c2c}});
}
TEST(Races, PairsAndStaging) {
  run({{9, 72}, {dst1, r2c}});
  run({{10, 80}, {dct4, dct2}});
}
TEST(Races, InputsMadeInPairs) {
  run({{3, 1372}, {none, r2c}});
  run({{150, 20}, {dct3, none}});
  run({{166, 9}, {dct3, none}, f64});
}
TEST(Races, Rader) { run({{37, 74}, {c2c, r2c}}); }
TEST(Races, RaderWithACofactor) {
  run({{74, 9}, {c2c, none}});
  run({{2, 18 * 37}, {none, dct2}});
}
TEST(Races, Slices) {
  Limits limits = modest_limits();
  limits.shared_bytes = 4_KiB;
  limits.most_slices = 4;
  run({{108, 9}, {c2c, none}}, limits);
  run({{120, 17}, {dct2, none}}, limits);
}
TEST(Races, Bluestein) {
  run({{83, 5}, {dct3, none}});
  run({{3, 166}, {none, dst2}});
}
TEST(Races, FourStep) {
  run({{2, 200}, {none, r2c}}, tiny_limits());
  run({{100, 5}, {c2c, none}}, tiny_limits());
}
TEST(Races, FourStepBluestein) { run({{2, 118}, {none, dct2}}, tiny_limits()); }

}  // namespace
}  // namespace weft
