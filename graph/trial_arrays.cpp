#include "graph/trial_arrays.hpp"

#include <algorithm>

#include "core/element.hpp"
#include "device/device_state.hpp"
#include "local/formula/values.hpp"

namespace weft {
namespace {

AnyArray zeros(const Device& device, Element element, Bytes bytes) {
  AnyArray array(device, element, bytes / bytes_of(element));
  const std::vector<std::byte> some(std::min(16_MiB, bytes));
  for (Bytes done = 0; done < bytes; done += std::ssize(some))
    array.upload_bytes(std::span(some).first(std::min(std::ssize(some), bytes - done)),
                       done / bytes_of(element));
  return array;
}

bool is_in_place(const Signature& signature) { return signature.placement == Placement::in_place; }

}  // namespace

TrialArrays::TrialArrays(const Device& device, const Graph& graph, const std::optional<FilterDesign>& design)
    : device_(device),
      signature_(graph.signature),
      first_(zeros(device, signature_.input.form.element,
                   is_in_place(signature_) ? signature_.capacity() : signature_.input.bytes())),
      second_(zeros(device, signature_.output.form.element,
                    is_in_place(signature_) ? 0 : signature_.output.bytes())) {
  if (graph.formulas) {
    FormulaValues values{.parameters = graph.formulas->parameters};
    for (std::size_t i = 0; i < graph.formulas->arrays.size(); ++i) {
      const Element element = graph.formulas->arrays[i].element;
      const Index size = graph.formulas->size_of(i, graph.input_box, graph.output_box);
      values.arrays.push_back(
          address_of(formula_arrays_.emplace_back(zeros(device, element, size * bytes_of(element)))));
    }
    formulas_ = std::make_shared<const FormulaValues>(std::move(values));
  }
  if (!design) return;
  settings_.emplace(driver_of(device), *design, graph.output_box);
  multiplier_ = zeros(device, design->multiplier_element(), design->multiplier_bytes(graph.output_box));
  if (design->response.formula.empty()) settings_->set_array(multiplier_->view());
}

Call TrialArrays::call(Direction direction) {
  View source = first_.view();
  View target = is_in_place(signature_) ? source.as(signature_.output.form.element) : second_.view();
  if (direction == Direction::inverse) std::swap(source, target);
  if (settings_) return settings_->check_call(signature_, direction, {}, source, target);
  Call call = check_call(driver_of(device_), signature_, direction, source, target, {});
  call.formulas = formulas_;
  return call;
}

double best_time(const std::function<double()>& round_trip) {
  constexpr int kRounds = 3;
  double best = round_trip();
  for (int round = 1; round < kRounds; ++round) best = std::min(best, round_trip());
  return best;
}

bool is_possible(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const UsageError&) {
    return false;
  } catch (const MemoryError&) {
    return false;
  }
}

}  // namespace weft
