// A step is a column's value less that of the column before. A stripe is a step up and a step down.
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

// Keeps the edges among the steps: in each run of one sign, the largest step and those beside it that are at least
// `part` of it, if together they pass the limit.
FUNCTION void tomo_keep_edges(GLOBAL float* steps, GLOBAL const float* limits, i32 columns, float part) {
  for (i32 first = 0, end = 1; first < columns; first = end++) {
    i32 peak = first;
    for (; end < columns && steps[end] * steps[first] > 0; ++end) peak = fabs(steps[end]) > fabs(steps[peak]) ? end : peak;
    const float least = part * fabs(steps[peak]);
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
#endif
