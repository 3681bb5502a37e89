// Each pixel's mean attenuation over each sector, at the angles where it is finite. NaN if there are none.
KERNEL(THREADS, 1) NAME(BUFFER(sinograms), BUFFER(order), BUFFER(means), i64 angles, i64 sectors, i64 pixels,
                        i64 is_transmission, i64 first_block) {
  const i64 item = ITEM;
  if (item >= sectors * pixels) return;
  const i64 sector = item / pixels;
  GLOBAL const float* pixel = AT(float, sinograms) + item % pixels;
  float sum = 0;
  float count = 0;
  for (i64 i = sector * angles / sectors; i < (sector + 1) * angles / sectors; ++i) {
    const float stored = READ_ONLY(pixel + READ_ONLY(AT(i64, order) + i) * pixels);
    const float value = is_transmission ? -log(stored) : stored;
    sum += isfinite(value) ? value : 0.0f;
    count += isfinite(value) ? 1.0f : 0.0f;
  }
  AT(float, means)[item] = sum / count;
}
