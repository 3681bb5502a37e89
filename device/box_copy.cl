// Copies many boxes in one launch. UNIT is the element's type, and NAME the kernel's. box_copy.cpp builds the table.
// A row of it holds: the first block, the elements, the axes, where the box starts in the source and in the
// target, and then for each axis, fastest first, the extent and the two strides. Places and strides are in bytes.
// An element that does not end within its buffer's room lies in the spill.
KERNEL(THREADS, 1) NAME(BUFFER(source), i64 source_room, BUFFER(target), i64 target_room, BUFFER(spill),
                        BUFFER(table), i64 rows, i64 first_block) {
  const i64 block = first_block + BLOCK;
  i64 low = 0;
  for (i64 high = rows; high - low > 1;) {
    const i64 middle = (low + high) / 2;
    if (READ_ONLY(AT(i64, table) + middle * ROW) <= block) {
      low = middle;
    } else {
      high = middle;
    }
  }
  GLOBAL const i64* row = AT(i64, table) + low * ROW;
  const i64 first = (block - READ_ONLY(row)) * (THREADS * EACH) + THREAD;
  const i64 count = READ_ONLY(row + 1);
  const i32 axes = (i32)READ_ONLY(row + 2);

  u64 rest[EACH];
  i64 sources[EACH];
  i64 places[EACH];
#pragma unroll
  for (i32 i = 0; i < EACH; ++i) {
    rest[i] = first + i * THREADS < count ? first + i * THREADS : count - 1;
    sources[i] = READ_ONLY(row + 3);
    places[i] = READ_ONLY(row + 4);
  }
  for (i32 axis = 0; axis < axes; ++axis) {
    const u64 extent = READ_ONLY(row + 5 + 3 * axis);
    const i64 source_stride = READ_ONLY(row + 6 + 3 * axis);
    const i64 target_stride = READ_ONLY(row + 7 + 3 * axis);
#pragma unroll
    for (i32 i = 0; i < EACH; ++i) {
      const u64 above = axis + 1 < axes ? rest[i] / extent : 0;
      const i64 index = rest[i] - above * extent;
      sources[i] += index * source_stride;
      places[i] += index * target_stride;
      rest[i] = above;
    }
  }

  // The loads stand together, so that they wait for memory together.
  UNIT values[EACH];
#pragma unroll
  for (i32 i = 0; i < EACH; ++i) {
    const i64 from = sources[i];
    const bool is_spilt = from + (i64)sizeof(UNIT) > source_room;
    values[i] = *(GLOBAL const UNIT*)(is_spilt ? AT(char, spill) + (from - source_room) : AT(char, source) + from);
  }
#pragma unroll
  for (i32 i = 0; i < EACH; ++i) {
    const i64 to = places[i];
    const bool is_spilt = to + (i64)sizeof(UNIT) > target_room;
    if (first + i * THREADS < count)
      *(GLOBAL UNIT*)(is_spilt ? AT(char, spill) + (to - target_room) : AT(char, target) + to) = values[i];
  }
}
