#include <functional>
#include <limits>

#include "tests/support/expect_error.hpp"
#include "tests/tomo/scans.hpp"

namespace weft::tomo {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

TEST(Correction, SmallImagesGetTheirBadPixelsFromTheirOwnRows) {
  // Two images of two rows. The flat is dead at 1 and 2, and not finite at 5.
  const Array<float> flat = on_device({110, 10, 5, 110, 210, kInfinity, 210, 210});
  const Array<float> dark = on_device(Values(8, 10));
  const Array<float> counts = on_device({30, 10, 99, 90, 110, 7, 10, kNan,  //
                                         kNan, 1, 1, kInfinity, 0, 1, 60, 410});
  Array<float> transmission(test_device(), 16);
  Correction correction(test_device());
  correction.normalize(counts, flat, dark, 4, transmission);
  const Values expected{0.2, 0.4, 0.6, 0.8, 0.5, 0.25, 0.0025, 0, 1, 1, 1, 1, 0.0025, 0.25, 0.25, 2};
  EXPECT_THAT(transmission.download(), Pointwise(FloatNear(1e-6), expected));

  expect_error<UsageError>("rows of 3", [&] { correction.normalize(counts, flat, dark, 3, transmission); });
  expect_error<UsageError>("the dark 16",
                           [&] { correction.normalize(counts, flat, counts, 4, transmission); });
  expect_error<UsageError>("images of 16",
                           [&] { correction.normalize(flat, counts, counts, 4, transmission); });
  expect_error<UsageError>("overlap",
                           [&] { correction.normalize(transmission, flat, dark, 4, transmission); });
}

TEST(Correction, TheLogIsAlwaysFinite) {
  Array<float> values = on_device({1, 0.5, 2, 0, -3, kNan, kInfinity});
  Correction(test_device()).minus_log(values);
  const Values expected{0, 0.693147, -0.693147, 13.81551, 13.81551, 0, -13.81551};
  EXPECT_THAT(values.download(), Pointwise(FloatNear(1e-5), expected));
}

constexpr Index kRows = 12;
constexpr Index kColumns = 64;
constexpr Index kPixels = kRows * kColumns;
// More than a thread takes.
constexpr Index kImages = 18;

Index at(Index image, Index row, Index column) { return image * kPixels + row * kColumns + column; }

/// A slope of transmission, which interpolation restores exactly, under an uneven beam.
struct Frames {
  explicit Frames(float offset = 100) : dark(kPixels, offset) {
    for (Index i = 0; i < kPixels; ++i) flat.push_back(offset + 20000 + 100 * static_cast<float>(i % 7));
    for (Index i = 0; i < kImages * kPixels; ++i)
      truth.push_back(0.5F + static_cast<float>(i % kColumns + i / kColumns % kRows) / 400);
    counts.resize(truth.size());
    for (Index i = 0; i < std::ssize(truth); ++i) show(i, truth[i]);
  }

  /// Makes it a part of the sample.
  void show(Index i, float transmission) {
    truth[i] = transmission;
    counts[i] = dark[i % kPixels] + transmission * (flat[i % kPixels] - dark[i % kPixels]);
  }

  /// Makes the sample stop every photon, which counts as half of one.
  void block(Index i) {
    show(i, 0);
    truth[i] = 0.5F / (flat[i % kPixels] - dark[i % kPixels]);
  }

  /// Makes a pixel read the same in the flat and in all images.
  void stick(Index row, Index column, float value) {
    flat[at(0, row, column)] = value;
    for (Index image = 0; image < kImages; ++image) counts[at(image, row, column)] = value;
  }

  /// Returns the sums over the rows.
  RepairCounts expect_truth(const Repairs& repairs = {}) const {
    Correction correction(test_device(), repairs);
    Array<float> transmission(test_device(), std::ssize(counts));
    correction.normalize(on_device(counts), on_device(flat), on_device(dark), kColumns, transmission);
    EXPECT_THAT(transmission.download(), Pointwise(FloatNear(1e-5), truth));
    RepairCounts sum;
    for (const RepairCounts& row : correction.take_repair_counts())
      sum = {sum.bad_pixels + row.bad_pixels, sum.zingers + row.zingers, sum.unlit + row.unlit,
             sum.lost + row.lost};
    EXPECT_THAT(correction.take_repair_counts(), testing::Each(RepairCounts{}));
    return sum;
  }

  Values dark;
  Values flat;
  Values counts;
  Values truth;
};

TEST(Correction, SmallImagesLoseTheirBadPixels) {
  Frames frames;
  frames.stick(3, 10, 101.5);  // Unresponsive, with some read noise.
  frames.stick(3, 11, 99);
  for (Index row = 0; row < kRows; ++row) {
    for (const Index column : {30, 31, 32}) frames.stick(row, column, 4294967295.0F);
    frames.counts[at(17, row, 50)] = 0;
  }
  EXPECT_EQ(frames.expect_truth(), (RepairCounts{.bad_pixels = (2 + 3 * kRows) * kImages + kRows}));
}

TEST(Correction, BridgesGapsAlongTheRowsOfAPhotonCounter) {
  for (const float mark : {0.0F, -1.0F, 4095.0F, 65535.0F}) {
    Frames frames(0);
    for (Index i = 0; i < 3 * kColumns; ++i) frames.stick(4 + i / kColumns, i % kColumns, mark);
    for (Index row = 8; row < kRows; ++row) frames.counts[at(2, row, 20)] = 0;
    EXPECT_EQ(frames.expect_truth(), (RepairCounts{.bad_pixels = 3 * kColumns * kImages + 4})) << mark;
  }
}

TEST(Correction, SmallImagesLoseGapsThatCrossAndMasksOfAnyValue) {
  for (const float mark : {65535.0F, kNan, 0.0F, -1.0F}) {
    Frames frames(0);
    const bool is_normalized = !(mark > 0);
    if (is_normalized) {
      frames.flat.assign(kPixels, 1);
      frames.counts = frames.truth;
    }
    for (Index i = 0; i < kImages * kPixels; ++i) {
      if (std::abs(i % kColumns - 32) > 2 && std::abs(i / kColumns % kRows - 5) > 1) continue;
      frames.counts[i] = mark;
      if (!is_normalized) frames.flat[i % kPixels] = mark;
    }
    EXPECT_EQ(frames.expect_truth(), (RepairCounts{.bad_pixels = (5 * kRows + 3 * kColumns - 15) * kImages}))
        << mark;
  }
}

TEST(Correction, RemovesZingersOfProjectionsAndOfASingleFlat) {
  Frames frames;
  frames.counts[at(0, 0, 5)] = 65535;
  frames.counts[at(1, 6, 20)] += 5000;
  for (const Index i : {at(16, 5, 40), at(16, 5, 41), at(16, 6, 40), at(16, 6, 41)}) frames.counts[i] += 9000;
  frames.flat[at(0, 9, 55)] *= 2;
  EXPECT_EQ(frames.expect_truth(), (RepairCounts{.bad_pixels = kImages, .zingers = 6}));
}

TEST(Correction, SparesWiresPinsAndFringes) {
  for (const float offset : {0.0F, 100.0F}) {
    Frames frames(offset);
    for (Index row = 0; row < kRows; ++row) {
      frames.show(at(0, row, 10), 0.005);
      frames.show(at(1, row, 10 + row), 1.6);
      for (Index column = 20; column < 26; ++column) frames.block(at(2, row, column));
      for (const Index column : {40, 42}) frames.show(at(3, row, column), 0.1);
      frames.block(at(3, row, 41));
    }
    for (Index i = 0; i < 9; ++i) frames.show(at(4, 5 + i / 3, 30 + i % 3), i == 4 ? 1.5 : 1);
    EXPECT_EQ(frames.expect_truth(), RepairCounts{}) << offset;
  }
}

TEST(Correction, KeepsWhatItIsToldTo) {
  Frames zinger;
  zinger.show(at(0, 5, 5), 3);
  EXPECT_EQ(zinger.expect_truth({.zingers = false}), RepairCounts{});
  Frames stuck;
  stuck.stick(5, 5, 102);
  for (Index image = 0; image < kImages; ++image) stuck.truth[at(image, 5, 5)] = 1;
  EXPECT_EQ(stuck.expect_truth({false, false}), RepairCounts{});
}

TEST(Correction, CountsWhatItCannotRepair) {
  Frames frames;
  const Values read_noise = noise(2 * kColumns, 1);
  for (Index i = 0; i < 2 * kColumns; ++i) {
    frames.stick(i / kColumns, i % kColumns, 100 + read_noise[i]);
    for (Index image = 0; image < kImages; ++image) frames.truth[at(image, 0, i)] = 1;
  }
  for (Index i = at(3, kRows - 1, 0); i < at(4, 0, 0); ++i) {
    frames.counts[i] = kNan;
    frames.truth[i] = 1;
  }
  EXPECT_EQ(frames.expect_truth(), (RepairCounts{.unlit = 2 * kColumns * kImages, .lost = kColumns}));
}

// Images of counts, with photon and read noise, of which `light` gives the part of the beam at each column.
Values stack_of(Index count, const std::function<float(Index image, Index column)>& light) {
  Values values = noise(count * kPixels, count);
  for (Index i = 0; i < std::ssize(values); ++i) {
    const float photons = 20000 * light(i / kPixels, i % kColumns);
    values[i] = std::round(100 + photons + values[i] * (3 + std::sqrt(photons)));
  }
  return values;
}

void fill_image(Values& stack, Index image, float value) {
  std::fill_n(&stack[image * kPixels], kPixels, value);
}

TEST(BadFrames, AreFoundAmongPillarsAndDecay) {
  Values projections = stack_of(20, [](Index image, Index column) {
    const float sample = std::abs(column - 20 - image) < 10 && image != 15 ? 0.4F : 1;
    return image == 7 ? 0 : (image == 12 ? 0.01F * sample : sample);
  });
  fill_image(projections, 0, 0);
  fill_image(projections, 3, kNan);
  fill_image(projections, 4, 65535);
  std::fill_n(&projections[at(19, kRows / 2, 0)], kPixels / 2, 0);
  Values flats = stack_of(7, [](Index image, Index column) {
    if (image == 6) return column < 20 ? 0.6F : 0.9F;
    return image == 1 ? 0 : 1 - 0.05F * static_cast<float>(image);
  });
  fill_image(flats, 4, kNan);
  Values darks = stack_of(5, [](Index image, Index) { return image == 2 ? 0.1F : 0; });
  fill_image(darks, 0, 0);

  const BadFrames bad = find_bad_frames(test_device(), {kRows, kColumns}, on_device(projections),
                                        on_device(flats), on_device(darks));
  EXPECT_THAT(bad.projections, ElementsAre(0, 3, 4, 7, 15, 19));
  EXPECT_THAT(bad.flats, ElementsAre(1, 4, 6));
  EXPECT_THAT(bad.darks, ElementsAre(0, 2));
  EXPECT_EQ(find_bad_frames(test_device(), {kRows, kColumns}, on_device(projections), on_device(flats),
                            on_device({}))
                .projections,
            bad.projections);

  expect_error<UsageError>("nowhere above the darks", [&] {
    find_bad_frames(test_device(), {kRows, kColumns}, on_device(projections),
                    on_device(stack_of(1, [](Index, Index) { return 0; })), on_device(darks));
  });
  expect_error<UsageError>("no whole number of images", [&] {
    find_bad_frames(test_device(), {kRows, 7}, on_device(projections), on_device(flats), on_device(darks));
  });
}

TEST(AverageFrames, DropsZingersAndKeepsADecayingBeam) {
  for (const Index count : {3, 24}) {
    Values flats;
    for (Index i = 0; i < count * kPixels; ++i) flats.push_back(i / kPixels % 2 == 0 ? 20000 : 16000);
    fill_image(flats, count - 1, 0);
    flats[at(0, 3, 3)] = 65535;
    flats[at(1, 4, 60)] = 30000;
    flats[at(1, 5, 20)] = kNan;
    Array<float> mean(test_device(), kPixels);
    average_frames(test_device(), {kRows, kColumns}, on_device(flats), {count - 1}, mean);
    const float expected = count == 3 ? 18000 : (12 * 20000 + 11 * 16000) / 23.0F;
    EXPECT_THAT(mean.download(), testing::Each(FloatNear(expected, 1))) << count;
    expect_error<UsageError>("Frame 24 is to be left out", [&] {
      average_frames(test_device(), {kRows, kColumns}, on_device(flats), {24}, mean);
    });
  }
}

}  // namespace
}  // namespace weft::tomo
