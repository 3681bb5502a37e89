#include "graph/cuts.hpp"

#include <gtest/gtest.h>

#include "core/box.hpp"

namespace weft {
namespace {

Shape strip_widths(Index row, Index strips) {
  Shape widths;
  Index end = 0;
  for (Index strip = 0; strip < strips; ++strip) {
    const Box piece = Cuts{{1, strips}}.piece(whole({3, row}), strip);
    EXPECT_EQ(piece.start[1], end);
    end += widths.emplace_back(piece.shape[1]);
  }
  EXPECT_EQ(end, row);
  return widths;
}

TEST(Cuts, WideStripsOfAlignedRowsTakeWholeSectors) {
  EXPECT_EQ(strip_widths(1024, 6), (Shape{176, 176, 168, 168, 168, 168}));
  EXPECT_EQ(strip_widths(104, 3), (Shape{40, 32, 32}));
}

TEST(Cuts, OtherStripsAreAsEqualAsCanBe) {
  EXPECT_EQ(strip_widths(1025, 3), (Shape{342, 342, 341}));
  EXPECT_EQ(strip_widths(88, 3), (Shape{30, 29, 29}));
}

}  // namespace
}  // namespace weft
