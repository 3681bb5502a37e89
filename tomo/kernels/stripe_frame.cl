// A step is a column's value less that of the column before. A stripe is a step up and a step down.
#define EACH_COLUMN for (i32 column = THREAD; column < width; column += THREADS)
#define EACH_STEP(reach) for (i32 i = max(column - (reach), 0); i <= min(column + (reach), width - 1); ++i)

// With the space, the guard is not among the macros that are undefined after each kernel.
#ifndef TOMO_STRIPE_FRAME
#  define TOMO_STRIPE_FRAME

// It sorts the values. Of two middle ones it takes the lower.
FUNCTION float tomo_median(float* values, i32 count) {
  for (i32 i = 1; i < count; ++i) {
    const float value = values[i];
    i32 j = i;
    for (; j > 0 && values[j - 1] > value; --j) values[j] = values[j - 1];
    values[j] = value;
  }
  return values[(count - 1) / 2];
}

// It is 0 outside the row, and where a value is missing.
INLINE float tomo_step(GLOBAL const float* row, i32 column, i32 columns) {
  const float step = column > 0 && column < columns ? row[column] - row[column - 1] : 0.0f;
  return isfinite(step) ? step : 0.0f;
}

// The standard deviation that the median size of up to 256 of the values stands for.
FUNCTION float tomo_deviation(GLOBAL const float* values, i32 count) {
  const i32 stride = (count + 255) / 256;
  float low = 0, high = 0;
  for (i32 i = 0; i < count; i += stride) high = fmax(high, fabs(values[i]));
  for (i32 halving = 0; halving < 20; ++halving) {
    const float middle = (low + high) / 2;
    i32 more_above = 0;
    for (i32 i = 0; i < count; i += stride) more_above += fabs(values[i]) > middle ? 1 : -1;
    if (more_above > 0) low = middle;
    if (more_above <= 0) high = middle;
  }
  return 1.48f * low;
}
#endif
