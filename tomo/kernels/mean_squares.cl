// Each pixel's p |p|, as a mean over some projections. For a cylinder about the axis it is a parabola.
KERNEL(THREADS, 1) NAME(BUFFER(sinograms), BUFFER(chosen), BUFFER(squares), i64 count, i64 pixels,
                        i64 first_block) {
  const i64 pixel = ITEM;
  if (pixel >= pixels) return;
  float sum = 0;
  for (i32 i = 0; i < (i32)count; ++i) {
    const float value = READ_ONLY(AT(float, sinograms) + READ_ONLY(AT(i64, chosen) + i) * pixels + pixel);
    sum += value * fabs(value);
  }
  AT(float, squares)[pixel] = sum / (float)count;
}
