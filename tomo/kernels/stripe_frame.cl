// A step is a column's value less that of the column before. A stripe is a step up and a step down.
#define EACH_COLUMN for (i32 column = THREAD; column < width; column += THREADS)
#define EACH_SECTOR for (i32 sector = 0; sector < row.sectors; ++sector)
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

typedef struct {
  GLOBAL const float* means;
  GLOBAL float* found;
  // For each column: its median step, and how much the misses change from sector to sector.
  GLOBAL float* usual;
  GLOBAL float* noise;
  i64 pixels;
  i32 sectors, columns, is_partial;
} TomoRow;

// The step that is left in a sector. Sector -1 stands for the median.
INLINE float tomo_left(TomoRow row, i32 sector, i32 column) {
  column = min(max(column, 1), row.columns - 1);
  if (sector < 0) return row.usual[column];
  return tomo_step(row.means + sector * row.pixels, column, row.columns) - row.found[sector * row.pixels + column];
}

// The stripe's height by one of its edges, and the disagreement of the steps beside that edge.
FUNCTION float2 tomo_edge(TomoRow row, i32 sector, i32 column, i32 width, i32 edge) {
  const i32 at = column + edge * width, inward = 1 - 2 * edge;
  const float own = tomo_left(row, sector, at), outer = tomo_left(row, sector, at - inward);
  float inner = tomo_left(row, sector, at + inward);
  // In a stripe of one column the next step is the other edge, and the two cancel.
  if (width == 1) inner = (inner + own) / 2;
  return make_float2(inward * (own - (inner + outer) / 2), inner - outer);
}
#endif
