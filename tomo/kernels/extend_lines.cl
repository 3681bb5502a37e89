// The chord of a line's cylinder, at a column past that end.
INLINE float tomo_cylinder_at(float2 end, float column, i32 last, float center) {
  const float edge = fmax(column < 0 ? center : last - center, 0.0f);
  const float past = column < 0 ? -column : column - last;
  const float rise = past * (2 * edge + past);
  return rise < end.y ? end.x * sqrt(1 - rise / end.y) : 0.0f;
}

// A line's value at any column: between its pixels, or on the cylinder past its ends.
INLINE float tomo_line_at(GLOBAL const float* values, GLOBAL const float2* ends, float column, i32 last,
                          float center) {
  if (column < 0 || column > last) return tomo_cylinder_at(READ_ONLY(ends + (column > 0)), column, last, center);
  const i32 left = (i32)column;
  const float first = READ_ONLY(values + left);
  return first + (column - left) * (READ_ONLY(values + min(left + 1, last)) - first);
}

// Copies some rows of the sinograms into periodic lines of `length`, which go on equally far on both sides of the
// axis. Past its nearer end, a line goes on as the mirror image of the opposite projection, if there is one.
KERNEL(THREADS, 1) NAME(BUFFER(sinograms), BUFFER(ends), BUFFER(opposites), BUFFER(weights), BUFFER(lines),
                        i64 first_row, i64 count, i64 angles, i64 rows, i64 columns, i64 length, float center,
                        i64 first_block) {
  const i32 stride = ((i32)length + POINTS - 1) / POINTS;
  const i64 angle = ITEM / stride;
  if (angle >= angles) return;
  const i32 first = (i32)(ITEM - angle * stride);
  const i32 last = (i32)columns - 1;
  const i32 before = READ_ONLY(AT(i32, opposites) + 2 * angle);
  const i32 after = READ_ONLY(AT(i32, opposites) + 2 * angle + 1);
  const float fraction = READ_ONLY(AT(float, weights) + 3 * angle + 2);

#define LINE(angle) ((angle) * rows + first_row + row)
#define LINE_AT(angle, column) \
  tomo_line_at(AT(float, sinograms) + LINE(angle) * columns, AT(float2, ends) + 2 * LINE(angle), column, last, center)
  for (i32 row = 0; row < (i32)count; ++row) {
    GLOBAL const float* own = AT(float, sinograms) + LINE(angle) * columns;
    GLOBAL float* line = AT(float, lines) + (row * angles + angle) * length;
    const float2 left_end = READ_ONLY(AT(float2, ends) + 2 * LINE(angle));
    const float2 right_end = READ_ONLY(AT(float2, ends) + 2 * LINE(angle) + 1);
    // All the loads come before the first store, so that their waits overlap.
    float values[POINTS];
#pragma unroll
    for (i32 i = 0; i < POINTS; ++i) values[i] = first + i * stride <= last ? READ_ONLY(own + first + i * stride) : 0;
#pragma unroll
    for (i32 i = 0; i < POINTS; ++i) {
      const i32 place = first + i * stride;
      if (place > last) {
        const float column = place - center <= (i32)length / 2 ? place : place - (i32)length;
        const float mirrored = 2 * center - column;
        values[i] = before >= 0 && (2 * center < last) == (column < 0)
                        ? (1 - fraction) * LINE_AT(before, mirrored) + fraction * LINE_AT(after, mirrored)
                        : tomo_cylinder_at(column < 0 ? left_end : right_end, column, last, center);
      }
      if (place < (i32)length) line[place] = values[i];
    }
  }
}
