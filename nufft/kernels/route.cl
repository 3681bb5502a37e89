// A counting sort as in sort.cl, by the rank that holds each point's cell. It leaves each point's place in `slots`.
KERNEL(THREADS, 1) NAME(BUFFER(frame), BUFFER(scales), BUFFER(zs), BUFFER(ys), BUFFER(xs), i64 stride, i64 count,
                        BUFFER(counts), i64 ranks, i64 places, BUFFER(cuts), BUFFER(owners), BUFFER(slots),
                        i64 first_block) {
  const i64 point = ITEM;
  if (point >= count) return;
  i32 pencil = 0;
  bool is_usable = true;
#pragma unroll
  for (i32 axis = 0; axis < 3; ++axis) {
    if (!HAS(axis)) continue;
    const REAL given = COORDINATE(axis, point);
    is_usable = is_usable && IS_USABLE(given);
    const REAL coordinate = is_usable ? given : 0;
    i32 cell;
    REAL fraction;
    LOCATE(axis, coordinate, cell, fraction);
    i32 part = 0;
    for (i32 end = PARTS(axis); end - part > 1;) {
      const i32 middle = (part + end) / 2;
      if (READ_ONLY(AT(i32, cuts) + FIRST_CUT(axis) + middle) <= cell) part = middle;
      else end = middle;
    }
    pencil = pencil * PARTS(axis) + part;
  }
  const i32 place = ATOMIC_ADD(AT(i32, counts) + (is_usable ? READ_ONLY(AT(i32, owners) + pencil) : ranks), 1);
  if (places) AT(i32, slots)[point] = place;
}
