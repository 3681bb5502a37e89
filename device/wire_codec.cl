// Turns values into the slots of core/wire_format.hpp, and back. wire_codec.cpp defines the names in capitals.
// A mantissa is its value times 2^shift, rounded, and a group's exponent is stored as that shift.
// The two largest mantissas stand for the infinities, and the least for NaN. So these stay what and where they are.
#define TOP (((MANTISSA)1 << (BITS - 2)) - 1 + ((MANTISSA)1 << (BITS - 2)))

INLINE REAL NAMED(larger)(REAL largest, REAL x) { return fabs(x) > largest && fabs(x) <= LARGEST ? fabs(x) : largest; }

INLINE REAL NAMED(shift)(REAL largest) { return largest > 0 ? (REAL)(BITS - 2 - ilogb(largest)) : (REAL)0; }

INLINE MANTISSA NAMED(mantissa)(REAL x, REAL shift) {
  const REAL rounded = fmax(fmin(rint(ldexp(x, (i32)shift)), (REAL)(TOP - 1)), (REAL)(1 - TOP));
  return fabs(x) <= LARGEST ? (MANTISSA)rounded : (x > 0 ? TOP : (x < 0 ? -TOP : -TOP - 1));
}

// A word holds IN_WORD mantissas, and is moved as UNITS units, since three or six bytes are no type.
INLINE void NAMED(store_word)(GLOBAL char* place, u64 word) {
  for (i32 i = 0; i < UNITS; ++i) ((GLOBAL UNIT*)place)[i] = (UNIT)(word >> i * (IN_WORD * BITS / UNITS));
}

INLINE void NAMED(store_parts)(GLOBAL char* slot, MANTISSA re, MANTISSA im) {
  const u64 mask = ((u64)1 << BITS) - 1;
  NAMED(store_word)(slot, IN_WORD == 2 ? ((u64)re & mask) | (u64)im << BITS : (u64)re);
  if (PARTS > IN_WORD) NAMED(store_word)(slot + BITS / 8, (u64)im);
}

INLINE MANTISSA NAMED(load_part)(GLOBAL const char* slot, i32 part) {
  GLOBAL const UNIT* const units = (GLOBAL const UNIT*)slot + part / IN_WORD * UNITS;
  u64 word = 0;
  for (i32 i = 0; i < UNITS; ++i) word |= (u64)units[i] << i * (IN_WORD * BITS / UNITS);
  return (MANTISSA)((i64)(word << (64 - BITS - part % IN_WORD * BITS)) >> (64 - BITS));
}

// Real elements ignore what is given for their imaginary parts.
INLINE void NAMED(store_exponent)(GLOBAL char* slot, REAL re_shift, REAL im_shift) {
  NAMED(store_parts)(slot, (MANTISSA)re_shift, (MANTISSA)im_shift);
}

INLINE_ON_GPU void NAMED(store)(GLOBAL char* slot, REAL re, REAL im, REAL re_shift, REAL im_shift) {
  NAMED(store_parts)(slot, NAMED(mantissa)(re, re_shift), NAMED(mantissa)(im, im_shift));
}

INLINE_ON_GPU REAL NAMED(load)(GLOBAL const char* slot, GLOBAL const char* exponent, i32 part) {
  const MANTISSA mantissa = NAMED(load_part)(slot, part);
  const REAL finite = ldexp((REAL)mantissa, -(i32)NAMED(load_part)(exponent, part));
  return mantissa > -TOP && mantissa < TOP ? finite : (mantissa < -TOP ? (REAL)0 : (REAL)mantissa) * INFINITE;
}
