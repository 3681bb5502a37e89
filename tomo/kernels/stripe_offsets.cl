// How far a pixel's mean lies from a robust line through its neighbours', as a median over the sectors.

// Of VALUE(first) to VALUE(end - 1), but for those that are NaN. It is NaN if all are.
#define MEDIAN(result, VALUE, first, end)                                       \
  {                                                                             \
    i32 count = 0;                                                              \
    for (i32 i = first; i < end; ++i) count += !isnan(VALUE(i));                \
    float low = VALUE(first);                                                   \
    float high = low;                                                           \
    bool is_found = false;                                                      \
    for (i32 i = first; i < end; ++i) {                                         \
      const float candidate = VALUE(i);                                         \
      i32 below = 0;                                                            \
      i32 above = 0;                                                            \
      for (i32 j = first; j < end; ++j) {                                       \
        below += VALUE(j) < candidate;                                          \
        above += VALUE(j) > candidate;                                          \
      }                                                                         \
      if (isnan(candidate) || 2 * below > count || 2 * above > count) continue; \
      low = is_found ? fmin(low, candidate) : candidate;                        \
      high = is_found ? fmax(high, candidate) : candidate;                      \
      is_found = true;                                                          \
    }                                                                           \
    result = 0.5f * (low + high);                                               \
  }
// Rows are mirrored at their ends, once.
#define MEAN(step) READ_ONLY(row + max(0, last - (i32)abs(last - (i32)abs(column + (step)))))
#define RISE(step) (MEAN((step) + 1) - MEAN(step))
// With fma, a value is rounded alike each time that it is compared.
#define LEVELLED(step) fma(-slope, (float)(step), MEAN(step))
#define OFFSET(sector) found[sector]

KERNEL(THREADS, 1) NAME(BUFFER(means), BUFFER(offsets), i64 sectors, i64 pixels, i64 columns, i64 widest,
                        i64 first_block) {
  const i64 pixel = ITEM;
  if (pixel >= pixels) return;
  const i32 column = (i32)(pixel % columns);
  const i32 last = (i32)columns - 1;
  const i32 reach = (i32)widest;

  float found[MOST_SECTORS];
  for (i32 sector = 0; sector < sectors; ++sector) {
    GLOBAL const float* row = AT(float, means) + sector * pixels + pixel - column;
    float slope;
    MEDIAN(slope, RISE, -2 * reach, 2 * reach)
    float level;
    MEDIAN(level, LEVELLED, -reach, reach + 1)
    found[sector] = MEAN(0) - level;
  }
  float offset;
  MEDIAN(offset, OFFSET, 0, sectors)
  AT(float, offsets)[pixel] = isfinite(offset) ? offset : 0.0f;
}
