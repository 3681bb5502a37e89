// The kernels of one Runge-Kutta stage of examples/vortex.hpp, as one would write them around cuFFT. The
// components of a field follow each other in one buffer. The state has the velocity, its value at the step's
// start, and the step's sum.
#define MODES ((i64)N * N * (N / 2 + 1))
#define POINTS ((i64)N * N * N)
#define WAVENUMBERS(item) \
  {SIGNED((int)(item / (N / 2 + 1) / N)), SIGNED((int)(item / (N / 2 + 1) % N)), (float)(item % (N / 2 + 1))}
#define SIGNED(position) (float)(2 * position < N ? position : position - N)

#if STEP == 0
// cuFFT's inverse overwrites its input, so the velocity is copied beside its curl.
KERNEL(THREADS, 1) NAME(BUFFER(state), BUFFER(work), i64 first_block) {
  const u32 item = ITEM;
  if (item >= MODES) return;
  const float k[3] = WAVENUMBERS(item);
  float2 u[3];
  for (int a = 0; a < 3; ++a) u[a] = AT(float2, state)[a * MODES + item];
  for (int a = 0; a < 3; ++a) {
    const int b = (a + 1) % 3, c = (a + 2) % 3;
    AT(float2, work)[a * MODES + item] = u[a];
    AT(float2, work)[(3 + a) * MODES + item] = make_float2(k[c] * u[b].y - k[b] * u[c].y, k[b] * u[c].x - k[c] * u[b].x);
  }
}
#elif STEP == 1
// The cross product of the velocity and the vorticity takes the velocity's place.
KERNEL(THREADS, 1) NAME(BUFFER(fields), i64 first_block) {
  const u32 item = ITEM;
  if (item >= POINTS) return;
  float u[6];
  for (int a = 0; a < 6; ++a) u[a] = AT(float, fields)[a * POINTS + item];
  for (int a = 0; a < 3; ++a) {
    const int b = (a + 1) % 3, c = (a + 2) % 3;
    AT(float, fields)[a * POINTS + item] = u[b] * u[3 + c] - u[c] * u[3 + b];
  }
}
#else
// The modes that dealiasing drops stay zero, and so are neither read nor written.
KERNEL(THREADS, 1) NAME(BUFFER(state), BUFFER(work), float nu, float first, float second, float last, i64 first_block) {
  const u32 item = ITEM;
  if (item >= MODES) return;
  const float k[3] = WAVENUMBERS(item);
  if (3 * fmax(fmax(fabs(k[0]), fabs(k[1])), k[2]) >= N) return;
  const float square = k[0] * k[0] + k[1] * k[1] + k[2] * k[2];
  float2 w[3], u[3], v[3], s[3], p = make_float2(0, 0);
  for (int a = 0; a < 3; ++a) {
    w[a] = AT(float2, work)[a * MODES + item];
    u[a] = AT(float2, state)[a * MODES + item];
    v[a] = AT(float2, state)[(3 + a) * MODES + item];
    s[a] = AT(float2, state)[(6 + a) * MODES + item];
    p = make_float2(p.x + k[a] * w[a].x / fmax(square, 1.0f), p.y + k[a] * w[a].y / fmax(square, 1.0f));
  }
  for (int a = 0; a < 3; ++a) {
    const float2 r = make_float2((w[a].x - k[a] * p.x) / POINTS - nu * square * u[a].x,
                                 (w[a].y - k[a] * p.y) / POINTS - nu * square * u[a].y);
    const float2 sum = make_float2(s[a].x + second * r.x, s[a].y + second * r.y);
    const float2 start = make_float2(v[a].x + last * sum.x, v[a].y + last * sum.y);
    AT(float2, state)[a * MODES + item] = make_float2(start.x + first * r.x, start.y + first * r.y);
    AT(float2, state)[(3 + a) * MODES + item] = start;
    AT(float2, state)[(6 + a) * MODES + item] = make_float2((1 - last) * sum.x, (1 - last) * sum.y);
  }
}
#endif
#undef MODES
#undef POINTS
#undef WAVENUMBERS
#undef SIGNED
