// With PADS, copies sinograms into lines of `pitch` values that end in zeros. Without, it is the adjoint, which crops
// the lines. Line i of a slice has the angle order[i]. A thread writes one position of all the slices.
KERNEL(THREADS, 1) NAME(BUFFER(sinograms), BUFFER(lines), BUFFER(order), i64 slices, i64 angles, i64 pitch,
                        i64 angle_pitch, i64 slice_pitch, i64 columns, i64 first_block) {
  const i64 written = PADS ? pitch : columns;
  const i64 line = ITEM / written;
  const i64 column = ITEM - line * written;
  if (line >= angles) return;
  GLOBAL float* values = AT(float, sinograms) + READ_ONLY(AT(i32, order) + line) * angle_pitch + column;
#pragma unroll
  for (i32 s = 0; s < MOST_SLICES; ++s) {
    GLOBAL float* padded = AT(float, lines) + (s * angles + line) * pitch + column;
    if (s < slices && PADS) *padded = column < columns ? READ_ONLY(values + s * slice_pitch) : 0;
    if (s < slices && !PADS) values[s * slice_pitch] = READ_ONLY(padded);
  }
}
