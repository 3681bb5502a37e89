// Both halves of a counting sort. The first counts the points of each key, and after all keys those that are unusable.
// In the second, `counts` has the place of each key's next point.
KERNEL(THREADS, 1) NAME(BUFFER(frame), BUFFER(scales), BUFFER(zs), BUFFER(ys), BUFFER(xs), i64 stride, i64 count,
                        BUFFER(counts), i64 keys, i64 places, BUFFER(corners), BUFFER(fractions), BUFFER(origins),
                        i64 first_block) {
  const i64 point = ITEM;
  if (point >= count) return;
  i32 corner[3] = {0, 0, 0};
  REAL fraction[3];
  bool is_usable = true;
#pragma unroll
  for (i32 axis = 0; axis < 3; ++axis) {
    if (!HAS(axis)) continue;
    const REAL given = COORDINATE(axis, point);
    is_usable = is_usable && IS_USABLE(given);
    const REAL coordinate = is_usable ? given : 0;
    LOCATE(axis, coordinate, corner[axis], fraction[axis]);
    corner[axis] += SHIFT(axis);
  }
  const i32 place = ATOMIC_ADD(AT(i32, counts) + (is_usable ? KEY(corner[0], corner[1], corner[2]) : keys), 1);
  if (!places) return;
  AT(i32, origins)[place] = (i32)point;
#pragma unroll
  for (i32 axis = 0; axis < 3; ++axis) {
    if (!HAS(axis)) continue;
    SORTED(i32, corners, axis)[place] = corner[axis];
    SORTED(REAL, fractions, axis)[place] = fraction[axis];
  }
}
