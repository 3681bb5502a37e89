// For each end of each line, the value p there and the D with which it goes on as p sqrt(1 - (s^2 - edge^2) / D).
KERNEL(THREADS, 1) NAME(BUFFER(sinograms), BUFFER(densities), BUFFER(ends), i64 lines, i64 rows, i64 columns,
                        float center, i64 is_extended, i64 first_block) {
  const i64 line = ITEM;
  if (line >= lines) return;
  GLOBAL const float* values = AT(float, sinograms) + line * columns;
  const i32 last = (i32)columns - 1;
  float level = 0;
#pragma unroll 8
  for (i32 i = 0; i < 32; ++i) level += fabs(READ_ONLY(values + (2 * i + 1) * (last + 1) / 64)) / 32;

  for (i32 side = 0; side < 2; ++side) {
    const float value = READ_ONLY(values + side * last);
    const float edge = fmax(side == 0 ? center : last - center, 0.0f);
    // A cylinder that reaches far is nearly as thick at the edge as on average. So noise or a drift of the
    // flat, beside a sample that fits, goes on for less than a column.
    const float ratio = fmin(fabs(value) / level, 1.0f);
    const float reach = (2 * ratio * ratio + 4 * pow(ratio, 8.0f)) * (last + 1);
    const float span = value * value / READ_ONLY(AT(float, densities) + 2 * (line % rows) + side);
    const float bounded = fmin(span, reach * (2 * edge + reach));
    AT(float2, ends)[2 * line + side] = make_float2(value, is_extended && value != 0 ? bounded : 0.0f);
  }
}
