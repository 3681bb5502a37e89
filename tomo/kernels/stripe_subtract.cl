KERNEL(THREADS, 1) NAME(BUFFER(sinograms), BUFFER(offsets), i64 size, i64 pixels, i64 is_transmission,
                        i64 first_block) {
  const i64 item = ITEM;
  if (item >= size) return;
  const float offset = READ_ONLY(AT(float, offsets) + item % pixels);
  const float value = AT(float, sinograms)[item];
  AT(float, sinograms)[item] = is_transmission ? value * exp(offset) : value - offset;
}
