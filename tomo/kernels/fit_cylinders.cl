// For each end of each sinogram, the B of the cylinder whose chords follow p^2 = B (R^2 - s^2) there, at the
// distance s from the axis. The fit takes in as many columns as the cylinder then reaches past the end.
KERNEL(THREADS, 1) NAME(BUFFER(squares), BUFFER(densities), i64 rows, i64 columns, float center,
                        i64 first_block) {
  const i64 item = ITEM;
  if (item >= 2 * rows) return;
  const i32 last = (i32)columns - 1;
  const i32 inwards = item % 2 == 0 ? 1 : -1;
  GLOBAL const float* end = AT(float, squares) + item / 2 * columns + (inwards > 0 ? 0 : last);
  const float edge = fmax(inwards > 0 ? center : last - center, 0.0f);
  const i32 most = min(last + 1, max(4, (i32)edge + 1));

  float density = 0;
  for (i32 count = min(most, max(4, last / 32));; count = min(most, 2 * count)) {
    // A line through p^2 over edge^2 - s^2, whose slope is B.
    float n = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0;
    const i32 step = 1 + count / 128;
#pragma unroll 8
    for (i32 k = 0; k < count; k += step) {
      const float x = k * (2 * edge - k);
      const float y = READ_ONLY(end + inwards * k) - READ_ONLY(end);
      n += 1;
      sum_x += x;
      sum_y += y;
      sum_xx += x * x;
      sum_xy += x * y;
    }
    density = (sum_xy - sum_x * sum_y / n) / (sum_xx - sum_x * sum_x / n);
    // Of a negative sample the squares are negative too.
    const float span = READ_ONLY(end) / density;
    density = span >= 0 ? fabs(density) : 0.0f;
    if (count == most || (density > 0 && span <= count * (2 * edge + count))) break;
  }
  AT(float, densities)[item] = density;
}
