// Copies many boxes in one launch. UNIT is the element's type, NAME the kernel's, and STORE(place, value) the action.
// In the table, the work items are elements, the fastest axis comes first, and each extent is above 1.
#define TILE (THREADS * EACH)
KERNEL(THREADS, BLOCKS) NAME(BUFFER(source), i64 source_room, BUFFER(target), i64 target_room, BUFFER(overflow),
                             BUFFER(table), i64 rows, i64 first_block) {
  const i64 block = first_block + BLOCK;
  GLOBAL const i64* const row = row_of_block(AT(i64, table), rows, ROW, block);
  u64 first = (block - READ_ONLY(row)) * TILE;
  const i64 left = READ_ONLY(row + 1) - first;
  const i32 last = (left < TILE ? left : TILE) - 1;
  const i32 axes = (i32)READ_ONLY(row + 2);

  // Only the block's first element is divided into indices. Any other is so many steps ahead of it along an axis,
  // and what passes the end carries into the next.
  i64 first_source = READ_ONLY(row + 3);
  i64 first_place = READ_ONLY(row + 4);
  u32 ahead[EACH];
  i64 sources[EACH];
  i64 places[EACH];
#pragma unroll
  for (i32 i = 0; i < EACH; ++i) {
    ahead[i] = THREAD + i * THREADS < last ? THREAD + i * THREADS : last;
    sources[i] = 0;
    places[i] = 0;
  }
  i64 source_lap = 0;
  i64 target_lap = 0;
  for (i32 axis = 0; axis < axes; ++axis) {
    const i64 extent = READ_ONLY(row + 5 + 3 * axis);
    const i64 source_stride = READ_ONLY(row + 6 + 3 * axis);
    const i64 target_stride = READ_ONLY(row + 7 + 3 * axis);
    const u64 above = first / extent;
    const i64 index = first - above * extent;
    first = above;
    first_source += index * source_stride;
    first_place += index * target_stride;

    // An axis longer than the tile ends once at most, so its last stretch stands for it. The numbers then stay so
    // small that a product with the reciprocal divides exactly.
    const u32 stretch = extent < TILE ? extent : TILE;
    const u32 start = extent - index < stretch ? stretch - (extent - index) : 0;
    const u32 reciprocal = 0xffffffffu / stretch + 1;
#pragma unroll
    for (i32 i = 0; i < EACH; ++i) {
      // A carry undoes a lap of the axis before.
      sources[i] += ahead[i] * (source_stride - source_lap);
      places[i] += ahead[i] * (target_stride - target_lap);
      ahead[i] = (u64)(start + ahead[i]) * reciprocal >> 32;
    }
    source_lap = extent * source_stride;
    target_lap = extent * target_stride;
  }

  // The loads stand together, so that they wait for memory together.
  UNIT values[EACH];
#pragma unroll
  for (i32 i = 0; i < EACH; ++i)
    values[i] = *(GLOBAL const UNIT*)BOX_PLACE(source, first_source + sources[i], sizeof(UNIT));
  for (i32 i = 0; i < EACH; ++i) {
    if (THREAD + i * THREADS <= last) {
      GLOBAL UNIT* const place = (GLOBAL UNIT*)BOX_PLACE(target, first_place + places[i], sizeof(UNIT));
      STORE(place, values[i]);
    }
  }
}
