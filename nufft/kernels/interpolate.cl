// The adjoint of spread.cl. TAPS neighbouring threads share a point, and each sums the taps at one x, so that together
// they read whole rows. The points are sorted, so most rows come from the cache.
#define RECORD (3 * TAPS + 1)
KERNEL(THREADS, 1) NAME(BUFFER(frame), BUFFER(corners), BUFFER(fractions), BUFFER(origins), i64 count, BUFFER(values),
                        BUFFER(grid), i64 first_block) {
  SHARED(REAL, weights, CHUNK * (RECORD + 2 * TAPS));
  LOCAL REAL* const sums = weights + CHUNK * RECORD;
  const i32 pitch = PADDED(2);
  const i64 plane = (i64)PADDED(1) * pitch;
  const i64 start = (first_block + BLOCK) * RUN;
  const i32 own = (i32)min((i64)RUN, count - start);
  const i32 point = THREAD / TAPS, tap = THREAD % TAPS;

  for (i32 done = 0; done < own; done += CHUNK) {
    const i32 points = min(CHUNK, own - done);
    const i64 first = start + done;
    i64 cell = tap;
    if (point < points) {
#pragma unroll
      for (i32 axis = 0; axis < 3; ++axis) {
        if (HAS(axis)) cell += READ_ONLY(SORTED(i32, corners, axis) + first + point) * (axis == 0 ? plane : axis == 1 ? pitch : 1);
      }
    }
    if (THREAD < CHUNK * AXES && THREAD % CHUNK < points) {
      const i32 axis = THREAD / CHUNK == AXES - 1 ? 2 : THREAD / CHUNK;
      STORE_WEIGHTS(weights + THREAD % CHUNK * RECORD + axis * TAPS, READ_ONLY(SORTED(REAL, fractions, axis) + first + THREAD % CHUNK));
    }
    BARRIER();

    if (point < points) {
      LOCAL const REAL* const record = weights + point * RECORD;
      REAL down[TAPS_ALONG(1)];
#pragma unroll
      for (i32 j = 0; j < TAPS_ALONG(1); ++j) down[j] = HAS(1) ? record[TAPS + j] : 1;
      REAL re = 0, im = 0;
      // With all planes of a cube unrolled, fewer blocks fit a multiprocessor.
#if AXES == 3
#pragma unroll 1
#else
#pragma unroll
#endif
      for (i32 k = 0; k < TAPS_ALONG(0); ++k) {
        GLOBAL const PAIR* const row = AT(PAIR, grid) + cell + k * plane;
        REAL plane_re = 0, plane_im = 0;
#pragma unroll
        for (i32 j = 0; j < TAPS_ALONG(1); ++j) {
          const PAIR value = READ_ONLY(row + (i64)j * pitch);
          plane_re = fma(down[j], value.x, plane_re);
          plane_im = fma(down[j], value.y, plane_im);
        }
        re = fma(HAS(0) ? record[k] : (REAL)1, plane_re, re);
        im = fma(HAS(0) ? record[k] : (REAL)1, plane_im, im);
      }
      sums[2 * THREAD] = re * record[2 * TAPS + tap];
      sums[2 * THREAD + 1] = im * record[2 * TAPS + tap];
    }
    BARRIER();

    if (THREAD < points) {
      REAL re = 0, im = 0;
#pragma unroll
      for (i32 i = 0; i < TAPS; ++i) {
        re += sums[2 * (THREAD * TAPS + i)];
        im += sums[2 * (THREAD * TAPS + i) + 1];
      }
      AT(PAIR, values)[READ_ONLY(AT(i32, origins) + first + THREAD)] = MAKE_PAIR(re, im);
    }
  }
}
