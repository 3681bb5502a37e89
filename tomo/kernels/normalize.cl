// (counts - dark) / range, where `ranges` is NaN for the pixels that are bad in every image.
#define IMAGE GLOBAL const float* counts, GLOBAL const float* dark, GLOBAL const float* ranges, i32 width, i32 height
#define THIS_IMAGE counts, dark, ranges, width, height
#define PLACE(x, y) ((i64)(y) * width + (x))
#define IS_INSIDE(x, y) ((x) >= 0 && (x) < width && (y) >= 0 && (y) < height)
#define COUNT(x, y) READ_ONLY(counts + PLACE(x, y))
#define RANGE(x, y) READ_ONLY(ranges + PLACE(x, y))
#define RATIO(x, y) \
  (IS_INSIDE(x, y) ? (COUNT(x, y) - READ_ONLY(dark + PLACE(x, y))) / RANGE(x, y) : sqrt(-1.0f))
// What is wrong with a value, and its place among a row's counters.
#define GOOD -1
#define BAD_PIXEL 0
#define ZINGER 1
#define UNLIT 2
#define LOST 3

// Far brighter than the ring of pixels at a distance of 2, which any line or edge of the sample crosses. Nor has it
// the blurred rim of a spot that phase contrast has focused.
FUNCTION bool tomo_is_zinger(IMAGE, i32 x, i32 y) {
  const float value = RATIO(x, y);
  if (value > 1.2f && COUNT(x, y) >= 65533 && IS_FULL_SCALE(COUNT(x, y))) return true;
  float highest = -1e30f;
  float lowest = 1e30f;
  i32 count = 0;
  for (i32 i = 0; i < 25; ++i) {
    if (i / 5 % 4 != 0 && i % 5 % 4 != 0) continue;
    const float other = RATIO(x + i % 5 - 2, y + i / 5 - 2);
    if (!isfinite(other)) continue;
    highest = fmax(highest, other);
    lowest = fmin(lowest, other);
    ++count;
  }
  // With much of the ring missing, only what is brighter than the open beam is certain.
  if (count < 2 || (count < 8 && value < 1.5f)) return false;
  const float excess = value - highest;
  if (excess < 0.02f + 0.1f * fabs(highest) + 1.5f * (highest - lowest)) return false;
  i32 bright = 0;
  for (i32 i = 0; i < 9; ++i) bright += RATIO(x + i % 3 - 1, y + i / 3 - 1) > highest + excess / 4;
  return bright <= 4;
}

// Darker than a sample can make it. A wire or a pin also dims the pixels at its edges, and those above and below.
FUNCTION bool tomo_is_dropout(IMAGE, i32 x, i32 y) {
  const float offset = READ_ONLY(dark + PLACE(x, y));
  if (offset >= 16 && COUNT(x, y) < offset / 8) return true;
  const float value = RATIO(x, y);
  const float left = RATIO(x - 1, y), right = RATIO(x + 1, y), up = RATIO(x, y - 1), down = RATIO(x, y + 1);
  const float darkest = fmin(fmin(left, right), fmin(up, down));
  const float brightest = fmax(fmax(left, right), fmax(up, down));
  if (isfinite(left + right + up + down) && darkest > 0.1f && darkest > 0.75f * brightest) return value < darkest / 50;
  if (COUNT(x, y) > 0) return false;
  if (COUNT(x, y) == -1 || COUNT(x, y) == -2) return true;

  // Where the range is about 1, the values are no counts, and zeros of any width are a mask.
  const bool is_normalized = RANGE(x, y) < 2;
  const i32 most = is_normalized ? REACH : 3;
  i32 zeros = 1;
  for (i32 side = -1; side <= 1; side += 2) {
    i32 rim = x + side;
    for (; abs(rim - x) <= most && IS_INSIDE(rim, y) && COUNT(rim, y) <= 0; rim += side) ++zeros;
    const bool has_rim = abs(rim - x) <= most && IS_INSIDE(rim, y);
    if (!is_normalized && (zeros > most || !has_rim)) return false;
    if (!has_rim) continue;
    // So many photons do not all stay away by chance.
    const bool is_bright = RATIO(rim, y) > 0.02f && (is_normalized || COUNT(rim, y) >= 30);
    if (!is_bright || RATIO(rim, y) < 0.7f * RATIO(rim + side, y)) return false;
  }
  return true;
}

FUNCTION i32 tomo_fault(IMAGE, i32 x, i32 y, i32 bad_pixels, i32 zingers) {
  const float value = RATIO(x, y);
  if (!isfinite(value)) return BAD_PIXEL;
  if (value < 0.02f) return bad_pixels && tomo_is_dropout(THIS_IMAGE, x, y) ? BAD_PIXEL : GOOD;
  return zingers && tomo_is_zinger(THIS_IMAGE, x, y) ? ZINGER : GOOD;
}

// How far the nearest pixel with a range lies in one direction, or 0. Along a row the search goes on to the end, in
// growing steps, so that the columns behind a slit repeat the last one in the beam.
FUNCTION i32 tomo_nearest_lit(IMAGE, i32 x, i32 y, i32 dx, i32 dy) {
  for (i32 d = 1; IS_INSIDE(x + d * dx, y + d * dy) && (dy == 0 || d <= REACH); d += d < REACH ? 1 : d / 16) {
    if (isfinite(RANGE(x + d * dx, y + d * dy))) return d;
  }
  return 0;
}

// How far the nearest good pixel lies in one direction, from `start` on, or 0. Counts of zero are no help.
FUNCTION i32 tomo_nearest_good(IMAGE, i32 x, i32 y, i32 dx, i32 dy, i32 start, i32 bad_pixels, i32 zingers) {
  for (i32 d = start; d > 0 && d < start + REACH && IS_INSIDE(x + d * dx, y + d * dy); ++d) {
    const bool is_zero = bad_pixels && COUNT(x + d * dx, y + d * dy) <= 0;
    if (!is_zero && tomo_fault(THIS_IMAGE, x + d * dx, y + d * dy, bad_pixels, zingers) == GOOD) return d;
  }
  return 0;
}

// On the line between the pixels that lie so far before and after one, or the value of the one that is there. A
// distance of 0 stands for none, and two of them give NaN.
INLINE float tomo_between(float first, i32 before, float second, i32 after) {
  if (before == 0 || after == 0) return before > 0 ? first : (after > 0 ? second : sqrt(-1.0f));
  return (first * after + second * before) / (before + after);
}

// How far above or below a pixel the nearest row lies that has values on either side of it, or 0.
FUNCTION i32 tomo_nearest_row(IMAGE, i32 x, i32 y, i32 dy, i32 needs_counts) {
  for (i32 d = 1; d <= REACH && IS_INSIDE(x, y + d * dy); ++d) {
    for (i32 i = -2; i <= 2; ++i) {
      const i32 probe = min(max(x + i * REACH / 2, 0), width - 1);
      if (needs_counts ? RATIO(probe, y + d * dy) > 0 : isfinite(RANGE(probe, y + d * dy))) return d;
    }
  }
  return 0;
}

// Between the nearest good pixels along the row or, if that way is shorter, down the column. Where two gaps cross,
// it is between the rows above and below, each bridged in the same way. NaN if there are none. The searches to the
// left, the right, above and below start at `starts`, unless that is 0.
FUNCTION float tomo_interpolated(IMAGE, i32 x, i32 y, const i32* starts, i32 bad_pixels, i32 zingers) {
#define NEAREST(y, dx, dy, start) tomo_nearest_good(THIS_IMAGE, x, y, dx, dy, start, bad_pixels, zingers)
  const i32 left = NEAREST(y, -1, 0, starts[0]);
  const i32 right = NEAREST(y, 1, 0, starts[1]);
  const float along_row = tomo_between(RATIO(x - left, y), left, RATIO(x + right, y), right);
  if (left == 1 && right == 1) return along_row;
  const i32 up = NEAREST(y, 0, -1, starts[2]);
  const i32 down = NEAREST(y, 0, 1, starts[3]);
  if (up > 0 && down > 0 && (left == 0 || right == 0 || up + down < left + right))
    return tomo_between(RATIO(x, y - up), up, RATIO(x, y + down), down);
  if (left > 0 || right > 0) return along_row;

  i32 distances[2];
  float values[2];
  for (i32 i = 0; i < 2; ++i) {
    distances[i] = tomo_nearest_row(THIS_IMAGE, x, y, 2 * i - 1, 1);
    if (distances[i] == 0) return along_row;
    const i32 row = y + (2 * i - 1) * distances[i];
    const i32 before = NEAREST(row, -1, 0, 1);
    const i32 after = NEAREST(row, 1, 0, 1);
    values[i] = tomo_between(RATIO(x - before, row), before, RATIO(x + after, row), after);
  }
  return tomo_between(values[0], distances[0], values[1], distances[1]);
}

// A thread takes one pixel of up to IMAGES images.
KERNEL(THREADS, 1) NAME(BUFFER(images), BUFFER(darks), BUFFER(all_ranges), BUFFER(transmission), BUFFER(counters),
                        i64 count, i64 rows, i64 columns, i64 bad_pixels, i64 zingers, i64 first_block) {
  const i64 pixels = rows * columns;
  const i64 first = ITEM / pixels * IMAGES;
  if (first >= count) return;
  const i64 pixel = ITEM % pixels;
  const i32 width = (i32)columns;
  const i32 height = (i32)rows;
  const i32 y = (i32)(pixel / columns);
  const i32 x = (i32)(pixel - y * columns);
  GLOBAL const float* counts = AT(float, images) + first * pixels;
  GLOBAL const float* dark = AT(float, darks);
  GLOBAL const float* ranges = AT(float, all_ranges);
  GLOBAL float* result = AT(float, transmission) + first * pixels + pixel;
  const i32 mine = (i32)min((i64)IMAGES, count - first);

  // Nearly all values pass a quick test against two neighbours. The others get a bit each, and a closer look.
  const i32 left = max(x - 2, 0) - x;
  const i32 right = min(x + 2, width - 1) - x;
  const float offset = READ_ONLY(dark + pixel), range = READ_ONLY(ranges + pixel);
  const float left_offset = READ_ONLY(dark + pixel + left), right_offset = READ_ONLY(dark + pixel + right);
  const float left_gain = left == -2 ? 1 / READ_ONLY(ranges + pixel + left) : 0.0f;
  const float right_gain = right == 2 ? 1 / READ_ONLY(ranges + pixel + right) : 0.0f;
  u32 suspects = 0;
#pragma unroll 4
  for (i32 i = 0; i < mine; ++i) {
    GLOBAL const float* here = counts + i * pixels + pixel;
    const float value = (READ_ONLY(here) - offset) / range;
    const float beside = fmax((READ_ONLY(here + left) - left_offset) * left_gain,
                              (READ_ONLY(here + right) - right_offset) * right_gain);
    result[i * pixels] = value;
    if (!(value >= 0.02f && value <= 1.2f && value <= 0.02f + 1.1f * beside)) suspects |= 1U << i;
  }
  if (suspects == 0) return;

  i32 starts[4] = {1, 1, 1, 1};
  for (i32 i = 0; i < 4 && !isfinite(range); ++i)
    starts[i] = tomo_nearest_lit(THIS_IMAGE, x, y, i < 2 ? i % 2 * 2 - 1 : 0, i < 2 ? 0 : i % 2 * 2 - 1);
  const bool is_unlit = starts[0] == 0 && starts[1] == 0 &&
                        (tomo_nearest_row(THIS_IMAGE, x, y, -1, 0) == 0 ||
                         tomo_nearest_row(THIS_IMAGE, x, y, 1, 0) == 0);
  i32 found[4] = {0, 0, 0, 0};
  for (i32 i = 0; i < mine; ++i, counts += pixels) {
    if ((suspects >> i & 1) == 0) continue;
    const i32 fault = is_unlit ? UNLIT : tomo_fault(THIS_IMAGE, x, y, (i32)bad_pixels, (i32)zingers);
    if (fault == GOOD) {
      // The log of no photon is infinite, and half a photon is what such a count stands for.
      const float count = READ_ONLY(counts + pixel);
      if (bad_pixels && range >= 2 && count == trunc(count) && count - offset < 0.5f) result[i * pixels] = 0.5f / range;
      continue;
    }
    const float value = is_unlit ? 1.0f : tomo_interpolated(THIS_IMAGE, x, y, starts, (i32)bad_pixels, (i32)zingers);
    // A pixel that stands alone in the dark has nothing to be measured against.
    if (!isfinite(value) && fault == ZINGER) continue;
    result[i * pixels] = isfinite(value) ? value : 1.0f;
    ++found[isfinite(value) ? fault : isfinite(range) ? LOST : UNLIT];
  }
  for (i32 i = 0; i < 4; ++i) {
    if (found[i] > 0) ATOMIC_ADD(AT(i32, counters) + 4 * y + i, found[i]);
  }
}
