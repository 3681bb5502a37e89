// The table of a kernel that moves many boxes in one launch. box_copy.cpp builds it. A row of it holds: the first
// block, the work items, the axes, where the box starts in the source and in the target, and then for each axis the
// extent and the two strides. Places and strides are in bytes.
#ifndef BOX_TABLE
#define BOX_TABLE
INLINE GLOBAL const i64* row_of_block(GLOBAL const i64* table, i64 rows, i64 width, i64 block) {
  i64 low = 0;
  for (i64 high = rows; high - low > 1;) {
    const i64 middle = (low + high) / 2;
    if (READ_ONLY(table + middle * width) <= block) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return table + low * width;
}

// An element that does not end within its buffer's room lies in the overflow buffer.
#define BOX_PLACE(buffer, offset, bytes) \
  ((offset) + (i64)(bytes) > buffer##_room ? AT(char, overflow) + ((offset) - buffer##_room) : AT(char, buffer) + (offset))
#endif
