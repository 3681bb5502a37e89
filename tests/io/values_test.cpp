#include <gtest/gtest.h>

#include "core/box.hpp"
#include "io/location.hpp"
#include "io/pieces.hpp"
#include "io/spectrum_record.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

TEST(Location, DividesAtTheLastDoubleColon) {
  EXPECT_EQ(parse_location("a.h5"), (Location{"a.h5", ""}));
  EXPECT_EQ(parse_location("12:30/a b.h5::/x/y"), (Location{"12:30/a b.h5", "/x/y"}));
  EXPECT_EQ(parse_location("a::b.h5::x//./y/"), (Location{"a::b.h5", "/x/y"}));
  expect_error<UsageError>("names no file", [] { parse_location("::/data"); });
  expect_error<UsageError>("names no dataset", [] { parse_location("a.h5::/"); });
}

TEST(Pieces, CoverABoxInOrderWithinTheLimit) {
  const Shape shape{5, 6, 9};
  const Box box{.start = {1, 2, 3}, .shape = {3, 4, 5}};
  for (Index limit = 1; limit <= box.size() + 1; ++limit) {
    const Pieces pieces(box, limit);
    std::vector<double> covered;
    for (Index i = 0; i < pieces.count(); ++i) {
      const Piece piece = pieces.at(i);
      EXPECT_EQ(piece.first, std::ssize(covered));
      EXPECT_LE(piece.box.size(), pieces.largest());
      for (const double position : positions_of(piece.box, shape)) covered.push_back(position);
    }
    EXPECT_LE(pieces.largest(), limit);
    EXPECT_GT(2 * pieces.largest(), std::min(limit, box.size()));
    EXPECT_EQ(covered, positions_of(box, shape)) << "limit " << limit;
  }
}

TEST(Pieces, AnEmptyBoxHasNone) { EXPECT_EQ(Pieces(whole({4, 0, 2}), 10).count(), 0); }

TEST(Pieces, CountPast32Bits) {
  const Pieces pieces(whole({3, 8_GiB}), 1_MiB);
  EXPECT_EQ(pieces.at(pieces.count() - 1).first, 24_GiB - 1_MiB);
}

// Files in this format are out in the world. Never change it: add a test for the next one.
Attributes format_one() {
  return {{"weftfft_format", Index{1}},
          {"weftfft_shape", Shape{181, 2, 641}},
          {"weftfft_kinds", std::string("c2c,c2c,r2c")},
          {"weftfft_norm", std::string("ortho")},
          {"weftfft_real_input", Index{1}}};
}

TEST(SpectrumRecord, MayGiveTheSizeOfItsInput) {
  Attributes attributes = format_one();
  attributes["weftfft_input_rms"] = 2.5;
  const SpectrumRecord record = record_from(attributes, "s").value_or(SpectrumRecord{});
  EXPECT_EQ(record.input_rms, 2.5);
  EXPECT_EQ(attributes_of(record), attributes);
  attributes["weftfft_input_rms"] = -1.0;
  expect_error<UsageError>("weftfft_input_rms is -1", [&] { record_from(attributes, "s"); });
}

TEST(SpectrumRecord, IsPinnedInFormatOne) {
  const SpectrumRecord record{{181, 2, 641}, {Kind::c2c, Kind::c2c, Kind::r2c}, Norm::ortho, true};
  EXPECT_EQ(attributes_of(record), format_one());
  EXPECT_EQ(record_from(format_one(), "x"), record);
}

TEST(SpectrumRecord, IsPinnedInFormatTwo) {
  Attributes attributes = format_one();
  attributes["weftfft_format"] = Index{2};
  expect_error<UsageError>("weftfft_modes is missing", [&] { record_from(attributes, "x"); });
  attributes["weftfft_modes"] = Shape{182, 2, 400};
  expect_error<UsageError>("damaged: Axis 0 has 181 points", [&] { record_from(attributes, "x"); });
  attributes["weftfft_modes"] = Shape{120, 2, 400};
  const SpectrumRecord record{{181, 2, 641}, {Kind::c2c, Kind::c2c, Kind::r2c}, Norm::ortho, true, 0,
                              {120, 2, 400}};
  EXPECT_EQ(attributes_of(record), attributes);
  EXPECT_EQ(record_from(attributes, "x"), record);
}

TEST(SpectrumRecord, GivesAToleranceWithinFormatOne) {
  Attributes attributes = format_one();
  attributes["weftfft_tolerance"] = 1e-3;
  const SpectrumRecord record = record_from(attributes, "s").value_or(SpectrumRecord{});
  EXPECT_EQ(record.tolerance, 1e-3);
  EXPECT_EQ(attributes_of(record), attributes);
}

TEST(SpectrumRecord, IsAbsentFromOtherData) { EXPECT_FALSE(record_from({}, "x").has_value()); }

TEST(SpectrumRecord, IgnoresAttributesThatCameLater) {
  Attributes attributes = format_one();
  attributes["weftfft_remark"] = std::string("new");
  EXPECT_EQ(record_from(attributes, "x"), record_from(format_one(), "x"));
}

TEST(SpectrumRecord, RefusesANewerFormat) {
  expect_error<UsageError>("s.h5 is in format 3",
                           [] { record_from({{"weftfft_format", Index{3}}}, "s.h5"); });
}

TEST(SpectrumRecord, NamesWhatIsDamaged) {
  for (const auto& entry : format_one()) {
    Attributes attributes = format_one();
    attributes.erase(entry.first);
    expect_error<UsageError>(entry.first + " is missing", [&] { record_from(attributes, "x"); });
  }
  Attributes attributes = format_one();
  attributes["weftfft_kinds"] = std::string("c2c,r2c");
  expect_error<UsageError>("damaged: There are 2 kinds for 3 axes", [&] { record_from(attributes, "x"); });
}

}  // namespace
}  // namespace weft
