// What a cylinder's part beyond `limit` from the axis adds to a filtered line: the integral of -p / (2 pi^2 s^2).
INLINE float tomo_far_part(float2 end, float edge, float limit) {
  const float beyond = end.y + edge * edge - limit * limit;
  if (!(end.y > 0 && beyond > 0)) return 0;
  const float slope = sqrt(beyond) / limit;
  return -0.0506605918f * end.x / sqrt(end.y) * (slope - atan(slope));
}

// Copies filtered lines back, times each ray's share. A ray that the opposite projection has measured too has its
// share of half a turn. Over `taper` columns that falls to 0 at the nearer end, and at that end's mirror image it
// rises to the share of a whole turn, which holds from there on.
KERNEL(THREADS, 1) NAME(BUFFER(sinograms), BUFFER(ends), BUFFER(opposites), BUFFER(weights), BUFFER(lines),
                        i64 first_row, i64 count, i64 angles, i64 rows, i64 columns, i64 length, float center,
                        float taper, i64 first_block) {
  const i32 stride = ((i32)columns + POINTS - 1) / POINTS;
  const i64 angle = ITEM / stride;
  if (angle >= angles) return;
  const i32 first = (i32)(ITEM - angle * stride);
  const i32 last = (i32)columns - 1;
  const i32 far_side = 2 * center < last ? 1 : 0;
  const float near_edge = fmax(fmin(center, last - center), 0.0f);
  const float far_edge = fmax(center, last - center);
  const i32 opposite = READ_ONLY(AT(i32, opposites) + 2 * angle);
  const float share = READ_ONLY(AT(float, weights) + 3 * angle);
  const float whole_share = READ_ONLY(AT(float, weights) + 3 * angle + 1);

  float factors[POINTS];
#pragma unroll
  for (i32 i = 0; i < POINTS; ++i) {
    factors[i] = share;
    if (opposite < 0 || taper == 0) continue;
    const float outwards = (far_side == 1 ? 1 : -1) * (first + i * stride - center);
    const float t = fmin(fmax(1 - (near_edge - fabs(outwards)) / taper, 0.0f), 1.0f);
    factors[i] += t * t * (3 - 2 * t) * (outwards > 0 ? whole_share - share : -share);
  }

#define END(angle, side) READ_ONLY(AT(float2, ends) + 2 * ((angle) * rows + first_row + row) + (side))
  for (i32 row = 0; row < (i32)count; ++row) {
    GLOBAL const float* line = AT(float, lines) + (row * angles + angle) * length;
    GLOBAL float* result = AT(float, sinograms) + (angle * rows + first_row + row) * columns;
    float values[POINTS];
#pragma unroll
    for (i32 i = 0; i < POINTS; ++i) values[i] = READ_ONLY(line + min(first + i * stride, last));
    const float limit = 0.5f * length;
    const float far_parts = tomo_far_part(END(angle, far_side), far_edge, limit) +
                            (opposite < 0 ? tomo_far_part(END(angle, 1 - far_side), near_edge, limit)
                                          : tomo_far_part(END(opposite, far_side), far_edge, limit));
    // A projection that is left out has no share, and may hold anything.
#pragma unroll
    for (i32 i = 0; i < POINTS; ++i) {
      if (first + i * stride <= last)
        result[first + i * stride] = factors[i] != 0 ? factors[i] * (values[i] + far_parts) : 0.0f;
    }
  }
}
