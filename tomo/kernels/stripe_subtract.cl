// The images are the projections from `first` on.
KERNEL(THREADS, 1) NAME(BUFFER(images), BUFFER(offsets), BUFFER(sectors), i64 first, i64 size, i64 pixels,
                        i64 is_transmission, i64 first_block) {
  const i64 item = ITEM;
  if (item >= size) return;
  const i64 sector = READ_ONLY(AT(i32, sectors) + first + item / pixels);
  const float offset = READ_ONLY(AT(float, offsets) + sector * pixels + item % pixels);
  const float value = AT(float, images)[item];
  AT(float, images)[item] = is_transmission ? value * exp(offset) : value - offset;
}
