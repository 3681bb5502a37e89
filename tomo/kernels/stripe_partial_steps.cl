// The sharp step that a pixel has in one run of sectors and not in the others, and how much its steps scatter besides.
// An edge of the sample pauses where it turns, but for less than so many sectors.
#define SHORTEST_RUN 7
#define CHANGE(sector, i) (tomo_step(row + (sector) * pixels, column + (i) - 1, (i32)columns) - usual[i])
#define IS_IN_RUN(sector) (((sector) >= first && (sector) < end) == (2 * (end - first) <= count))

KERNEL(THREADS, 1) NAME(BUFFER(means), BUFFER(steps), BUFFER(scatter), i64 sectors, i64 pixels, i64 columns,
                        i64 first_block) {
  const i64 pixel = ITEM;
  if (pixel >= pixels) return;
  const i32 column = (i32)(pixel % columns);
  const i32 count = (i32)sectors;
  GLOBAL const float* row = AT(float, means) + pixel - column;

  // Less the mean over the sectors, no lasting stripe disturbs the comparison with the neighbours.
  float usual[3] = {0, 0, 0};
  for (i32 i = 0; i < 3; ++i) {
    float sum = 0;
    for (i32 sector = 0; sector < count; ++sector) sum += CHANGE(sector, i);
    usual[i] = sum / count;
  }
  float sharp[MOST_SECTORS], sorted[MOST_SECTORS];
  float mean = 0;
  for (i32 sector = 0; sector < count; ++sector) {
    for (i32 i = 0; i < 3; ++i) sorted[i] = CHANGE(sector, i);
    const float own = sorted[1];
    sharp[sector] = own - tomo_median(sorted, 3);
    mean += sharp[sector] / count;
  }

  // The sectors that differ most from the others. The stripe is taken to be in the smaller of the two sets.
  i32 first = 0, end = 0;
  float best = 0;
  for (i32 a = 0; a < count; ++a) {
    float sum = 0;
    for (i32 length = 1; a + length <= count && length <= count - SHORTEST_RUN; ++length) {
      sum += sharp[a + length - 1] - mean;
      const float gain = sum * sum / (length * (count - length));
      if (length < SHORTEST_RUN || gain <= best) continue;
      best = gain;
      first = a;
      end = a + length;
    }
  }
  float levels[2], misses[2] = {0, 0};
  i32 size = 0;
  for (i32 set = 0; set < 2; ++set) {
    size = 0;
    for (i32 sector = 0; sector < count; ++sector) {
      if (IS_IN_RUN(sector) == (set == 1)) sorted[size++] = sharp[sector];
    }
    levels[set] = size > 0 ? tomo_median(sorted, size) : levels[0];
    for (i32 i = 0; i < size; ++i) misses[set] += fabs(sorted[i] - levels[set]);
  }
  const float step = levels[1] - levels[0];
  const bool is_steady = fabs(step) * size > 2.6f * misses[1];
  for (i32 sector = 0; sector < count; ++sector)
    AT(float, steps)[sector * pixels + pixel] = is_steady && IS_IN_RUN(sector) ? step : 0.0f;
  AT(float, scatter)[pixel] = (misses[0] + misses[1]) / count;
}
