// Interpolates the spectra of planes along their lines. A thread makes one value of one line. A warp takes STRIP
// values each of a few neighbouring lines.
KERNEL(THREADS, 2) NAME(BUFFER(grids), BUFFER(lines), BUFFER(rays), BUFFER(shifts), i64 planes, i64 angles, i64 nyquist,
                        i64 side, i64 first_plane, float offset_step, i64 first_block) {
  const i64 strip = ITEM / STRIP / angles;
  const i32 line = (i32)(ITEM / STRIP - strip * angles), strips = ((i32)nyquist * 2 + STRIP - 1) / STRIP;
  const i32 plane = (i32)strip / strips, position = (i32)strip % strips * STRIP + (i32)(ITEM % STRIP);
  if (plane >= planes || position >= 2 * nyquist) return;
  const float2 step = READ_ONLY(AT(float2, rays) + 2 * line);
  const float offset = OFFSET(plane);

  float2 result = make_float2(0, 0);
#pragma unroll 1
  for (i32 k = position < nyquist ? position : position - 2 * (i32)nyquist; k <= nyquist; k += 2 * (i32)nyquist) {
    if (!IS_IN_BAND(k)) continue;
    const i32 first_u = (i32)floor(PLACE_U(k)) - TAPS / 2 + 1, first_v = (i32)floor(PLACE_V(k)) - TAPS / 2 + 1;
    float across[TAPS];
#pragma unroll
    for (i32 i = 0; i < TAPS; ++i) {
      const float t = NEARNESS(k, step.x, RELATIVE_U(first_u + i));
      across[i] = WEIGHT(t);
    }
    float2 sum = make_float2(0, 0);
#pragma unroll
    for (i32 j = 0; j < TAPS; ++j) {
      GLOBAL const float2* row = AT(float2, grids) + (plane * side + first_v + j + (first_v + j < 0 ? side : 0)) * side;
      float2 along = make_float2(0, 0);
#pragma unroll
      for (i32 i = 0; i < TAPS; ++i) {
        const float2 value = READ_ONLY(row + (first_u + i + (first_u + i < 0 ? (i32)side : 0)));
        along = make_float2(fma(across[i], value.x, along.x), fma(across[i], value.y, along.y));
      }
      const float t = NEARNESS(k, step.y, RELATIVE_V(first_v + j));
      const float down = WEIGHT(t);
      sum = make_float2(fma(down, along.x, sum.x), fma(down, along.y, sum.y));
    }
    LOAD_SHIFT(shift, k);
    result = make_float2(result.x + shift.x * sum.x - shift.y * sum.y, result.y + shift.x * sum.y + shift.y * sum.x);
  }
  AT(float2, lines)[(plane * angles + line) * 2 * nyquist + position] = result;
}
