#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "bench/rivals/case_times.hpp"
#include "bench/rivals/set_limit.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_device.hpp"

namespace weft::bench {
namespace {

std::string text_of(const std::vector<SpeedCase>& cases) {
  std::string text;
  for (const SpeedCase& what : cases) text += format_case(what) + '\n';
  return text;
}

std::vector<SpeedCase> read(const std::string& text) {
  std::istringstream lines(text);
  return read_cases(lines);
}

TEST(Rivals, ReadATableAsPeopleSaveIt) {
  EXPECT_EQ(
      text_of(read("\xEF\xBB\xBF# A note\r\nGroup\tKind\tPrecision\r\n\r\n3d\tR2C\tf64\t2\t8x6\t0.5\t-\r\n "
                   "dct  dst1 f32 1 7")),
      "3d\tr2c\tf64\t2\t8x6\ndct\tdst1\tf32\t1\t7\n");
  EXPECT_EQ(text_of(read("\"a\";\"c2c\";f32;1;4\rb c2c f32 1 5\r")),
            "a\tc2c\tf32\t1\t4\nb\tc2c\tf32\t1\t5\n");
  expect_error<UsageError>("Line 2 of the table: It needs five columns", [] { read("\n3d c2c f32 1"); });
  expect_error<UsageError>("Line 1", [] { read("3d c2c f32 0 8"); });
  expect_error<UsageError>("one kind", [] { read("3d c2c,r2c f32 1 8x8"); });
  expect_error<UsageError>("no cases", [] { read("# Nothing"); });
}

TEST(Rivals, TheRandomCasesAreThoseOfTheirSeed) {
  std::ifstream file(WEFTFFT_CASES "/random.tsv");
  EXPECT_EQ(text_of(read_cases(file)), text_of(draw_cases(1)));
}

TEST(Rivals, AWrongResultGetsNoTime) {
  verify::OuterProbe probe(test_device());
  for (const Direction direction : kDirections) {
    Comparison comparison(test_device(), probe, read("2d r2c f32 3 12x10").front().transform(), direction);
    const Variant idle = [](Direction) { return [] {}; };
    const Result wrong = comparison.best_of({idle});
    EXPECT_EQ(wrong.milliseconds, std::nullopt);
    EXPECT_EQ(wrong.faults.size(), 1);
    const Result right = comparison.best_of({idle, comparison.weft_variant()});
    EXPECT_GT(right.milliseconds, 0);
    EXPECT_LT(right.error, 4e-7);
  }
}

TEST(Rivals, TakeOnlyLimitsThatSteerSpeed) {
  Limits limits{.sector_bytes = 32, .fusion_bytes = 16_MiB};
  set_limit(limits, "fusion_bytes=6MiB");
  set_limit(limits, "sector_bytes=0");
  EXPECT_EQ(limits.fusion_bytes, 6_MiB);
  EXPECT_EQ(limits.sector_bytes, 0);
  expect_error<UsageError>("Unknown limit 'shared_bytes'", [&] { set_limit(limits, "shared_bytes=1"); });
  expect_error<UsageError>("from 16 to 32", [&] { set_limit(limits, "largest_radix=64"); });
  expect_error<UsageError>("off for this GPU", [&] { set_limit(limits, "prefetch_bytes=1MiB"); });
  expect_error<UsageError>("as in fusion_bytes=6MiB", [&] { set_limit(limits, "fusion_bytes"); });
}

TEST(Rivals, MeansAreGeometricAndAgainstTheFasterRival) {
  const std::vector<CaseTimes> table{
      {{"a"}, 1, {8}, {9}, {1}}, {{"a"}, 1, {}, {1}, {2}}, {{"b"}, 1, {}, {}, {1}}};
  EXPECT_EQ(summarise(table),
            "# a: 2.00x the faster rival's speed over 2 rows, and 0.50x at least\n"
            "# all: 2.00x the faster rival's speed over 2 rows, and 0.50x at least\n");
  EXPECT_EQ(format_row({read("a c2c f32 1 8").front(), 1, {}, {2}, {}}),
            "a\tc2c\tf32\t1\t8\t1.000\t-\t2.000\t-\t-");
}

}  // namespace
}  // namespace weft::bench
