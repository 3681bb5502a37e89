// What stripe_pairs.cl must know of a row: each column's median step and noise, and the deviation of the lasting steps.
// A block takes one row.
KERNEL(THREADS, 1) NAME(BUFFER(means), BUFFER(found), BUFFER(work), i64 sectors, i64 pixels, i64 columns, i64 is_partial,
                        i64 first_block) {
  const i32 width = (i32)columns;
  const i64 corner = (first_block + BLOCK) * columns;
  GLOBAL float* noise = AT(float, work) + corner;
  GLOBAL float* lasting = noise + 2 * pixels;
  GLOBAL float* changes = noise + 3 * pixels;
  GLOBAL float* deviation = noise + 4 * pixels;
  const TomoRow row = {AT(float, means) + corner, AT(float, found) + corner, noise + pixels, noise, pixels,
                       (i32)sectors, width, (i32)is_partial};

  // The partial stripes are found first.
  if (is_partial) EACH_COLUMN EACH_SECTOR row.found[sector * pixels + column] = 0;
  BARRIER();
  EACH_COLUMN {
    float values[MOST_SECTORS], misses[MOST_SECTORS];
    EACH_SECTOR values[sector] = tomo_left(row, sector, column);
    row.usual[column] = tomo_median(values, row.sectors);
    EACH_SECTOR misses[sector] = tomo_edge(row, sector, column, 2, 0).x;
    EACH_SECTOR values[sector] = fabs(misses[sector] - misses[sector > 0 ? sector - 1 : row.sectors - 1]);
    lasting[column] = tomo_median(misses, row.sectors);
    changes[column] = tomo_median(values, row.sectors);
  }
  BARRIER();
  EACH_COLUMN {
    float sum = 0;
    EACH_STEP(3) sum += changes[i];
    noise[column] = sum / 7;
  }
  if (THREAD == 0) deviation[0] = tomo_deviation(lasting, width);
}
