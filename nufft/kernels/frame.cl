// What all kernels of the non-uniform transform share. They see three axes z, y and x. Two dimensions have no y, and one
// has only x. `frame` has five numbers for each of the three, and `scales` the cells per radian as a sum of two reals.
#define HAS(axis) (axis == 2 || (axis == 0 ? AXES > 1 : AXES > 2))
#define TAPS_ALONG(axis) (HAS(axis) ? TAPS : 1)
#define LENGTH(axis) READ_ONLY(AT(i32, frame) + 5 * (axis))
// From a point's cell in the whole grid to its first tap in this rank's padded array.
#define SHIFT(axis) READ_ONLY(AT(i32, frame) + 5 * (axis) + 1)
#define PADDED(axis) READ_ONLY(AT(i32, frame) + 5 * (axis) + 2)
// The pencils along the axis, and where `cuts` lists their starts.
#define PARTS(axis) READ_ONLY(AT(i32, frame) + 5 * (axis) + 3)
#define FIRST_CUT(axis) READ_ONLY(AT(i32, frame) + 5 * (axis) + 4)
// Sorted points have an array of each sort for each axis that there is.
#define SORTED(type, name, axis) (AT(type, name) + ((axis) == 2 ? AXES - 1 : (axis)) * count)

// Points are sorted by their first taps: by bins in y and x, and within each bin by z. All taps of a bin lie in one tile.
#define BIN_Y (TILE_Y - TAPS_ALONG(1) + 1)
#define BIN_X (TILE_X - TAPS + 1)
#define KEY(z, y, x) (((y) / BIN_Y * ((PADDED(2) + BIN_X - 1) / BIN_X) + (x) / BIN_X) * PADDED(0) + (z))

// The product is never rounded by itself, so the fraction is exact far from the origin too.
#define LOCATE(axis, coordinate, cell, fraction) { \
  const REAL high = READ_ONLY(AT(REAL, scales) + 2 * (axis)); \
  const REAL whole = floor(coordinate * high); \
  const REAL rest = fma(coordinate, high, -whole) + fma(coordinate, READ_ONLY(AT(REAL, scales) + 2 * (axis) + 1), (REAL)(TAPS % 2) / 2); \
  const i32 wrapped = (i32)(((i64)whole + (i64)floor(rest)) % LENGTH(axis)); \
  cell = wrapped < 0 ? wrapped + LENGTH(axis) : wrapped; \
  fraction = rest - floor(rest); \
}
#define COORDINATE(axis, point) (axis == 0 ? AT(REAL, zs) : axis == 1 ? AT(REAL, ys) : AT(REAL, xs))[(point) * stride]
#define IS_USABLE(coordinate) (fabs(coordinate) <= 1e9f)
