#include "local/formula/end_formulas.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "local/formula/formula_text.hpp"
#include "local/formula/values.hpp"

namespace weft {
namespace {

// A DCT or DST has one part of a complex element at hand. An r2c pass in pieces may merge its other axes.
bool can_take_formula(const Pass& pass, bool is_whole) {
  if (pass.role != PassRole::transform) return false;
  return is_real_to_real(pass.kind)
             ? !is_complex(pass.source.element)
             : is_whole || pass.kind != Kind::r2c || pass.axis + 1 == std::ssize(pass.source.shape);
}

std::shared_ptr<const EndFormula> placed(EndFormula formula, const Box& box) {
  formula.domain.box = box;
  return std::make_shared<const EndFormula>(std::move(formula));
}

}  // namespace

Index EndFormulas::size_of(std::size_t array, const Box& input, const Box& output) const {
  return with_ghosts(array < input_arrays ? input : output, arrays[array].ghosts).size();
}

Bytes EndFormulas::bytes(const Box& input, const Box& output) const {
  Bytes sum = 0;
  for (std::size_t i = 0; i < arrays.size(); ++i)
    sum += size_of(i, input, output) * bytes_of(arrays[i].element);
  return sum;
}

bool EndFormulas::reads(Direction direction, std::size_t array) const {
  return std::ranges::any_of(std::array{&loads, &stores}, [&](const auto* ends) {
    const std::optional<EndFormula>& end = ends->at(index_of(direction));
    return end && array >= end->first_value && end->statements.is_read(array - end->first_value + 1);
  });
}

std::shared_ptr<const EndFormulas> checked_formulas(const TransformFormulas& formulas,
                                                    const Transform& transform) {
  const auto& [forward_load, forward_store, inverse_load, inverse_store, input_arrays, output_arrays,
               parameters] = formulas;
  const std::size_t count = input_arrays.size() + output_arrays.size();
  if (count > kMostPlanArrays)
    fail<UsageError>("The plan's formulas have {} arrays, and the limit is {}.", count, kMostPlanArrays);
  EndFormulas checked{.input_arrays = input_arrays.size(), .parameters = parameters};
  const Element precision = real_of(transform.element);

  const auto add_side = [&](const Domain& domain, std::vector<NamedArray> named, auto... ends) {
    named.insert(named.begin(), "x");
    const std::vector<FormulaArray> arrays = checked_arrays(named, domain, parameters);
    const auto add_end = [&](const std::string& text, std::optional<EndFormula>& end) {
      checked.summary += fmt::format("'{}', ", printable(text));
      if (text.empty()) return;
      end = {parse_statements(text, Purpose::element, domain, arrays, parameters, precision), domain,
             checked.arrays.size()};
    };
    (add_end(*ends.first, *ends.second), ...);
    for (const FormulaArray& array : std::span(arrays).subspan(1)) {
      if (std::ranges::count(checked.arrays, array.name, &FormulaArray::name) > 0)
        fail<UsageError>("The name '{}' stands for an input array and for an output array.", array.name);
      if (real_of(array.element) != precision)
        fail<UsageError>("The array '{}' holds {}, and the plan's precision is {}.", array.name,
                         name_of(array.element), name_of(precision));
      checked.arrays.push_back(array);
    }
    checked.summary += fmt::format("over {}; ", describe(arrays));
  };
  if (count == 0 && parameters.empty() &&
      (forward_load + forward_store + inverse_load + inverse_store).empty())
    return nullptr;
  const Shape spectrum = output_shape(transform);
  add_side({transform.shape, whole(transform.shape), transform.element}, input_arrays,
           std::pair(&forward_load, &checked.loads.front()),
           std::pair(&inverse_store, &checked.stores.back()));
  add_side({spectrum, whole(spectrum), output_element(transform), transform}, output_arrays,
           std::pair(&forward_store, &checked.stores.front()),
           std::pair(&inverse_load, &checked.loads.back()));
  for (std::size_t i = 0; i < count; ++i) {
    if (!checked.reads(Direction::forward, i) && !checked.reads(Direction::inverse, i))
      fail<UsageError>("No formula uses the array '{}'.", checked.arrays[i].name);
  }
  checked.summary += describe(parameters, precision);
  return std::make_shared<const EndFormulas>(std::move(checked));
}

void add_on_load(std::vector<Pass>& passes, EndFormula formula, const Box& box, bool is_whole) {
  if (passes.empty() || !can_take_formula(passes.front(), is_whole))
    passes.insert(passes.begin(), copy_pass({box.shape, formula.domain.element}));
  passes.front().on_load = placed(std::move(formula), box);
}

void add_on_store(std::vector<Pass>& passes, EndFormula formula, const Box& box, bool is_whole) {
  if (passes.empty() || !can_take_formula(passes.back(), is_whole))
    passes.push_back(copy_pass({box.shape, formula.domain.element}));
  passes.back().on_store = placed(std::move(formula), box);
}

}  // namespace weft
