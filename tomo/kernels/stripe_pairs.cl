// Finds the stripes with two sharp edges, either those of one run of sectors or those of the whole scan, and adds their
// steps to those found so far.
//
// The sample's step at an edge is predicted from the steps on both sides, and the less they agree, the less the sector
// counts. A pair of edges scores the log of how much likelier the misses are with a stripe than without. The misses
// follow Student's t with two degrees of freedom, since the sample has sharp edges too.
#define EACH_EDGE for (i32 edge = 0; edge < 2; ++edge)
#define IS_IN_RUN(sector) ((sector) - first + ((sector) < first ? row.sectors : 0) < length)
// In simulated grainy samples with no stripes, about one row in a hundred has a pair that scores this much.
#define LEAST_SCORE (row.is_partial ? 27.0f : 40.0f)
#define SHORTEST_RUN 3
// Both edges of a grain pause where it turns, for fewer sectors than this. A shorter stripe must score more.
#define LONGEST_PAUSE 12

// The cyclic run of sectors in which both edges differ most, and alike, from the other sectors. It gives the first
// sector plus MOST_SECTORS times the length.
FUNCTION i32 tomo_best_run(const float* heights, const float* weights, i32 sectors) {
  float all_weights[2] = {0, 0}, all_sums[2] = {0, 0}, best = -1e30f;
  for (i32 i = 0; i < 2 * sectors; ++i) {
    all_weights[i % 2] += weights[i];
    all_sums[i % 2] += weights[i] * heights[i];
  }
  const float shares[2] = {1 / all_weights[0], 1 / all_weights[1]};
  i32 run = 0;
  for (i32 first = 0; first < sectors; ++first) {
    float inside[2] = {0, 0}, sums[2] = {0, 0}, rises[2], trusts[2];
    // Of two halves only the first is tried, or rounding would choose between them.
    for (i32 length = 1; 2 * length + (2 * first >= sectors ? 1 : 0) <= sectors; ++length) {
      EACH_EDGE {
        const i32 i = 2 * (first + length - 1 - (first + length > sectors ? sectors : 0)) + edge;
        inside[edge] += weights[i];
        sums[edge] += weights[i] * heights[i];
        trusts[edge] = inside[edge] * (1 - inside[edge] * shares[edge]);
        rises[edge] = sums[edge] - inside[edge] * shares[edge] * all_sums[edge];
      }
      const float both = trusts[0] + trusts[1], apart = rises[0] / trusts[0] - rises[1] / trusts[1];
      const float rise = rises[0] + rises[1];
      const float gain = (rise * rise - 4 * apart * trusts[0] * apart * trusts[1]) / both;
      if (length < SHORTEST_RUN || !(gain > best)) continue;
      best = gain;
      run = first + MOST_SECTORS * length;
    }
  }
  return run;
}

// By how much the sample's slope changes across the two edges, on average over a run or over the other sectors.
FUNCTION float tomo_bend(TomoRow row, i32 column, i32 width, i32 first, i32 length) {
  float sums[4] = {0, 0, 0, 0};
  EACH_SECTOR EACH_EDGE sums[edge + (IS_IN_RUN(sector) ? 2 : 0)] += tomo_edge(row, sector, column, width, edge).y;
  return fmax((fabs(sums[0]) + fabs(sums[1])) / max(row.sectors - length, 1), (fabs(sums[2]) + fabs(sums[3])) / length);
}

// Fits a stripe to the columns from `column` on, and gives by how much its score passes the least one. A lasting stripe
// must be taller than `least_height`. With `is_kept`, its steps are added to the row's.
FUNCTION float tomo_fit_stripe(TomoRow row, i32 column, i32 width, float least_height, bool is_kept) {
  // The median steps rule out most lasting stripes, at no cost.
  const float typical = (tomo_edge(row, -1, column, width, 0).x + tomo_edge(row, -1, column, width, 1).x) / 2;
  if (!row.is_partial && fabs(typical) < least_height / 2) return 0;
  float heights[2 * MOST_SECTORS], weights[2 * MOST_SECTORS];
  EACH_EDGE {
    // A partial stripe is measured from the median, so that the lasting stripes around it do not hide it.
    const float2 median = row.is_partial ? tomo_edge(row, -1, column, width, edge) : make_float2(0, 0);
    const float noise = row.noise[column + edge * width] / 2 + 1e-6f;
    EACH_SECTOR {
      const float2 seen = tomo_edge(row, sector, column, width, edge);
      const float change = seen.y - median.y;
      heights[2 * sector + edge] = seen.x - median.x;
      weights[2 * sector + edge] = 1 / (noise * noise + 0.09f * (seen.y * seen.y + change * change));
    }
  }
  const i32 run = row.is_partial ? tomo_best_run(heights, weights, row.sectors) : MOST_SECTORS * row.sectors;
  const i32 first = run % MOST_SECTORS, length = run / MOST_SECTORS;
  if (length == 0) return 0;

  // Least squares, and then twice again with less weight on the large misses. Levels are those outside the run.
  float height = 0, levels[2] = {0, 0};
#define MISS(sector, edge) (heights[2 * (sector) + (edge)] - levels[edge] - (IS_IN_RUN(sector) ? height : 0.0f))
  for (i32 round = 0; round < 3; ++round) {
    float sums[4] = {0, 0, 0, 0}, totals[4] = {0, 0, 0, 0};
    EACH_SECTOR EACH_EDGE {
      const float miss = round > 0 ? MISS(sector, edge) : 0.0f;
      const float weight = 1 / (1 / weights[2 * sector + edge] + miss * miss / 2);
      sums[edge + (IS_IN_RUN(sector) ? 2 : 0)] += weight * heights[2 * sector + edge];
      totals[edge + (IS_IN_RUN(sector) ? 2 : 0)] += weight;
    }
    EACH_EDGE levels[edge] = row.is_partial ? sums[edge] / totals[edge] : 0.0f;
    height = (sums[2] - totals[2] * levels[0] + sums[3] - totals[3] * levels[1]) / (totals[2] + totals[3]);
  }
  // Soft edges start to rise further out. They are left whole for stripe_offsets.cl.
  const float foot = tomo_left(row, -1, column - 1) - tomo_left(row, -1, column - 2) -
                     tomo_left(row, -1, column + width + 1) + tomo_left(row, -1, column + width + 2);
  if (!row.is_partial && !(fabs(height) > least_height && foot / height < 0.6f)) return 0;

  // With no partial stripe, an edge has one level throughout: either of the two, or their mean.
  float scores[2];
  EACH_EDGE {
    float with = 0, without[3] = {0, 0, 0};
    EACH_SECTOR {
      const float weight = 0.5f / (1 / weights[2 * sector + edge] + 0.01f * height * height);
      with += log(1 + weight * MISS(sector, edge) * MISS(sector, edge));
      for (i32 i = 0; i < 3; ++i) {
        const float miss = heights[2 * sector + edge] - levels[edge] - row.is_partial * i * height / 2;
        without[i] += log(1 + weight * miss * miss);
      }
    }
    scores[edge] = 1.5f * (fmin(without[0], fmin(without[1], without[2])) - with);
  }
  // The stripe is in the sectors whose level is further from none.
  const float outside = (levels[0] + levels[1]) / 2 + typical;
  const bool is_outside = row.is_partial && fabs(outside + height) < fabs(outside);
  // One strong edge does not make up for a missing one. Edges that share a column are not independent.
  const float score = fmin(scores[0] + scores[1], 3 * fmin(scores[0], scores[1])) * (width == 1 ? 0.85f : 1.0f);
  const i32 shortness = row.is_partial && !is_outside ? max(0, LONGEST_PAUSE - length) : 0;
  const float margin = score - LEAST_SCORE - shortness * min(width + 2, 5);
  // The rim of a rod on the axis stays in its columns, and so misses alike in many sectors. Unlike a stripe, it bends the row.
  if (!(margin > 0) || fabs(height) < tomo_bend(row, column, width, first, length)) return 0;

  // Each sector follows its own edges as far as they agree, and most where the stripe starts or ends.
  if (is_kept) EACH_SECTOR {
    const float left = weights[2 * sector], right = weights[2 * sector + 1], apart = MISS(sector, 0) - MISS(sector, 1);
    const bool is_end = IS_IN_RUN((sector + row.sectors - 1) % row.sectors) != IS_IN_RUN((sector + 1) % row.sectors);
    const float freedom = row.is_partial * (is_end ? 0.25f : 0.02f) * height * height;
    const float own = freedom / (freedom + 4 / (left + right) + apart * apart) *
                      (left * MISS(sector, 0) + right * MISS(sector, 1)) / (left + right);
    const float offset = (IS_IN_RUN(sector) ? height : 0.0f) - (is_outside ? height : 0.0f) + own;
    row.found[sector * row.pixels + column] += offset;
    row.found[sector * row.pixels + column + width] -= offset;
  }
  return margin;
}

// A thread takes the stripes that start in one column. The first launch scores them, and the second keeps the best.
KERNEL(THREADS, 1) NAME(BUFFER(means), BUFFER(found), BUFFER(work), i64 sectors, i64 pixels, i64 columns, i64 widest,
                        i64 is_partial, i64 is_scored, i64 first_block) {
  const i64 pixel = ITEM;
  if (pixel >= pixels) return;
  const i32 width = (i32)columns, column = (i32)(pixel % columns);
  const i64 corner = pixel - column;
  GLOBAL float* noise = AT(float, work) + corner;
  GLOBAL float* scores = noise + 2 * pixels;
  GLOBAL float* widths = noise + 3 * pixels;
  const TomoRow row = {AT(float, means) + corner, AT(float, found) + corner, noise + pixels, noise, pixels,
                       (i32)sectors, width, (i32)is_partial};
  // Where most columns have a faint stripe, those are not fitted one by one.
  const float least_height = 3 * noise[4 * pixels];

  if (!is_scored) {
    scores[column] = 0;
    for (i32 size = 1; size <= widest && column > 0 && column + size < width; ++size) {
      const float score = tomo_fit_stripe(row, column, size, least_height, false);
      if (!(score > scores[column])) continue;
      scores[column] = score;
      widths[column] = size;
    }
    return;
  }
  if (scores[column] == 0) return;
  // Of the stripes with edges in the same or adjacent columns, one is kept. So none reads a step that another writes.
  const i32 end = column + (i32)widths[column];
  EACH_STEP((i32)widest + 1) {
    if (scores[i] < scores[column] || (scores[i] == scores[column] && i >= column)) continue;
    const i32 other = i + (i32)widths[i];
    if (min(min(abs(i - column), abs(i - end)), min(abs(other - column), abs(other - end))) <= 1) return;
  }
  tomo_fit_stripe(row, column, end - column, least_height, true);
}
