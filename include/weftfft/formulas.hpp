#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include <weftfft/types.hpp>

// What formulas name. docs/formulas.md has their grammar.
namespace weft {

/// An array that formulas read or write. A name alone, as in `{"u", "v"}`, stands for one.
struct NamedArray {
  NamedArray(const char* text) : name(text) {}
  NamedArray(std::string text, std::optional<Element> type = {}, Shape widths = {})
      : name(std::move(text)), element(type), ghosts(std::move(widths)) {}

  std::string name;
  /// By default, that of the space.
  std::optional<Element> element;
  /// For a padded array: the ghost cells at each end of each axis, as a Halo has them.
  Shape ghosts;
};

/// Real numbers that can change between calls, with their first values.
using Parameters = std::map<std::string, double>;

/// Formulas that a plan applies as it loads its source and as it stores its result. Each changes the element
/// `x`, as in "x = i * k0 * x". An empty text changes nothing.
struct TransformFormulas {
  std::string forward_load{};
  std::string forward_store{};
  std::string inverse_load{};
  std::string inverse_store{};
  /// Further arrays to read, over the input box and over the output box. The plan's set_array() provides
  /// them.
  std::vector<NamedArray> input_arrays{};
  std::vector<NamedArray> output_arrays{};
  Parameters parameters{};
};

}  // namespace weft
