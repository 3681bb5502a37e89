// What the two kernels for planes share. Sample k of a line lies at k step + offset (step.y, -step.x), for k from
// -nyquist to nyquist. Both ends share one place in the line's spectrum. These are the same expressions in both
// directions, so their rounding is the same too.
#define OFFSET(plane) ((float)(i32)(first_plane + (plane)) * offset_step)
#define PLACE_U(k) fma((float)(k), step.x, offset * step.y)
#define PLACE_V(k) fma((float)(k), step.y, -offset * step.x)
// A cell, seen from the line's sample 0.
#define RELATIVE_U(u) fma(-offset, step.y, (float)(u))
#define RELATIVE_V(v) fma(offset, step.x, (float)(v))
// The detector's corners hold frequencies that the volume's pixels cannot, which would come back as aliases.
#define IS_IN_BAND(k) (fmax(fabs(PLACE_U(k)), fabs(PLACE_V(k))) <= (i32)side / 2 + 0.01f)
// What a sample is multiplied by, before the weights.
#define LOAD_SHIFT(shift, k) \
  float2 shift = READ_ONLY(AT(float2, shifts) + ((k) < 0 ? -(k) : (k))); \
  shift = make_float2(shift.x, (k) < 0 ? -shift.y : shift.y); \
  if ((k) == (i32)nyquist || -(k) == (i32)nyquist) shift = make_float2(shift.x / 2, shift.y / 2)
