// Adds sorted points to the padded grid. A block takes RUN of them wherever they lie, so clusters cost no balance. Each
// thread has ROWS columns of the bin's tile, and keeps in registers the TAPS planes that the present point reaches. As
// the points advance in z, it adds the planes that are finished to the grid.
#define ROW_STEP (TILE_Y / ROWS)
#define DEPTH TAPS_ALONG(0)
// What a point has in shared memory: its value, and its weights along z, y and x.
#define RECORD ((2 + DEPTH + 2 * TAPS + 3) / 4 * 4)
#define WEIGHTS_AT(axis) (axis == 0 ? 2 : 2 + DEPTH + (axis - 1) * TAPS)
#define FINISH_PLANE() { \
  _Pragma("unroll") for (i32 r = 0; r < ROWS; ++r) { \
    if (re[r][0] != 0 || im[r][0] != 0) ADD_PAIR(AT(PAIR, grid) + cell + r * row_step, re[r][0], im[r][0]); \
    _Pragma("unroll") for (i32 k = 1; k < DEPTH; ++k) { re[r][k - 1] = re[r][k]; im[r][k - 1] = im[r][k]; } \
    re[r][DEPTH - 1] = im[r][DEPTH - 1] = 0; \
  } \
  cell += plane; \
}
KERNEL(THREADS, 1) NAME(BUFFER(frame), BUFFER(corners), BUFFER(fractions), BUFFER(origins), i64 count, BUFFER(values),
                        BUFFER(grid), BUFFER(tile_of_run), BUFFER(tiles), i64 first_block) {
  SHARED(REAL, records, CHUNK * (RECORD + 4));
  // For each point its key, and its first tap in z, y and x.
  LOCAL i32* const places = (LOCAL i32*)(records + CHUNK * RECORD);
  const i64 plane = (i64)PADDED(1) * PADDED(2), row_step = (i64)ROW_STEP * PADDED(2);
  const i64 start = (first_block + BLOCK) * RUN;
  const i32 own = (i32)min((i64)RUN, count - start);

  REAL re[ROWS][DEPTH], im[ROWS][DEPTH];
#pragma unroll
  for (i32 k = 0; k < ROWS * DEPTH; ++k) re[k / DEPTH][k % DEPTH] = im[k / DEPTH][k % DEPTH] = 0;
  i32 key = -DEPTH, y = 0, x = 0;
  i64 cell = 0;

  for (i32 done = 0; done < own; done += CHUNK) {
    const i32 points = min(CHUNK, own - done);
    BARRIER();
    for (i32 item = THREAD; item < CHUNK * (AXES + 1); item += THREADS) {
      const i32 point = item % CHUNK, part = item / CHUNK;
      const i64 sorted = start + done + point;
      if (point >= points) continue;
      if (part < AXES) {
        const i32 axis = part == AXES - 1 ? 2 : part;
        STORE_WEIGHTS(records + point * RECORD + WEIGHTS_AT(axis), READ_ONLY(SORTED(REAL, fractions, axis) + sorted));
        continue;
      }
      const PAIR value = READ_ONLY(AT(PAIR, values) + READ_ONLY(AT(i32, origins) + sorted));
      i32 corner[3];
#pragma unroll
      for (i32 axis = 0; axis < 3; ++axis)
        places[4 * point + 1 + axis] = corner[axis] = HAS(axis) ? READ_ONLY(SORTED(i32, corners, axis) + sorted) : 0;
      places[4 * point] = KEY(corner[0], corner[1], corner[2]);
      records[point * RECORD] = value.x;
      records[point * RECORD + 1] = value.y;
    }
    BARRIER();

    for (i32 point = 0; point < points; ++point) {
      const i32 next = places[4 * point], first_z = places[4 * point + 1];
      const i32 first_y = places[4 * point + 2], first_x = places[4 * point + 3];
      if (next != key) {
        // Taps end within the array, so the keys of two bins are at least DEPTH apart.
#pragma unroll 1
        for (i32 steps = min(next - key, DEPTH); steps > 0; --steps) FINISH_PLANE();
        if (next - key >= DEPTH) {
          y = first_y / BIN_Y * BIN_Y + THREAD / TILE_X;
          x = first_x / BIN_X * BIN_X + THREAD % TILE_X;
          cell = first_z * plane + (i64)y * PADDED(2) + x;
        }
        key = next;
      }
      const u32 across = x - first_x;
      if (across >= TAPS) continue;
      LOCAL const REAL* const record = records + point * RECORD;
      const REAL value_re = record[WEIGHTS_AT(2) + across] * record[0], value_im = record[WEIGHTS_AT(2) + across] * record[1];
      REAL deep[DEPTH];
#pragma unroll
      for (i32 k = 0; k < DEPTH; ++k) deep[k] = HAS(0) ? record[2 + k] : 1;
#pragma unroll
      for (i32 r = 0; r < ROWS; ++r) {
        const u32 down = y + r * ROW_STEP - first_y;
        if (down >= TAPS_ALONG(1)) continue;
        const REAL weight = HAS(1) ? record[WEIGHTS_AT(1) + down] : 1;
#pragma unroll
        for (i32 k = 0; k < DEPTH; ++k) {
          re[r][k] = fma(deep[k], weight * value_re, re[r][k]);
          im[r][k] = fma(deep[k], weight * value_im, im[r][k]);
        }
      }
    }
  }
  // A run within a crowd has had one key, so all its sums are still here.
  const i64 tile = READ_ONLY(AT(i32, tile_of_run) + first_block + BLOCK);
  if (tile >= 0) {
#pragma unroll
    for (i32 k = 0; k < ROWS * DEPTH; ++k) {
      GLOBAL WIDE_PAIR* const sum = AT(WIDE_PAIR, tiles) + (tile * DEPTH + k % DEPTH) * (TILE_Y * TILE_X) + k / DEPTH * THREADS + THREAD;
      if (re[k / DEPTH][k % DEPTH] != 0 || im[k / DEPTH][k % DEPTH] != 0) ADD_PAIR(sum, (WIDE)re[k / DEPTH][k % DEPTH], (WIDE)im[k / DEPTH][k % DEPTH]);
    }
    return;
  }
#pragma unroll 1
  for (i32 steps = DEPTH; steps > 0; --steps) FINISH_PLANE();
}
