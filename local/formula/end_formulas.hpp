#pragma once

#include <array>
#include <memory>
#include <weftfft/formulas.hpp>

#include "local/formula/statements.hpp"
#include "local/pass.hpp"

// The formulas of a plan's first load and last store.
namespace weft {

/// With a pass's own, they must fit the 1 KiB of a kernel's arguments.
inline constexpr std::size_t kMostPlanArrays = 8;

/// One of them. Its first array is the pass's element.
struct EndFormula {
  Statements statements{};
  /// With the pass's box.
  Domain domain{};
  /// Where its other arrays start among the plan's.
  std::size_t first_value = 0;
};

/// TransformFormulas that have been checked.
struct EndFormulas {
  /// Those over the input box, and then those over the output box.
  std::vector<FormulaArray> arrays{};
  std::size_t input_arrays = 0;
  Parameters parameters{};
  /// For each direction.
  std::array<std::optional<EndFormula>, 2> loads{};
  std::array<std::optional<EndFormula>, 2> stores{};
  /// All that was given, for ranks to compare.
  std::string summary{};

  /// The elements of one of the arrays, and the bytes of all.
  [[nodiscard]] Index size_of(std::size_t array, const Box& input, const Box& output) const;
  [[nodiscard]] Bytes bytes(const Box& input, const Box& output) const;
  /// Whether a direction reads that array.
  [[nodiscard]] bool reads(Direction direction, std::size_t array) const;
};

/// Null if there are none. Throws UsageError for a bad one. The transform is checked.
std::shared_ptr<const EndFormulas> checked_formulas(const TransformFormulas& formulas,
                                                    const Transform& transform);

/// Put a formula into the first or the last of some passes, which hold that box at that end. Where that pass
/// cannot take it, they add a copy. `is_whole` says that no pass will go in pieces.
void add_on_load(std::vector<Pass>& passes, EndFormula formula, const Box& box, bool is_whole);
void add_on_store(std::vector<Pass>& passes, EndFormula formula, const Box& box, bool is_whole);

}  // namespace weft
