#include "io/row_team.hpp"

#include <gmock/gmock.h>

#include "tests/io/shared_folder.hpp"

namespace weft {
namespace {

using testing::ElementsAre;
using RowTeams = SharedFolderTest;

TEST_F(RowTeams, PencilsMeetTheFileInWholeRows) {
  const RowTeam team(comm, my_slice({50, 13}, 1), 4, 256);
  EXPECT_EQ(team.size(), comm.size());
  EXPECT_LE(team.buffer_bytes(), 256);
  EXPECT_EQ(team.band(0).value_or(whole({0, 0})).shape.back(), 13);
}

TEST_F(RowTeams, OtherBoxesGoAlone) {
  EXPECT_EQ(RowTeam(comm, my_slice({50, 13}, 0), 4, 256).size(), 1) << "slabs";
  EXPECT_EQ(RowTeam(comm, whole({50, 13}), 4, 256).size(), 1) << "overlapping boxes";
  EXPECT_EQ(RowTeam(comm, my_slice({50, 130}, 1), 4, 256).size(), 1) << "rows longer than a piece";
}

// The leader of each rank, for boxes on a grid over the last two axes of 16 x 32 x 64.
std::vector<int> leaders(int rows, int columns, Index piece_elements, Index run_elements) {
  std::vector<Box> boxes(Index{rows} * columns);
  for (int rank = 0; rank < rows * columns; ++rank)
    boxes[rank] = slice(slice(whole({16, 32, 64}), 1, rank / columns, rows), 2, rank % columns, columns);
  std::vector<int> found(boxes.size());
  for (int rank = 0; rank < rows * columns; ++rank)
    found[rank] = find_team(boxes, rank, piece_elements, run_elements).leader;
  return found;
}

TEST(FindTeam, JoinsSlabsUntilTheirRunsAreLong) {
  // Each of these slabs has runs of 256 elements.
  EXPECT_THAT(leaders(8, 1, 9999, 256), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(leaders(8, 1, 9999, 700), ElementsAre(0, 0, 0, 3, 3, 3, 6, 6));
  EXPECT_THAT(leaders(8, 1, 9999, 9999), ElementsAre(0, 0, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(leaders(8, 1, 600, 9999), ElementsAre(0, 0, 2, 2, 4, 4, 6, 6)) << "a piece holds two runs";
}

TEST(FindTeam, JoinsPencilsAlongBothAxes) {
  EXPECT_THAT(leaders(4, 2, 9999, 0), ElementsAre(0, 0, 2, 2, 4, 4, 6, 6));
  EXPECT_THAT(leaders(4, 2, 9999, 1024), ElementsAre(0, 0, 0, 0, 4, 4, 4, 4));
  EXPECT_THAT(leaders(4, 2, 1000, 1024), ElementsAre(0, 0, 2, 2, 4, 4, 6, 6));
}

TEST_F(RowTeams, ThinSlabsMeetTheFileInWholePlanes) {
  const RowTeam team(comm, my_slice({50, 13, 2}, 1), 4, 256, 1_KiB);
  EXPECT_EQ(team.size(), comm.size());
  EXPECT_LE(team.buffer_bytes(), 256);
  EXPECT_THAT(team.band(0).value_or(whole({0, 0, 0})).shape, ElementsAre(2, 13, 2));
}

}  // namespace
}  // namespace weft
