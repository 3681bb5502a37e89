#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "verify/case.hpp"
#include "verify/suites.hpp"

// From the command line's choices to the cases of a run. The same choices give the same list everywhere.
namespace weft::verify {

/// Both ends count.
template <class T>
struct Range {
  T least = 0;
  T most = std::numeric_limits<T>::max();

  [[nodiscard]] bool holds(T value) const { return least <= value && value <= most; }
};

struct Shard {
  Index index = 0;
  Index count = 1;
};

/// With a suite, the lists are filters, and an empty one lets all through. With a shape, `kinds` go with the
/// axes, each mix of the other lists is a case, and an empty list stands for the default.
struct Selection {
  Suite suite = Suite::quick;
  std::optional<Shape> shape{};
  /// Only with a shape.
  Shape modes{};
  std::vector<Kind> kinds{};
  std::vector<Element> precisions{};
  std::vector<Placement> placements{};
  std::vector<Norm> norms{};

  std::vector<Index> dimensions{};
  Range<Index> longest_axis{};
  Range<Bytes> array_bytes{};
  std::optional<bool> smooth{};

  std::optional<Index> sample{};
  std::uint64_t seed = 1;
  Shard shard{};

  /// These replace each case's own.
  std::optional<Data> data{};
  std::optional<double> tolerance{};
  /// Spreads every case like this.
  std::optional<Spread> spread{};
  /// Whether a grid that the spread leaves open means all grids.
  bool every_grid = false;
  /// If there are any, each is tried in place of the spread's.
  std::vector<Transport> transports{};

  /// Whether `transports` is still to be filled with all that work on the machine.
  [[nodiscard]] bool wants_every_transport() const { return spread && every_grid && !spread->transport; }
};

/// "100-200", or one number.
Range<Index> parse_range(std::string_view text);

/// "I/N". Shard N is shard 0, so that a job array may count from 0 or from 1.
Shard parse_shard(std::string_view text);

/// Cases that can share a reference, and so go to one worker.
using Batch = std::vector<Case>;

/// Throws UsageError if no case is left. A sample comes in random order, so that a run which stops early has
/// still taken a uniform one.
std::vector<Batch> select_batches(const Selection& selection);

/// Deals batches out in turn, each round starting one further on, so that no shard gets all of one kind.
std::vector<Batch> share_of(std::vector<Batch> batches, Shard shard);

}  // namespace weft::verify
