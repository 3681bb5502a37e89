#include "tomo/pipeline/chunking.hpp"

#include <weftfft/error.hpp>

#include "tests/support/dice.hpp"
#include "tests/support/expect_error.hpp"

namespace weft::tomo {
namespace {

// Like that of the real operators: a padded batch, and a grid for each slice.
Footprint overhead(const Chunking& chunking) {
  const Index width = chunking.extents.width;
  return {.device = 8 * chunking.batch_size() + 32 * chunking.slices * width * width, .host = 1_KiB};
}

void expect_each_slice_once_with_its_margins(const Chunking& chunking) {
  const Extents& extents = chunking.extents;
  Index next = extents.slices.first;
  for (Index index = 0; index < chunking.bands(); ++index) {
    const Interval band = chunking.band(index);
    const Interval window = chunking.window(band);
    EXPECT_GE(window.first, std::max<Index>(0, extents.slices.first - extents.margin));
    EXPECT_LE(window.first, std::max<Index>(0, band.first - extents.margin));
    EXPECT_GE(window.end(), std::min(extents.height, band.end() + extents.margin));
    EXPECT_LE(window.end(), std::min(extents.height, extents.slices.end() + extents.margin));
    EXPECT_LE(chunking.rounds_in(band), chunking.rounds);
    for (Index turn = 0; turn < chunking.rounds_in(band) * extents.ranks; ++turn) {
      const Interval slices =
          chunking.slices_of(band, turn / extents.ranks, static_cast<int>(turn % extents.ranks));
      ASSERT_EQ(slices.first, next);
      next += slices.count;
    }
  }
  EXPECT_EQ(next, extents.slices.end());
}

TEST(Chunking, CoversTheSlicesWithinAnyBudgetThatIsEnough) {
  Dice dice(1);
  const auto from = [&](Index least, Index most) { return dice.between(least, most); };
  for (int trial = 0; trial < 300; ++trial) {
    Extents extents{from(2, 5000),
                    from(1, 3000),
                    from(1, 3000),
                    {},
                    from(0, 1) * from(64, 400),
                    static_cast<int>(from(1, 40))};
    extents.slices.first = from(0, extents.height - 1);
    extents.slices.count = from(1, extents.height - extents.slices.first);
    const Footprint least = footprint_of({extents}, overhead);
    const Room room{
        {least.device + from(0, 16_GiB >> from(0, 20)), least.host + from(0, 1_GiB >> from(0, 20))},
        from(1_GiB, 4_GiB)};
    SCOPED_TRACE(trial);
    const Chunking chunking = plan_chunks(extents, room, overhead);
    EXPECT_LE(footprint_of(chunking, overhead).device, room.budget.device);
    EXPECT_LE(footprint_of(chunking, overhead).host, room.budget.host);
    EXPECT_LE(4 * chunking.band_size(), room.largest_allocation);
    expect_each_slice_once_with_its_margins(chunking);

    expect_error<MemoryError>("rank's device",
                              [&] { plan_chunks(extents, {{least.device - 1, least.host}}, overhead); });
    expect_error<MemoryError>("rank's host",
                              [&] { plan_chunks(extents, {{least.device, least.host - 1}}, overhead); });
  }
}

TEST(Chunking, ReadsAScanOnceWhereItFits) {
  const Extents extents{2048, 2048, 2048, {0, 2048}, 100, 1};
  const Chunking roomy = plan_chunks(extents, {{75_GiB, 16_GiB}}, overhead);
  EXPECT_EQ(roomy.bands(), 1);
  EXPECT_EQ(roomy.slices, 8);
  EXPECT_EQ(plan_chunks(extents, {{12_GiB, 16_GiB}}, overhead).bands(), 4);
}

}  // namespace
}  // namespace weft::tomo
