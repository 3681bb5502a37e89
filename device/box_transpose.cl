// Copies many boxes in one launch, each block a square of SIDE x SIDE elements. In the table, the first axis is the
// fastest in the source, and the second the fastest in the target.
KERNEL(THREADS, 1) NAME(BUFFER(source), i64 source_room, BUFFER(target), i64 target_room, BUFFER(overflow),
                        BUFFER(table), i64 rows, i64 first_block) {
  SHARED(UNIT, square, SIDE * (SIDE + 1));
  const i64 block = first_block + BLOCK;
  GLOBAL const i64* const row = row_of_block(AT(i64, table), rows, ROW, block);
  u64 rest = block - READ_ONLY(row);
  i64 from = READ_ONLY(row + 3);
  i64 to = READ_ONLY(row + 4);
  i64 width = 0;
  i64 height = 0;
  for (i32 axis = 0; axis < READ_ONLY(row + 2); ++axis) {
    const i64 extent = READ_ONLY(row + 5 + 3 * axis);
    const i64 step = axis < 2 ? SIDE : 1;
    const u64 steps = axis < 2 ? (extent + SIDE - 1) / SIDE : extent;
    const u64 above = rest / steps;
    const i64 index = (rest - above * steps) * step;
    rest = above;
    from += index * READ_ONLY(row + 6 + 3 * axis);
    to += index * READ_ONLY(row + 7 + 3 * axis);
    if (axis == 0) width = extent - index;
    if (axis == 1) height = extent - index;
  }
#pragma unroll
  for (i32 i = 0; i < SIDE * SIDE; i += THREADS) {
    const i32 x = (i + THREAD) % SIDE;
    const i32 y = (i + THREAD) / SIDE;
    const i64 place = from + x * READ_ONLY(row + 6) + y * READ_ONLY(row + 9);
    if (x < width && y < height && y < SIDE)
      square[y * (SIDE + 1) + x] = *(GLOBAL const UNIT*)BOX_PLACE(source, place, sizeof(UNIT));
  }
  BARRIER();
#pragma unroll
  for (i32 i = 0; i < SIDE * SIDE; i += THREADS) {
    const i32 y = (i + THREAD) % SIDE;
    const i32 x = (i + THREAD) / SIDE;
    const i64 place = to + x * READ_ONLY(row + 7) + y * READ_ONLY(row + 10);
    if (x < width && y < height && x < SIDE)
      *(GLOBAL UNIT*)BOX_PLACE(target, place, sizeof(UNIT)) = square[y * (SIDE + 1) + x];
  }
}
