#include "verify/selection.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/error_bound.hpp"
#include "core/fail.hpp"
#include "core/number_text.hpp"
#include "core/random.hpp"
#include "core/transform.hpp"

namespace weft::verify {
namespace {

std::optional<Index> whole_number(std::string_view text) {
  return text.starts_with('-') ? std::nullopt : read_number<Index>(text);
}

template <class T>
bool admits(const std::vector<T>& filter, T value) {
  return filter.empty() || std::ranges::count(filter, value) > 0;
}

template <class T>
std::vector<T> or_default(const std::vector<T>& choices, T fallback) {
  return choices.empty() ? std::vector{fallback} : choices;
}

bool passes_filters(const Case& what, const Selection& selection) {
  const Transform& transform = what.transform;
  return admits(selection.kinds, leading_kind(transform)) &&
         admits(selection.precisions, real_of(transform.element)) &&
         admits(selection.placements, what.placement) && admits(selection.norms, transform.norm) &&
         admits(selection.dimensions, Index{std::ssize(transform.shape)}) &&
         selection.longest_axis.holds(std::ranges::max(transform.shape)) &&
         selection.array_bytes.holds(array_bytes(transform)) &&
         (!selection.smooth || *selection.smooth == has_smooth_lengths(transform));
}

// Adds the case once for each grid and transport that it is to run on.
void add_spreads(Case what, const Selection& selection, std::vector<Case>& cases) {
  if (selection.spread) what.spread = selection.spread;
  if (!what.spread) return cases.push_back(std::move(what));
  const Spread asked = *what.spread;
  std::vector<std::optional<Grid>> grids{asked.grid};
  if (!asked.grid && (selection.every_grid || !selection.spread)) {
    grids.clear();
    // Pencils need three axes.
    for (const Index q : divisors(what.transform.shape.size() < 3 ? 1 : asked.ranks))
      grids.emplace_back(Grid{asked.ranks / static_cast<int>(q), static_cast<int>(q)});
  }
  std::vector<std::optional<Transport>> transports(selection.transports.begin(), selection.transports.end());
  if (transports.empty()) transports.push_back(asked.transport);
  for (const std::optional<Grid>& grid : grids) {
    for (const std::optional<Transport>& transport : transports) {
      what.spread = {asked.ranks, grid, transport};
      cases.push_back(what);
    }
  }
}

std::vector<Case> cases_of_shape(const Shape& shape, const Selection& selection) {
  std::vector<Case> cases;
  for (const Element precision : or_default(selection.precisions, f32)) {
    for (const Norm norm : or_default(selection.norms, Norm::backward)) {
      const Transform transform =
          checked({shape, or_default(selection.kinds, Kind::c2c), precision, norm, selection.modes});
      for (const Placement placement : or_default(selection.placements, Placement::out_of_place)) {
        add_spreads({transform, placement, default_data(shape)}, selection, cases);
      }
    }
  }
  return cases;
}

std::vector<Case> cases_of_suite(const Selection& selection) {
  std::vector<Case> cases;
  for_each_case(selection.suite, [&](Case what) {
    if (passes_filters(what, selection)) add_spreads(std::move(what), selection, cases);
  });
  return cases;
}

// Not std::shuffle, whose results differ between standard libraries.
void keep_sample(std::vector<Case>& cases, Index count, std::uint64_t seed) {
  const std::size_t kept = std::min(cases.size(), static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < kept; ++i) {
    std::swap(cases[i], cases[i + random_word(seed, i) % (cases.size() - i)]);
  }
  cases.resize(kept);
}

bool belong_together(const Case& a, const Case& b) {
  return a.transform.shape == b.transform.shape && a.transform.kinds == b.transform.kinds &&
         a.transform.element == b.transform.element && team_size(a) == team_size(b);
}

}  // namespace

Range<Index> parse_range(std::string_view text) {
  const std::size_t dash = text.find('-');
  const std::optional<Index> least = whole_number(text.substr(0, dash));
  const std::optional<Index> most =
      dash == std::string_view::npos ? least : whole_number(text.substr(dash + 1));
  if (!least || !most || *least > *most) {
    fail<UsageError>("Cannot read '{}' as a range. Write the least and the greatest length, as in 2-512.",
                     text);
  }
  return {*least, *most};
}

Shard parse_shard(std::string_view text) {
  const std::size_t slash = std::min(text.size(), text.find('/'));
  const std::optional<Index> index = whole_number(text.substr(0, slash));
  const std::optional<Index> count = whole_number(text.substr(std::min(text.size(), slash + 1)));
  if (!index || !count || *count == 0 || *index > *count) {
    fail<UsageError>("Cannot read '{}' as a shard. Write I/N, with I from 0 to N-1 or from 1 to N.", text);
  }
  return {*index % *count, *count};
}

std::vector<Batch> select_batches(const Selection& selection) {
  std::vector<Case> cases =
      selection.shape ? cases_of_shape(*selection.shape, selection) : cases_of_suite(selection);
  if (selection.sample) keep_sample(cases, *selection.sample, selection.seed);

  std::vector<Batch> batches;
  for (Case& what : cases) {
    what.data = selection.data.value_or(what.data);
    if (selection.tolerance) {
      what.tolerance = checked_tolerance(selection.tolerance, what.transform.element);
      if (!what.spread)
        throw UsageError("--tolerance applies only to cases across ranks. Give --ranks N or --distributed.");
    }
    if (batches.empty() || !belong_together(batches.back().back(), what)) batches.emplace_back();
    batches.back().push_back(std::move(what));
  }
  batches = share_of(std::move(batches), selection.shard);
  if (batches.empty()) throw UsageError("No case is left after the filters and the shard.");
  return batches;
}

std::vector<Batch> share_of(std::vector<Batch> batches, Shard shard) {
  std::vector<Batch> share;
  for (Index i = 0; i < std::ssize(batches); ++i) {
    if ((i + i / shard.count) % shard.count == shard.index) share.push_back(std::move(batches[i]));
  }
  return share;
}

}  // namespace weft::verify
