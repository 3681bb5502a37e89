#include "local/codegen/pointwise_kernel.hpp"

#include <fmt/format.h>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/transform.hpp"
#include "local/codegen/formula_inputs.hpp"
#include "local/codegen/kernel.hpp"
#include "local/codegen/totals.hpp"

namespace weft::codegen {
namespace {

class PointwiseKernel {
 public:
  explicit PointwiseKernel(const PointwisePlan& plan)
      : plan_(plan),
        statements_(plan.statements),
        domain_(plan.domain),
        code_(statements_.precision, plan.largest_narrow_index),
        frame_(code_, statements_, domain_),
        most_(domain_.shape.empty() ? kMaxElements : domain_.box.size()),
        count_(domain_.shape.empty() ? Int::define(code_, "count", {1, most_}) : Int(most_)) {}

  KernelSource source() {
    const bool maps = statements_.totals.empty();
    const Bytes shared_bytes = maps ? map() : reduce();
    std::string text =
        fmt::format("(i64 first_block, i64 blocks, i64 count, BUFFER(parts){}) {{\n", frame_.parameters());
    if (shared_bytes > 0) text += fmt::format("  SHARED(double, sums, {});\n", shared_bytes / sizeof(double));
    KernelSource kernel =
        named_kernel(maps ? "map" : "reduce", {.threads = plan_.threads, .shared_bytes = shared_bytes},
                     text + code_.text() + "}\n");
    kernel.text.insert(0, code_.functions());
    return kernel;
  }

 private:
  struct Item {
    FormulaFrame::Point point;
    Bool is_real;
    FormulaInputs inputs;
  };

  // These count elements, or patches where there are such.
  [[nodiscard]] Index tile_size() const { return plan_.threads * (plan_.patch.empty() ? plan_.each : 1); }
  [[nodiscard]] Int end() const { return plan_.patch.empty() ? count_ : Int(product(plan_.patches())); }

  Int first_of(const std::string& tile) {
    return Int::define(code_, tile, {0, plan_.tiles_for(most_) - 1}) * tile_size() +
           Int::define(code_, "THREAD", {0, plan_.threads - 1});
  }

  [[nodiscard]] std::vector<Int> patch_numbered(const Int& number) const {
    Shape counts = plan_.patches();
    const Index bands = plan_.band > 0 ? counts[1] / plan_.band : 1;
    if (bands > 1) counts[1] = plan_.band;
    const Shape strides = dense_strides(counts);
    std::vector<Int> patch;
    for (std::size_t axis = 0; axis < counts.size(); ++axis)
      patch.push_back(number / strides[axis] % counts[axis]);
    if (bands > 1) patch[1] = patch[1] + number / product(counts) % bands * plan_.band;
    return patch;
  }

  // The compiler loads once what several elements read.
  std::vector<Item> load_patch(const Int& number) {
    const std::vector<Int> patch = patch_numbered(number);
    std::vector<Item> items;
    for (Index i = 0; i < product(plan_.patch); ++i) {
      const Shape within = place_in_patch(plan_.patch, i);
      FormulaFrame::Point point{.position = {}, .may_overhang = true};
      Bool is_real = true;
      for (std::size_t axis = 0; axis < patch.size(); ++axis) {
        point.position.push_back(patch[axis] * plan_.patch[axis] + within[axis]);
        is_real = is_real & (point.position.back() < domain_.box.shape[axis]);
      }
      items.push_back({point, is_real & (number < end()), frame_.inputs_at(point)});
    }
    return items;
  }

  // All of a thread's loads come first, so that they wait for memory together. Past the end they repeat its
  // last element, which no other thread writes.
  std::vector<Item> load_elements(const Int& first) {
    if (!plan_.patch.empty()) return load_patch(first);
    const Shape strides = dense_strides(domain_.box.shape);
    const Int last = first + max(count_ - 1 - first, 0) / plan_.threads * plan_.threads;
    std::vector<Item> items;
    for (Index i = 0; i < plan_.each; ++i) {
      const Int wanted = first + i * plan_.threads;
      const Bool is_real = wanted < count_;
      if (is_real.is_never()) break;
      FormulaFrame::Point point{{}, min(min(wanted, last), count_ - 1)};
      for (std::size_t axis = 0; axis < strides.size(); ++axis)
        point.position.push_back(*point.flat / strides[axis] % domain_.box.shape[axis]);
      items.push_back({point, is_real, frame_.inputs_at(point)});
    }
    return items;
  }

  Bytes map() {
    const Int first = first_of("first_block + BLOCK");
    when(first < end(), [&] {
      for (const Item& item : load_elements(first)) {
        const std::vector<Complex> values = evaluate_all(code_, statements_.nodes, item.inputs);
        when(item.is_real, [&] {
          for (const Write& write : statements_.writes)
            frame_.store(write.array, item.point, values[write.node]);
        });
      }
    });
    return 0;
  }

  // The element at the opposite wave vector of a real array's spectrum is the conjugate.
  [[nodiscard]] FormulaInputs mirrored(FormulaInputs inputs) const {
    for (Complex& read : inputs.reads) read = conj(read);
    for (std::vector<Real>* vector : {&inputs.frequencies, &inputs.wavenumbers}) {
      for (std::size_t axis = 0; axis < vector->size(); ++axis) {
        if (!is_real_to_real(domain_.spectrum_of.value().kinds[axis])) (*vector)[axis] = -(*vector)[axis];
      }
    }
    return inputs;
  }

  Bytes reduce() {
    const Totals totals(code_, plan_);
    const std::string loop = fmt::format(
        "for (i64 tile = first_block + BLOCK; tile * {} < {}; tile += blocks)", tile_size(), end().text());
    code_.scope(loop, [&] {
      for (const Item& item : load_elements(first_of("tile"))) {
        Totals::Terms terms{evaluate_all(code_, statements_.nodes, item.inputs)};
        if (const std::optional<int> axis = domain_.halved_axis()) {
          const Int k = frame_.global_index(item.point, *axis);
          const Bool is_positive = Int(0) < k;
          terms.has_mirror = is_positive & (k * 2 < domain_.spectrum_of.value().shape[*axis]);
          terms.mirror = evaluate_all(code_, statements_.nodes, mirrored(item.inputs));
        }
        when(item.is_real, [&] { totals.add(terms); });
      }
    });
    totals.finish();
    return totals.shared_bytes();
  }

  const PointwisePlan& plan_;
  const Statements& statements_;
  const Domain& domain_;
  Code code_;
  FormulaFrame frame_;
  Index most_;
  Int count_;
};

}  // namespace

KernelSource generate(const PointwisePlan& plan) { return PointwiseKernel(plan).source(); }

}  // namespace weft::codegen
