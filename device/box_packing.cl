// Packs many boxes into the slots of core/wire_format.hpp, or unpacks them, with a thread for each group. In the
// table, the groups run along a row's first axis, and the other axes follow, fastest first.
KERNEL(THREADS, 2) NAME(BUFFER(source), i64 source_room, BUFFER(target), i64 target_room, BUFFER(overflow),
                        BUFFER(table), i64 rows, i64 first_block) {
  GLOBAL const i64* const row = row_of_block(AT(i64, table), rows, ROW, first_block + BLOCK);
  u64 rest = (first_block + BLOCK - READ_ONLY(row)) * THREADS + THREAD;
  if (rest >= (u64)READ_ONLY(row + 1)) return;
  const i64 length = READ_ONLY(row + 5);
  const i64 source_step = READ_ONLY(row + 6);
  const i64 target_step = READ_ONLY(row + 7);

  // Neighbouring threads take neighbours in memory, so the groups count first if their axis is the fastest.
  const u64 groups_first = (UNPACKS ? source_step : target_step) == SLOT ? (length + GROUP - 1) / GROUP : 1;
  i64 group = rest % groups_first;
  rest /= groups_first;
  i64 from = READ_ONLY(row + 3);
  i64 to = READ_ONLY(row + 4);
  for (i32 axis = 1; axis < READ_ONLY(row + 2); ++axis) {
    const u64 extent = READ_ONLY(row + 5 + 3 * axis);
    from += rest % extent * READ_ONLY(row + 6 + 3 * axis);
    to += rest % extent * READ_ONLY(row + 7 + 3 * axis);
    rest /= extent;
  }
  group += rest;
  from += group * (GROUP + UNPACKS) * source_step;
  to += group * (GROUP + 1 - UNPACKS) * target_step;
  const i32 count = length - group * GROUP < GROUP ? length - group * GROUP : GROUP;

  ELEMENT values[GROUP];
#if UNPACKS
  GLOBAL const char* const exponent = BOX_PLACE(source, from, SLOT);
  for (i32 i = 0; i < GROUP; ++i) {
    GLOBAL const char* const slot = BOX_PLACE(source, from + (i < count ? i + 1 : 1) * source_step, SLOT);
    IM(values[i]) = NAMED(load)(slot, exponent, PARTS - 1);
    RE(values[i]) = NAMED(load)(slot, exponent, 0);
  }
  for (i32 i = 0; i < GROUP; ++i) {
    if (i < count) *(GLOBAL ELEMENT*)BOX_PLACE(target, to + i * target_step, sizeof(ELEMENT)) = values[i];
  }
#else
  REAL largest_re = 0;
  REAL largest_im = 0;
  for (i32 i = 0; i < GROUP; ++i) {
    values[i] = *(GLOBAL const ELEMENT*)BOX_PLACE(source, from + (i < count ? i : 0) * source_step, sizeof(ELEMENT));
    largest_re = NAMED(larger)(largest_re, RE(values[i]));
    largest_im = NAMED(larger)(largest_im, IM(values[i]));
  }
  const REAL re_shift = NAMED(shift)(largest_re);
  const REAL im_shift = NAMED(shift)(largest_im);
  NAMED(store_exponent)(BOX_PLACE(target, to, SLOT), re_shift, im_shift);
  for (i32 i = 0; i < GROUP; ++i) {
    if (i < count)
      NAMED(store)(BOX_PLACE(target, to + (i + 1) * target_step, SLOT), RE(values[i]), IM(values[i]), re_shift, im_shift);
  }
#endif
}
