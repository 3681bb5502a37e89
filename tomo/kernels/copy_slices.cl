// With PADS, copies slices, times their gains, into grids of zeros. Without, it is the adjoint, which crops the grids.
// Pixel (x, y) lies in cell (u, v), and the rotation axis in cell (0, 0). A thread writes one position of all slices.
// Each pixel has PARTS values, and the rows of a real grid have room for their spectra.
KERNEL(THREADS, 1) NAME(BUFFER(images), BUFFER(grids), BUFFER(gains), i64 slices, i64 slice_pitch, i64 side, i64 width,
                        i64 first_block) {
  const i64 pitch = PARTS == 1 ? side + 2 : 2 * side;
  const i64 written = PADS ? pitch : PARTS * width;
  const i64 row = ITEM / written;
  const i64 column = (ITEM - row * written) / PARTS, part = THREAD % PARTS;
  if (row >= (PADS ? side : width)) return;
  const i64 x = PADS ? column + width / 2 - (column < side / 2 ? 0 : side) : column;
  const i64 y = PADS ? row + width / 2 - (row < side / 2 ? 0 : side) : row;
  const i64 u = PADS ? column : x - width / 2 + (x < width / 2 ? side : 0);
  const i64 v = PADS ? row : y - width / 2 + (y < width / 2 ? side : 0);
  const bool inside = !PADS || (u < side && x >= 0 && x < width && y >= 0 && y < width);
  const float gain = inside ? READ_ONLY(AT(float, gains) + x) * READ_ONLY(AT(float, gains) + y) : 0;
#pragma unroll
  for (i32 s = 0; s < MOST_SLICES; ++s) {
    GLOBAL float* pixel = AT(float, images) + s * slice_pitch + (y * width + x) * PARTS + part;
    GLOBAL float* cell = AT(float, grids) + (s * side + v) * pitch + u * PARTS + part;
    if (s < slices && PADS) *cell = inside ? gain * READ_ONLY(pixel) : 0;
    if (s < slices && !PADS) *pixel = gain * READ_ONLY(cell);
  }
}
