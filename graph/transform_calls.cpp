#include "graph/transform_calls.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/fail.hpp"
#include "core/fork_guard.hpp"
#include "local/formula/formula_text.hpp"

namespace weft {

std::string_view TransformCall::name() const {
  if (!is_adjoint) return name_of(direction);
  return direction == Direction::forward ? "inverse_adjoint" : "forward_adjoint";
}

namespace detail {
namespace {

struct Use {
  BoundArray array;
  std::size_t field;
  bool is_written;
};

void add_uses(std::vector<Use>& uses, const Driver& driver, const Signature& signature, const Call& call,
              std::size_t field) {
  const auto add = [&](Address address, const Operand& operand, bool is_written) {
    const bool in_place = signature.placement == Placement::in_place;
    const Bytes unused = in_place ? 0 : operand.first * bytes_of(operand.form.element);
    const Bytes bytes = (in_place ? signature.capacity() : operand.bytes()) - unused;
    if (bytes == 0) return;
    const Region region = signature.residence == Residence::host
                              ? Region{nullptr, reinterpret_cast<std::intptr_t>(pointer_to(address + unused))}
                              : driver.locate(address + unused, bytes);
    uses.push_back({{address, region, bytes}, field, is_written});
  };
  add(call.source, signature.source(call.direction), signature.placement != Placement::out_of_place);
  add(call.target, signature.target(call.direction), true);
}

}  // namespace

TransformCalls::TransformCalls(const Driver& driver, const Graph& graph)
    : driver_(driver),
      graph_(graph),
      parameters_(graph.formulas ? graph.formulas->parameters : Parameters(), graph.resources.precision),
      arrays_(graph.formulas ? graph.formulas->arrays.size() : 0) {}

void TransformCalls::set_array(std::string_view name, const View& view) {
  refuse_forked_child();
  const std::vector<FormulaArray> all =
      graph_.formulas ? graph_.formulas->arrays : std::vector<FormulaArray>();
  const auto found = std::ranges::find(all, name, &FormulaArray::name);
  if (found == all.end()) {
    fail<UsageError>("'{}' is not among the arrays of the plan's formulas ({}).", printable(name),
                     fmt::join(all | std::views::transform(&FormulaArray::name), ", "));
  }
  const auto position = static_cast<std::size_t>(found - all.begin());
  const BoundArray bound = bind(
      driver_, *found, view, graph_.formulas->size_of(position, graph_.input_box, graph_.output_box), false);
  const std::scoped_lock lock(mutex_);
  arrays_[position] = bound;
}

// Those that the direction does not read are empty.
std::vector<BoundArray> TransformCalls::formula_arrays(Direction direction) const {
  const std::scoped_lock lock(mutex_);
  std::vector<BoundArray> bound(arrays_.size());
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    if (!graph_.formulas->reads(direction, i)) continue;
    const std::optional<BoundArray>& array = arrays_[i];
    if (!array)
      fail<UsageError>("A formula reads the array '{}', and set_array() has not provided it yet.",
                       graph_.formulas->arrays[i].name);
    bound[i] = *array;
  }
  return bound;
}

Call TransformCalls::check(const TransformCall& request, const Parameters& parameters) const {
  const auto& [direction, sources, targets, stream, is_adjoint] = request;
  if (sources.empty() || sources.size() != targets.value_or(sources).size())
    fail<UsageError>("The call has {} sources and {} targets, and needs one or more of each, in pairs.",
                     sources.size(), targets.value_or(sources).size());
  if (is_adjoint && graph_.formulas)
    fail<UsageError>("A plan with formulas has no adjoints, since a formula need not be linear.");

  const Signature& signature = graph_.signature;
  Call call;
  std::vector<Use> uses;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    Call field = targets ? check_call(driver_, signature, direction, sources[i], (*targets)[i], stream)
                         : check_call(driver_, signature, direction, sources[i], stream);
    if (sources.size() > 1 || !arrays_.empty()) add_uses(uses, driver_, signature, field, i);
    if (i > 0) call.later_fields.emplace_back(field.source, field.target);
    if (i == 0) call = std::move(field);
  }
  call.is_adjoint = is_adjoint;

  const std::vector<BoundArray> read = formula_arrays(direction);
  for (const Use& written : uses | std::views::filter(&Use::is_written)) {
    for (const Use& other : uses) {
      if (other.field != written.field && written.array.overlaps(other.array))
        fail<UsageError>("An array of field {} overlaps one that the call writes for field {}.", other.field,
                         written.field);
    }
    for (std::size_t i = 0; i < read.size() && signature.residence == Residence::device; ++i) {
      if (written.array.overlaps(read[i]))
        fail<UsageError>("The array '{}' overlaps an array that the call writes to.",
                         graph_.formulas->arrays[i].name);
    }
  }
  if (!graph_.formulas) return call;
  FormulaValues values{.parameters = parameters};
  for (const BoundArray& array : read) values.arrays.push_back(array.address);
  call.formulas = std::make_shared<const FormulaValues>(std::move(values));
  return call;
}

}  // namespace detail
}  // namespace weft
