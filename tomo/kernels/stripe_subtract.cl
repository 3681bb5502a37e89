// The images are the projections from `first` on. A position is a projection's sector, plus how far into it that lies.
KERNEL(THREADS, 1) NAME(BUFFER(images), BUFFER(offsets), BUFFER(positions), i64 first, i64 size, i64 sectors, i64 pixels,
                        i64 is_transmission, i64 first_block) {
  const i64 item = ITEM;
  if (item >= size) return;
  const float position = READ_ONLY(AT(float, positions) + first + item / pixels);
  const i64 sector = (i64)position;
  GLOBAL const float* own = AT(float, offsets) + sector * pixels + item % pixels;
  const float before = READ_ONLY(own - (sector > 0 ? pixels : 0));
  const float after = READ_ONLY(own + (sector + 1 < sectors ? pixels : 0));
  // A mean between those of the neighbours is that of a stripe which starts or ends within the sector.
  const float share = (after - READ_ONLY(own)) / (after - before);
  const float offset = share > 0 && share < 1 ? (position - sector < share ? before : after) : READ_ONLY(own);
  const float value = AT(float, images)[item];
  AT(float, images)[item] = is_transmission ? value * exp(offset) : value - offset;
}
