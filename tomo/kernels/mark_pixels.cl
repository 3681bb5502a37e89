// Each pixel's response to the beam, flat - dark, or NaN for a pixel that has none.
#define FLAT(x, y) READ_ONLY(AT(float, flat) + (i64)(y) * columns + (x))
#define RANGE(x, y) (FLAT(x, y) - READ_ONLY(AT(float, dark) + (i64)(y) * columns + (x)))
#define IS_INSIDE(x, y) ((x) >= 0 && (x) < width && (y) >= 0 && (y) < height)
// A pixel to compare with. A saturated one says nothing of the beam.
#define SAMPLE(x, y) (IS_INSIDE(x, y) && !IS_FULL_SCALE(FLAT(x, y)) ? RANGE(x, y) : nothing)
#define KEEP_TWO(value, highest, second) \
  if ((value) > second) {                \
    second = fmin(value, highest);       \
    highest = fmax(value, highest);      \
  }

KERNEL(THREADS, 1) NAME(BUFFER(flat), BUFFER(dark), BUFFER(ranges), i64 rows, i64 columns, i64 bad_pixels,
                        i64 zingers, i64 first_block) {
  const i64 pixel = ITEM;
  if (pixel >= rows * columns) return;
  const i32 width = (i32)columns;
  const i32 height = (i32)rows;
  const i32 y = (i32)(pixel / columns);
  const i32 x = (i32)(pixel - y * columns);
  const float nothing = sqrt(-1.0f);
  const float range = RANGE(x, y);
  bool is_good = range > 0 && isfinite(range);

  if (is_good && bad_pixels) {
    // An unresponsive pixel has a small part of the response nearby, or no more than the noise of those in its row
    // whose flat is below their dark. The second highest of each is safe from a single odd pixel.
    float highest = 0, nearby = 0, deepest = 0, noise = 0, brightest = 0, in_row = 0;
    for (i32 side = -1; side <= 1; side += 2) {
      for (i32 step = 2; step <= 54; step *= 3) {
        const float beside = SAMPLE(x + side * step, y);
        KEEP_TWO(beside, highest, nearby)
      }
      for (i32 step = 1; step <= 2; ++step) {
        const float above = SAMPLE(x, y + side * step);
        KEEP_TWO(above, highest, nearby)
      }
    }
    const i32 spread = min(width, 24);
    for (i32 i = 0; i < spread; ++i) {
      const float far = SAMPLE((i32)((2 * i + 1) * columns / (2 * spread)), y);
      KEEP_TWO(far, brightest, in_row)
      KEEP_TWO(-far, deepest, noise)
    }
    const bool is_row_of_noise = in_row < 8 * noise;
    is_good = !is_row_of_noise && range >= 0.05f * nearby && range >= 0.005f * in_row;
  }

  const float value = FLAT(x, y);
  if (is_good && bad_pixels && IS_FULL_SCALE(value)) {
    // A gap between modules is narrow. A wide area at full scale is overexposed, and its pixels still see the sample.
    i32 left = 1, right = 1, up = 1, down = 1;
    while (left <= REACH && x - left >= 0 && FLAT(x - left, y) == value) ++left;
    while (right <= REACH && x + right < width && FLAT(x + right, y) == value) ++right;
    while (up <= REACH && y - up >= 0 && FLAT(x, y - up) == value) ++up;
    while (down <= REACH && y + down < height && FLAT(x, y + down) == value) ++down;
    const bool is_narrow = left + right - 1 <= REACH && left + right - 1 < width;
    const bool is_low = up + down - 1 <= REACH && y - up >= 0 && y + down < height;
    // Where two gaps cross, there are other values on both sides, in some row above and in some row below.
    i32 corners = 0;
    for (i32 side = -1; side <= 1; side += 2) {
      for (i32 row = y + side; abs(row - y) <= REACH && row >= 0 && row < height; row += side) {
        if (FLAT(max(x - REACH, 0), row) == value || FLAT(min(x + REACH, width - 1), row) == value) continue;
        ++corners;
        break;
      }
    }
    const bool is_crossing = corners == 2 && left + right > REACH && up + down > min(REACH, height);
    // A single pixel may count to a lower full scale by chance.
    const bool is_chance = value < 65533 && left + right + up + down == 4;
    is_good = value < 2147483648.0f && (is_chance || !(is_narrow || is_low || is_crossing));
  }

  if (is_good && zingers) {
    // Where there is a single flat, no average has taken its zingers out.
    float around = 0;
    i32 count = 0;
    for (i32 i = 0; i < 9; ++i) {
      const float other = i == 4 ? nothing : SAMPLE(x + 2 * (i % 3 - 1), y + 2 * (i / 3 - 1));
      count += other > 0;
      around = fmax(around, other);
    }
    is_good = count < 2 || range <= 1.5f * around + 8 * sqrt(around);
  }
  AT(float, ranges)[pixel] = is_good ? range : nothing;
}
