// Takes each pixel from where a shift and a lean have put it, by cubic interpolation, as Alignment::place() has it.
// The images are the projections from `first` on, and have the detector's rows from `top` on.
// Catmull and Rom's, for a value at that distance.
INLINE float tomo_cubic_weight(float distance) {
  const float d = fabs(distance);
  return d < 1 ? (1.5f * d - 2.5f) * d * d + 1 : ((2.5f - 0.5f * d) * d - 4) * d + 2;
}

KERNEL(THREADS, 1) NAME(BUFFER(images), BUFFER(shifts), BUFFER(aligned), i64 first, i64 size, i64 rows, i64 columns,
                        i64 top, i64 height, float cosine_less_1, float sine, i64 first_block) {
  const i64 item = ITEM;
  if (item >= size) return;
  const i64 image = item / (rows * columns);
  const i32 row = (i32)(item / columns % rows), column = (i32)(item % columns);
  const float u = column - (float)(columns - 1) / 2, v = (top + row) - (float)(height - 1) / 2;
  const float right = u * cosine_less_1 + v * sine + READ_ONLY(AT(float, shifts) + 2 * (first + image));
  const float down = v * cosine_less_1 - u * sine + READ_ONLY(AT(float, shifts) + 2 * (first + image) + 1);
  float sum = 0;
  for (i32 j = (i32)floor(down) - 1; j <= (i32)floor(down) + 2; ++j) {
    GLOBAL const float* line = AT(float, images) + (image * rows + min(max(row + j, 0), (i32)rows - 1)) * columns;
    for (i32 i = (i32)floor(right) - 1; i <= (i32)floor(right) + 2; ++i) {
      sum += tomo_cubic_weight(down - j) * tomo_cubic_weight(right - i) *
             READ_ONLY(line + min(max(column + i, 0), (i32)columns - 1));
    }
  }
  AT(float, aligned)[item] = sum;
}
