#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <weftfft/formulas.hpp>

#include "local/formula/expression.hpp"

// Several formulas over named arrays: those of a Map, of a Reduce, and of a plan's load or store.
namespace weft {

/// With the parameters, they must fit the 1 KiB of a kernel's arguments.
inline constexpr std::size_t kMostArrays = 32;

/// The elements that formulas run over, on one rank.
struct Domain {
  /// Of the whole array. Without axes, a call's arrays give the size.
  Shape shape{};
  Box box{};
  Element element = f32;
  std::optional<Transform> spectrum_of{};

  /// The axis of which only the frequencies from 0 up are stored.
  [[nodiscard]] std::optional<int> halved_axis() const;
};

/// A NamedArray that has been checked.
struct FormulaArray {
  std::string name{};
  Element element = f32;
  /// For each axis, or none.
  Shape ghosts{};
};

/// Throws UsageError for a bad name, a name that is there twice, and bad ghost cells.
std::vector<FormulaArray> checked_arrays(const std::vector<NamedArray>& arrays, const Domain& domain,
                                         const Parameters& parameters);

/// "u of f32, v of f32 with 1x1 ghost cells"
std::string describe(const std::vector<FormulaArray>& arrays);

struct Read {
  std::size_t array = 0;
  /// From the element to its neighbour along each axis. None for the element itself.
  Shape offsets{};

  friend bool operator==(const Read&, const Read&) = default;
};

struct Write {
  std::size_t array = 0;
  std::size_t node = 0;
};

struct Total {
  enum class Kind { sum, min, max } kind = Kind::sum;
  std::size_t node = 0;
};

/// The total of no elements.
inline double first_value(Total::Kind kind) {
  if (kind == Total::Kind::sum) return 0;
  return kind == Total::Kind::min ? INFINITY : -INFINITY;
}

struct Statements {
  Expression nodes{};
  std::vector<FormulaArray> arrays{};
  std::size_t parameters = 0;
  /// Of the arithmetic.
  Element precision = f32;
  std::vector<Read> reads{};
  std::vector<Write> writes{};
  std::vector<Total> totals{};
  /// The node that picks the shell, if sums go by shells.
  std::optional<std::size_t> shell{};

  [[nodiscard]] bool uses(Operation operation) const;
  [[nodiscard]] bool is_read(std::size_t array) const;
  [[nodiscard]] bool is_written(std::size_t array) const;
  [[nodiscard]] bool reads_neighbours(std::size_t array) const;
};

enum class Purpose {
  /// Any array may be written.
  map,
  /// Only the first array may.
  element,
  totals,
  shells,
};

/// Throws UsageError, which points at the fault. Arrays may go unused.
Statements parse_statements(std::string_view text, Purpose purpose, const Domain& domain,
                            std::vector<FormulaArray> arrays, const Parameters& parameters,
                            Element precision);

}  // namespace weft
