// Widens counts, and scales their signal to the beam of the mean flat. `ratios` has the beam of each series of flats
// over that, and `times` each projection's place among those series.
KERNEL(THREADS, 1) NAME(BUFFER(stored), BUFFER(darks), BUFFER(ratios), BUFFER(times), BUFFER(counts), i64 first,
                        i64 size, i64 pixels, i64 series, i64 has_16_bits, i64 first_block) {
  const i64 item = ITEM;
  if (item >= size) return;
  float value = has_16_bits ? (float)READ_ONLY(AT(unsigned short, stored) + item) : READ_ONLY(AT(float, stored) + item);
  if (series > 1) {
    const float dark = READ_ONLY(AT(float, darks) + item % pixels);
    const float time = READ_ONLY(AT(float, times) + first + item / pixels);
    const i64 earlier = min((i64)time, series - 2);
    GLOBAL const float* beams = AT(float, ratios) + earlier * pixels + item % pixels;
    const float beam = READ_ONLY(beams) + (time - (float)earlier) * (READ_ONLY(beams + pixels) - READ_ONLY(beams));
    // No photon at all, and a saturated pixel, keep the values by which they are known.
    const bool is_marked = value <= 0 || (value >= 65533 && IS_FULL_SCALE(value)) || (value - dark < 0.5f && value == trunc(value));
    if (!is_marked) value = dark + (value - dark) / beam;
  }
  AT(float, counts)[item] = value;
}
