// A block takes one row. To the stripes with sharp edges, which it gets as steps, it adds the other lasting ones: first
// the strong ones, by their edges, and then the faint ones that most columns have. It leaves the offsets of all.
#define TREND 4
#define TAPS 8

// How far a step lies from the median of its neighbours.
FUNCTION float tomo_excess(GLOBAL const float* steps, i32 column, i32 columns) {
  float near[2 * TREND + 1];
  const i32 first = max(1, min(column - TREND, columns - 2 * TREND - 1));
  for (i32 i = 0; i <= 2 * TREND; ++i) near[i] = first + i < columns ? steps[first + i] : 0.0f;
  return column > 0 ? steps[column] - tomo_median(near, 2 * TREND + 1) : 0.0f;
}

// Keeps the edges among the steps: in each run of one sign, the largest step and those beside it that are at least
// 0.3 of it, if together they pass the limit.
FUNCTION void tomo_keep_edges(GLOBAL float* steps, GLOBAL const float* limits, i32 columns) {
  for (i32 first = 0, end = 1; first < columns; first = end++) {
    i32 peak = first;
    for (; end < columns && steps[end] * steps[first] > 0; ++end) peak = fabs(steps[end]) > fabs(steps[peak]) ? end : peak;
    const float least = 0.3f * fabs(steps[peak]);
    i32 low = peak, high = peak;
    float height = steps[peak];
    while (low > first && fabs(steps[low - 1]) > least) height += steps[--low];
    while (high + 1 < end && fabs(steps[high + 1]) > least) height += steps[++high];
    const bool is_edge = fabs(height) > limits[peak] * sqrt((float)(high - low + 1));
    for (i32 i = first; i < end; ++i) steps[i] = is_edge && i >= low && i <= high ? steps[i] : 0.0f;
  }
}

// Turns edges into the offsets of stripes, in place. Edges count only if they lead back to about the level that they
// left within `widest` columns, which the sample's outline does not. At a row's end, one sharp edge will do.
FUNCTION void tomo_join_edges(GLOBAL float* steps, i32 columns, i32 widest) {
  for (i32 first = 0; first < columns;) {
    i32 end = first, after_first = 0;
    float total = 0, tallest = 0, sizes = 0;
    bool is_closed = false;
    while (steps[first] != 0 && !is_closed && end < columns && (end == first || end < after_first + widest)) {
      const float sign = steps[end];
      float height = steps[end++];
      for (; end < columns && steps[end] * sign > 0; ++end) height += steps[end];
      // An edge that the next one undoes better belongs to a narrow stripe, and does not close this one.
      i32 next = end + 1 < columns && steps[end] == 0 ? end + 1 : end;
      float undone = 0;
      for (; after_first > 0 && next < columns && steps[next] * sign < 0; ++next) undone += steps[next];
      const bool is_narrow = undone != 0 && fabs(height + undone) < fmin(fabs(total + height) / 2, fabs(height) / 3);
      end = is_narrow ? next : end;
      after_first = after_first > 0 ? after_first : end;
      total += is_narrow ? height + undone : height;
      sizes += is_narrow ? fabs(height - undone) : fabs(height);
      tallest = is_narrow ? tallest : fmax(tallest, fabs(height));
      is_closed = fabs(total) < tallest / 2;
    }
    if (is_closed) {
      float offset = 0;
      for (; first < end; ++first) {
        offset += steps[first] - total * fabs(steps[first]) / sizes;
        steps[first] = first + 1 < end ? offset : 0.0f;
      }
      continue;
    }
    const float lone = after_first == first + 1 ? steps[first] : 0.0f;
    const i32 near = min(widest, 2);
    for (i32 i = 0; i < first && first <= near; ++i) steps[i] -= lone;
    const bool is_last = lone != 0 && first > near && columns - first <= near;
    for (end = is_last ? columns : max(after_first, first + 1); first < end; ++first) steps[first] = is_last ? lone : 0.0f;
  }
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
  // stripe_noise.cl leaves it.
  GLOBAL float* noise = AT(float, work) + corner;
  GLOBAL float* limits = noise + pixels;
  GLOBAL float* steps = noise + 2 * pixels;
  GLOBAL float* strong = noise + 3 * pixels;
  GLOBAL float* excess = noise + 4 * pixels;
  // The mean steps of each quarter of the scan.
  GLOBAL float* quarters = noise + 5 * pixels;
  GLOBAL float* deviation = noise + 9 * pixels;

  EACH_COLUMN {
    float sums[4] = {0, 0, 0, 0}, counts[4] = {0, 0, 0, 0};
    for (i32 sector = 0; sector < sectors; ++sector) {
      GLOBAL const float* row = AT(float, means) + corner + sector * pixels;
      if (!isfinite(row[column] - row[max(column - 1, 0)])) continue;
      sums[4 * sector / sectors] += tomo_step(row, column, width) - offsets[sector * pixels + column];
      counts[4 * sector / sectors] += 1;
    }
    steps[column] = (sums[0] + sums[1] + sums[2] + sums[3]) / fmax(1.0f, counts[0] + counts[1] + counts[2] + counts[3]);
    for (i32 i = 0; i < 4; ++i) quarters[i * pixels + column] = counts[i] > 0 ? sums[i] / counts[i] : steps[column];
  }
  BARRIER();
  for (i32 sector = THREAD; sector < sectors; sector += THREADS) {
    GLOBAL float* row = offsets + sector * pixels;
    for (i32 column = 1; column < width; ++column) row[column] += row[column - 1];
  }
  EACH_COLUMN strong[column] = tomo_excess(steps, column, width);
  BARRIER();
  if (THREAD == 0) deviation[0] = tomo_deviation(strong, width);
  BARRIER();
  // The edge of a grain near the axis moves little, but it does leave its column in some quarter.
  EACH_COLUMN {
    bool lasts = true;
    for (i32 i = 0; i < 4; ++i) lasts = lasts && tomo_excess(quarters + i * pixels, column, width) / strong[column] > 0.4f;
    // The rims of a tube on the axis do last, but the row's trend changes across them.
    const i32 after = min(column + TREND, width - 1), before = min(max(column - TREND, 1), after);
    const float bend = fabs((steps[after] - strong[after]) - (steps[before] - strong[before]));
    limits[column] = lasts ? fmax(fmax(4 * deviation[0], 1.5f * noise[column]), 2.5f * bend) : 1e30f;
  }
  BARRIER();
  if (THREAD == 0) {
    tomo_keep_edges(strong, limits, width);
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
  GLOBAL float* fine_early = noise;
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
