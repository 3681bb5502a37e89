// Multiplies by a sparse matrix along one axis. A layer is all that has one index on it, and lies in `runs` runs of
// `length` values. Layer i of the result is the sum over the entries from starts[i] to starts[i + 1]. An entry has
// a weight for the values at even positions and one for those at odd ones, so it can take a conjugate.
KERNEL(THREADS, 1) NAME(BUFFER(from), BUFFER(to), BUFFER(starts), BUFFER(sources), BUFFER(weights), i64 layers, i64 runs,
                        i64 length, i64 from_layer, i64 from_run, i64 to_layer, i64 to_run, i64 first_block) {
  const i64 stride = (length + POINTS - 1) / POINTS;
  const i64 number = ITEM / stride, first = ITEM - number * stride;
  const i64 layer = number / runs, run = number - layer * runs;
  if (layer >= layers) return;

  float sums[POINTS];
#pragma unroll
  for (i32 i = 0; i < POINTS; ++i) sums[i] = 0;
  const i32 end = READ_ONLY(AT(i32, starts) + layer + 1);
  for (i32 entry = READ_ONLY(AT(i32, starts) + layer); entry < end; ++entry) {
    GLOBAL const float* values = AT(float, from) + READ_ONLY(AT(i32, sources) + entry) * from_layer + run * from_run;
    const float2 weight = READ_ONLY(AT(float2, weights) + entry);
#pragma unroll
    for (i32 i = 0; i < POINTS; ++i) {
      const i64 position = min(first + i * stride, length - 1);
      sums[i] = fma(position % 2 == 0 ? weight.x : weight.y, READ_ONLY(values + position), sums[i]);
    }
  }
#pragma unroll
  for (i32 i = 0; i < POINTS; ++i) {
    if (first + i * stride < length) AT(float, to)[layer * to_layer + run * to_run + first + i * stride] = sums[i];
  }
}
