#include "core/text.hpp"

#include <gtest/gtest.h>

#include <weftfft/error.hpp>

#include "core/transform.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

using enum Kind;

TEST(Text, NamesReadBack) {
  for (const Kind kind : {none, c2c, r2c, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4}) {
    EXPECT_EQ(parse_kinds(name_of(kind)), std::vector{kind});
  }
  for (const Norm norm : {Norm::backward, Norm::ortho, Norm::forward, Norm::none}) {
    EXPECT_EQ(parse_name<Norm>(name_of(norm)), norm);
  }
  for (const Placement placement :
       {Placement::out_of_place, Placement::overwrite_input, Placement::in_place}) {
    EXPECT_EQ(parse_name<Placement>(name_of(placement)), placement);
  }
}

TEST(Text, ChoicesIgnoreCaseAndSpaces) {
  EXPECT_EQ(parse_kinds(" DCT2, dst4 ,R2C"), (std::vector{dct2, dst4, r2c}));
  EXPECT_EQ(parse_name<Norm>("Ortho\n"), Norm::ortho);
  EXPECT_EQ(parse_name<Placement>("in-place"), Placement::in_place);
  EXPECT_EQ(parse_precision("F64"), f64);
}

TEST(Text, AnUnknownChoiceIsQuotedWithTheKnownOnes) {
  expect_error<UsageError>("Unknown kind 'dct5'. Choose from: none, c2c, r2c",
                           [] { parse_kinds("c2c,dct5"); });
  expect_error<UsageError>("Unknown kind ''", [] { parse_kinds("c2c,"); });
  expect_error<UsageError>("Choose from: f32, f64.", [] { parse_precision("cf32"); });
}

TEST(Text, ReadsShapes) {
  EXPECT_EQ(parse_shape("2x3X4"), (Shape{2, 3, 4}));
  EXPECT_EQ(parse_shape("5000000000, 2"), (Shape{5'000'000'000, 2}));
  for (const char* text : {"", "4x", "x4", "4xx4", "4.5x2", "4 4", "1e3", "99999999999999999999"}) {
    expect_error<UsageError>("as extents", [&] { parse_shape(text); });
  }
}

TEST(Text, ReadsSizes) {
  for (const char* text : {"20GiB", "20G", " 20 g ", "20Gi", "20480M"})
    EXPECT_EQ(parse_bytes(text), 20_GiB) << text;
  EXPECT_EQ(parse_bytes("1.5gb"), 1'500'000'000);
  EXPECT_EQ(parse_bytes("4096"), 4096);
  EXPECT_EQ(parse_bytes("7 B"), 7);
  for (const char* text : {"", "GiB", "0", "-1G", "20 gallons", "1G2", "nan", "inf", "1e30", "9000000PiB"}) {
    expect_error<UsageError>("as a size", [&] { parse_bytes(text); });
  }
}

TEST(Text, OnlyOneIsSingular) {
  EXPECT_EQ(counted(0, "rank"), "0 ranks");
  EXPECT_EQ(counted(1, "rank"), "1 rank");
  EXPECT_EQ(counted(2, "ghost cell"), "2 ghost cells");
}

TEST(Text, PrintsSizes) {
  EXPECT_EQ(format_bytes(0), "0 B");
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(1536), "1.5 KiB");
  EXPECT_EQ(format_bytes(40_GiB), "40 GiB");
  EXPECT_EQ(format_bytes(Bytes{1} << 61), "2048 PiB");
}

TEST(Text, PrintedKindsMeanTheSameWhenReadBack) {
  const std::vector<std::vector<Kind>> cases{
      {c2c, c2c, c2c}, {c2c, c2c, r2c}, {r2c, c2c, c2c}, {none, c2c, r2c}, {dct2, dct2, dct2}};
  for (const std::vector<Kind>& kinds : cases) {
    EXPECT_EQ(checked({.shape = {4, 4, 4}, .kinds = parse_kinds(format_kinds(kinds))}).kinds, kinds);
  }
}

TEST(Text, DescribesATransform) {
  EXPECT_EQ(describe(checked({.shape = {8, 6, 4}, .kinds = {r2c}})), "8x6x4 r2c f32");
  EXPECT_EQ(describe(checked({.shape = {8, 6}, .kinds = {dct2, c2c}, .element = f64})), "8x6 dct2,c2c f64");
}

}  // namespace
}  // namespace weft
