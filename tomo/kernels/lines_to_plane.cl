// The adjoint of plane_to_lines. A thread gathers the samples that reach one cell. All lines of a plane touch one circle
// about the origin, and they are sorted by direction, so those that pass a cell form two runs, one for each tangent.
// A warp takes STRIP cells each of a few rows.
#define RAYS_BEFORE(sector) ((sector) / (i32)sectors * (i32)angles + READ_ONLY(AT(i32, sector_starts) + (sector) % (i32)sectors))
#define FIRST_RAY(turns) RAYS_BEFORE((i32)(((turns) - 2e-6f) * (i32)sectors))
#define END_RAY(turns) RAYS_BEFORE((i32)(((turns) + 2e-6f) * (i32)sectors) + 1)
#define TURNS_OF_SINE(sine) (asin(fmin(fmax(sine, -1.0f), 1.0f)) * 0.159154943f)
KERNEL(THREADS, 2) NAME(BUFFER(grids), BUFFER(lines), BUFFER(rays), BUFFER(shifts), BUFFER(sector_starts), i64 planes,
                        i64 angles, i64 nyquist, i64 side, i64 sectors, i64 first_plane, float offset_step,
                        i64 first_block) {
  const i64 strip = ITEM / STRIP / side;
  const i32 row = (i32)(ITEM / STRIP - strip * side), strips = ((i32)side + STRIP - 1) / STRIP;
  const i32 plane = (i32)strip / strips, column = (i32)strip % strips * STRIP + (i32)(ITEM % STRIP);
  if (plane >= planes || column >= side) return;
  const float half_width = TAPS / 2, reach = 1.4143f * half_width;
  const float offset = OFFSET(plane), circle = offset * (i32)side / (2 * (i32)nyquist), limit = (i32)nyquist;

  float2 total = make_float2(0, 0);
  // The spectrum is periodic, so samples near its edges also reach the cell's copies beyond them.
#pragma unroll 1
  for (i32 copy = 0; copy < 4; ++copy) {
    const float u = column - copy % 2 * (i32)side, v = row - copy / 2 * (i32)side;
    if (fmax(fabs(u), fabs(v)) > (i32)side / 2 + half_width) continue;
    const float radius = fmax(sqrt(u * u + v * v), 1e-3f);
    if (radius < fabs(circle) - reach) continue;

    // A turn is added, to count from a positive direction.
    const float direction = (u == 0 && v == 0 ? 0 : atan2(v, u)) * 0.159154943f + 1;
    const float low = TURNS_OF_SINE((circle - reach) / radius), high = TURNS_OF_SINE((circle + reach) / radius);
    const i32 first = FIRST_RAY(direction + low), end = min(END_RAY(direction + high), first + (i32)angles);
    const i32 second = max(FIRST_RAY(direction + 0.5f - high), end);
    const i32 count = end - first + max(min(END_RAY(direction + 0.5f - low), first + (i32)angles) - second, 0);

    for (i32 i = 0; i < count; ++i) {
      i32 line = first + i + (first + i < end ? 0 : second - end);
      while (line >= angles) line -= (i32)angles;
      const float2 step = READ_ONLY(AT(float2, rays) + 2 * line), inverse = READ_ONLY(AT(float2, rays) + 2 * line + 1);
      const float right = RELATIVE_U(u), below = RELATIVE_V(v);
      const float u_span = copysign(half_width, inverse.x), v_span = copysign(half_width, inverse.y);
      const float enters = fmax(fmax((right - u_span) * inverse.x, (below - v_span) * inverse.y), -limit);
      const float leaves = fmin(fmin((right + u_span) * inverse.x, (below + v_span) * inverse.y), limit);
      GLOBAL const float2* samples = AT(float2, lines) + (plane * angles + line) * 2 * nyquist;

      // Each line has a sum of its own, which keeps the rounding small where thousands meet.
      float2 sum = make_float2(0, 0);
      for (float place = ceil(enters); place <= leaves; place += 1) {
        const i32 k = (i32)place;
        const float2 value = READ_ONLY(samples + (k < 0 ? k + 2 * (i32)nyquist : k));
        LOAD_SHIFT(shift, k);
        const float across = NEARNESS(place, step.x, right), down = NEARNESS(place, step.y, below);
        const float weight = IS_IN_BAND(place) ? WEIGHT(across) * WEIGHT(down) : 0;
        sum.x = fma(weight, shift.x * value.x + shift.y * value.y, sum.x);
        sum.y = fma(weight, shift.x * value.y - shift.y * value.x, sum.y);
      }
      total = make_float2(total.x + sum.x, total.y + sum.y);
    }
  }
  AT(float2, grids)[(plane * side + row) * side + column] = total;
}
