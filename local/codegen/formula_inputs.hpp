#pragma once

#include <optional>

#include "local/codegen/formula.hpp"
#include "local/formula/statements.hpp"

// From an element's position to what formulas know of it.
namespace weft::codegen {

/// Of the wave that coefficient k of a checked transform stands for, in cycles per sample.
Real frequency(Code& code, const Transform& transform, int axis, const Int& k);

/// The names of one kernel's parameters for some statements. All arguments must outlive it.
class FormulaFrame {
 public:
  /// The arrays before `first_array` are no parameters. `prefix` goes before each name.
  FormulaFrame(Code& code, const Statements& statements, const Domain& domain, std::string prefix = {},
               std::size_t first_array = 0);

  /// Each after a comma: the arrays that are used, the global index of the first element, and the parameters.
  [[nodiscard]] std::string parameters() const;

  /// An element is given by its position within the box. `flat` is its number there, where that is at hand.
  struct Point {
    std::vector<Int> position;
    std::optional<Int> flat{};
    /// The position may be past the box's end. Loads then stay within their arrays.
    bool may_overhang = false;
  };

  /// Loads all that is read of the arrays that are parameters. A read of any other gets `own`.
  [[nodiscard]] FormulaInputs inputs_at(const Point& point, const Complex& own = {}) const;
  /// For a pass: what the statements make of its element.
  [[nodiscard]] Complex changed(const Point& point, const Complex& own) const {
    return evaluate(code_, statements_.nodes, statements_.writes.at(0).node, inputs_at(point, own));
  }
  [[nodiscard]] Int global_index(const Point& point, std::size_t axis) const;
  void store(std::size_t array, const Point& point, const Complex& value) const;

 private:
  [[nodiscard]] std::string element_text(const Read& place, const Point& point) const;
  [[nodiscard]] Complex load(const Read& read, const Point& point) const;

  Code& code_;
  const Statements& statements_;
  const Domain& domain_;
  std::string prefix_;
  std::size_t first_array_;
};

}  // namespace weft::codegen
