// Between the caller's order of the points and that of their owners. A coordinate travels as a value's real part.
KERNEL(THREADS, 1) NAME(BUFFER(given), BUFFER(routed), BUFFER(slots), i64 count, i64 are_coordinates, i64 goes_back,
                        i64 first_block) {
  const i64 point = ITEM;
  if (point >= count) return;
  GLOBAL PAIR* const slot = AT(PAIR, routed) + READ_ONLY(AT(i32, slots) + point);
  if (goes_back) AT(PAIR, given)[point] = *slot;
  else *slot = are_coordinates ? MAKE_PAIR(AT(REAL, given)[point], 0) : AT(PAIR, given)[point];
}
