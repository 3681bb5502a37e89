// A block takes one row. It turns the steps of the partial stripes into offsets, and adds those of the stripes that last
// through the scan: first the strong ones, by their edges, and then the faint ones that most columns have.
#define EACH_COLUMN for (i32 column = THREAD; column < width; column += THREADS)
#define EACH_STEP(reach) for (i32 i = max(column - (reach), 0); i <= min(column + (reach), width - 1); ++i)
#define TREND 4
#define TAPS 8

// How far a step lies from the median of its neighbours.
FUNCTION float tomo_excess(GLOBAL const float* steps, i32 column, i32 columns) {
  float near[2 * TREND + 1];
  const i32 first = max(1, min(column - TREND, columns - 2 * TREND - 1));
  for (i32 i = 0; i <= 2 * TREND; ++i) near[i] = first + i < columns ? steps[first + i] : 0.0f;
  return column > 0 ? steps[column] - tomo_median(near, 2 * TREND + 1) : 0.0f;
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

// A row less its smooth part, from its steps. The smoothing keeps cubics and periods above about 12 columns.
FUNCTION float tomo_fine_part(GLOBAL const float* steps, i32 column, i32 columns) {
  float difference = 0, sum = 0;
  for (i32 i = 1; i <= TAPS; ++i) {
    difference += steps[max(column - i + 1, 1)] - steps[min(column + i, columns - 1)];
    const float square = (float)(i * i) / 4;
    sum += difference * 0.19947f * exp(-square / 2) * (3 - square) / 2;
  }
  return sum;
}

KERNEL(THREADS, 1) NAME(BUFFER(means), BUFFER(all_offsets), BUFFER(work), i64 sectors, i64 pixels, i64 columns,
                        i64 widest, i64 first_block) {
  const i32 width = (i32)columns;
  const i64 corner = (first_block + BLOCK) * columns;
  GLOBAL float* offsets = AT(float, all_offsets) + corner;
  GLOBAL float* scatter = AT(float, work) + corner;
  GLOBAL float* limits = scatter + pixels;
  GLOBAL float* steps = scatter + 2 * pixels;
  GLOBAL float* strong = scatter + 3 * pixels;
  GLOBAL float* excess = scatter + 4 * pixels;
  // The mean steps of each quarter of the scan.
  GLOBAL float* quarters = scatter + 5 * pixels;
  GLOBAL float* deviation = scatter + 9 * pixels;

  EACH_COLUMN {
    float sum = 0;
    EACH_STEP(3) sum += scatter[i];
    limits[column] = 4 * sum / 7;
  }
  BARRIER();
  for (i32 sector = THREAD; sector < sectors; sector += THREADS) {
    tomo_keep_edges(offsets + sector * pixels, limits, width, 1.0f);
    tomo_join_edges(offsets + sector * pixels, width, (i32)widest);
  }
  BARRIER();

  EACH_COLUMN {
    float sums[4] = {0, 0, 0, 0}, counts[4] = {0, 0, 0, 0};
    for (i32 sector = 0; sector < sectors; ++sector) {
      GLOBAL const float* row = AT(float, means) + corner + sector * pixels;
      if (!isfinite(row[column] - row[max(column - 1, 0)])) continue;
      sums[4 * sector / sectors] += tomo_step(row, column, width) - tomo_step(offsets + sector * pixels, column, width);
      counts[4 * sector / sectors] += 1;
    }
    steps[column] = (sums[0] + sums[1] + sums[2] + sums[3]) / fmax(1.0f, counts[0] + counts[1] + counts[2] + counts[3]);
    for (i32 i = 0; i < 4; ++i) quarters[i * pixels + column] = counts[i] > 0 ? sums[i] / counts[i] : steps[column];
  }
  BARRIER();
  EACH_COLUMN strong[column] = tomo_excess(steps, column, width);
  BARRIER();
  if (THREAD == 0) deviation[0] = tomo_deviation(strong, width);
  BARRIER();
  // The edge of a grain near the axis moves little, but it does leave its column in some quarter. Such an edge may also
  // hide most of a stripe's for one quarter.
  EACH_COLUMN {
    float parts[4];
    for (i32 i = 0; i < 4; ++i) parts[i] = tomo_excess(quarters + i * pixels, column, width) / strong[column];
    const bool is_clear_in_three = tomo_median(parts, 4) > 0.55f;
    bool lasts = parts[0] > (is_clear_in_three ? 0.0f : 0.4f);
    // It moves both steps of a narrow stripe alike, so their difference still lasts.
    EACH_STEP(2) {
      const float ratio = -strong[i] / strong[column];
      bool is_pair = ratio > 0.33f && ratio < 3;
      for (i32 quarter = 0; quarter < 4 && is_pair; ++quarter) {
        GLOBAL const float* own = quarters + quarter * pixels;
        is_pair = (own[column] - own[i]) / (strong[column] - strong[i]) > 0.4f;
      }
      lasts = lasts || is_pair;
    }
    limits[column] = lasts ? fmax(4 * deviation[0], 1.5f * scatter[column]) : 1e30f;
  }
  BARRIER();
  if (THREAD == 0) {
    tomo_keep_edges(strong, limits, width, 0.3f);
    tomo_join_edges(strong, width, (i32)widest);
  }
  BARRIER();
  EACH_COLUMN steps[column] -= tomo_step(strong, column, width);
  BARRIER();
  // The edges that are left are the sample's, and a linear filter would ring at them.
  GLOBAL float* early = quarters;
  GLOBAL float* late = quarters + 2 * pixels;
  EACH_COLUMN {
    excess[column] = tomo_excess(steps, column, width);
    const float edges = tomo_step(strong, column, width) + excess[column] -
                        fmin(fmax(excess[column], -3 * deviation[0]), 3 * deviation[0]);
    early[column] = (early[column] + early[pixels + column]) / 2 - edges;
    late[column] = (late[column] + late[pixels + column]) / 2 - edges;
  }
  BARRIER();
  GLOBAL float* fine_early = scatter;
  GLOBAL float* fine_late = limits;
  EACH_COLUMN {
    float most = 3 * deviation[0];
    EACH_STEP(5) most = fabs(excess[i]) > 4 * deviation[0] ? deviation[0] : most;
    fine_early[column] = width > 1 ? fmin(fmax(tomo_fine_part(early, column, width), -most), most) : 0.0f;
    fine_late[column] = width > 1 ? fmin(fmax(tomo_fine_part(late, column, width), -most), most) : 0.0f;
  }
  BARRIER();
  // Stripes are the same in both halves, and the sample is not. So only the part that they share is taken out.
  EACH_COLUMN {
    float common = 0, all = 0;
    EACH_STEP(24) {
      common += fine_early[i] * fine_late[i];
      all += (fine_early[i] + fine_late[i]) * (fine_early[i] + fine_late[i]) / 4;
    }
    const float faint = common > 0 ? common / all * (fine_early[column] + fine_late[column]) / 2 : 0.0f;
    for (i32 sector = 0; sector < sectors; ++sector) offsets[sector * pixels + column] += strong[column] + faint;
  }
}
