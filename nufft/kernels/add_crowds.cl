// Adds the tiles of crowds.hpp to the grid, and clears them. `members` has one of the sorted points of each.
#define CELLS (TAPS_ALONG(0) * TILE_Y * TILE_X)
KERNEL(THREADS, 1) NAME(BUFFER(frame), BUFFER(corners), i64 count, BUFFER(members), BUFFER(tiles), i64 tile_count,
                        BUFFER(grid), i64 first_block) {
  if (ITEM >= tile_count * CELLS) return;
  const WIDE_PAIR sum = AT(WIDE_PAIR, tiles)[ITEM];
  if (sum.x == 0 && sum.y == 0) return;
  AT(WIDE, tiles)[2 * ITEM] = AT(WIDE, tiles)[2 * ITEM + 1] = 0;
  const i32 point = READ_ONLY(AT(i32, members) + ITEM / CELLS), within = (i32)(ITEM % CELLS);
  const i64 z = (HAS(0) ? READ_ONLY(SORTED(i32, corners, 0) + point) : 0) + within / (TILE_Y * TILE_X);
  const i32 y = (HAS(1) ? READ_ONLY(SORTED(i32, corners, 1) + point) / BIN_Y * BIN_Y : 0) + within / TILE_X % TILE_Y;
  const i32 x = READ_ONLY(SORTED(i32, corners, 2) + point) / BIN_X * BIN_X + within % TILE_X;
  ADD_PAIR(AT(PAIR, grid) + (z * PADDED(1) + y) * PADDED(2) + x, (REAL)sum.x, (REAL)sum.y);
}
