#include "graph/pointwise_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/box.hpp"
#include "core/fail.hpp"
#include "device/device_state.hpp"
#include "graph/space.hpp"
#include "local/formula/formula_text.hpp"

namespace weft::detail {
namespace {

// A map computes in the widest of its arrays' precisions, and a reduction in the widest that the device has.
Element precision_for(const std::vector<FormulaArray>& arrays, bool reduces, const Device& device) {
  const bool needs_f64 = std::ranges::any_of(arrays, is_double, &FormulaArray::element);
  const bool has_f64 = limits_of(device).has_f64;
  if (needs_f64 && !has_f64) fail<UsageError>("{} has no double precision.", device.info().name);
  return needs_f64 || (reduces && has_f64) ? f64 : f32;
}

Statements statements_for(const Device& device, const Domain& domain, std::string_view text,
                          const ReduceOptions& options, bool reduces) {
  const std::vector<FormulaArray> arrays = checked_arrays(options.arrays, domain, options.parameters);
  if (arrays.empty() && domain.shape.empty())
    fail<UsageError>("A space without a shape takes its size from the arrays, and there are none.");
  const Purpose totals = options.shells != 0 ? Purpose::shells : Purpose::totals;
  Statements statements = parse_statements(text, reduces ? totals : Purpose::map, domain, arrays,
                                           options.parameters, precision_for(arrays, reduces, device));
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (!statements.is_read(i) && !statements.is_written(i))
      fail<UsageError>("No formula uses the array '{}'.", arrays[i].name);
  }
  return statements;
}

Graph graph_of(const PointwisePlan& plan, std::string title) {
  Graph graph{.title = std::move(title)};
  graph.resources.workspace[0] = plan.result_bytes();
  if (plan.domain.shape.empty() || plan.domain.box.size() > 0) {
    graph.resources.pointwise = plan;
    graph.calls.front() = {.tasks = {{Evaluate{}}}, .phases = {{graph.title}}};
  }
  return graph;
}

// A thread loads all that it reads before it stores, so a result may lie exactly where an input does.
void check_apart(const Statements& statements, const std::vector<BoundArray>& bound) {
  const std::vector<FormulaArray>& arrays = statements.arrays;
  for (const Write& write : statements.writes) {
    const std::size_t result = write.array;
    for (std::size_t other = 0; other < arrays.size(); ++other) {
      if (other == result || !bound[result].overlaps(bound[other])) continue;
      const bool is_same = bound[result].region.start == bound[other].region.start &&
                           arrays[result].element == arrays[other].element &&
                           arrays[result].ghosts == arrays[other].ghosts;
      if (is_same && !statements.is_written(other) && !statements.reads_neighbours(other)) continue;
      fail<UsageError>(
          "The arrays `{}` and `{}` overlap. A result may only be exactly the array of an input whose "
          "neighbours are not read.",
          arrays[result].name, arrays[other].name);
    }
  }
}

// A NaN stays.
double combined(Total::Kind kind, double a, double b) {
  if (kind == Total::Kind::sum) return a + b;
  return std::isnan(b) || (kind == Total::Kind::min ? b < a : b > a) ? b : a;
}

double part_at(const std::byte* parts, Index position, bool is_pair) {
  if (!is_pair) return reinterpret_cast<const double*>(parts)[position];
  const PointwisePlan::Pair& pair = reinterpret_cast<const PointwisePlan::Pair*>(parts)[position];
  return std::ldexp(double{pair.high} + pair.low, static_cast<int>(pair.exponent));
}

}  // namespace

PointwiseJob::PointwiseJob(const Device& device, const Space& space, std::string_view text,
                           const ReduceOptions& options, bool reduces)
    : device_(device), ranks_(SpaceState::of(space).ranks->join()) {
  const Domain& domain = SpaceState::of(space).domain;
  const std::string_view what = reduces ? "reduction" : "map";
  const std::string title =
      fmt::format("{} '{}'", what, printable(text.substr(0, 40)) + (text.size() > 40 ? "..." : ""));
  ranks_->together([&] {
    plan_ = plan_pointwise(statements_for(device, domain, text, options, reduces), domain, options.shells,
                           limits_of(device));
  });
  ranks_->require_same(
      fmt::format("{} '{}' over {}, with the arrays ({}), the parameters ({}) and {} shells", what,
                  printable(text),
                  domain.spectrum_of ? "the spectrum of " + describe(*domain.spectrum_of)
                                     : format_shape(domain.shape),
                  describe(plan_.statements.arrays), describe(options.parameters, f64), options.shells),
      "space, formulas and options");
  ranks_->together([&] {
    parameters_ = std::make_unique<ParameterValues>(options.parameters, plan_.statements.precision);
    job_ = std::make_unique<LocalJob>(device, graph_of(plan_, title), std::nullopt);
    parts_ = driver_of(device).allocate_pinned(plan_.result_bytes());
  });
  ranks_->accept_calls(title);
}

Call PointwiseJob::checked_call(const std::vector<View>& views, const Parameters& parameters,
                                Stream stream) const {
  const Driver& driver = driver_of(device_);
  driver.check_stream(stream);
  const Statements& statements = plan_.statements;
  const std::vector<FormulaArray>& arrays = statements.arrays;
  if (views.size() != arrays.size())
    fail<UsageError>("The call has {} arrays, and the formulas take {}: {}.", views.size(), arrays.size(),
                     describe(arrays));

  const bool is_flat = plan_.domain.shape.empty();
  FormulaValues values{.parameters = parameters,
                       .count = is_flat ? views.front().size() : plan_.domain.box.size()};
  std::vector<BoundArray> bound;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (is_double(views[i].element()) && !limits_of(device_).has_f64)
      fail<UsageError>("{} has no double precision.", device_.info().name);
    const Index size = is_flat ? views[i].size() : with_ghosts(plan_.domain.box, arrays[i].ghosts).size();
    bound.push_back(bind(driver, arrays[i], views[i], size, statements.is_written(i)));
    // With another size, an array mostly belongs to another box, or has ghost cells that the formulas do not
    // know.
    const Index wanted = is_flat ? values.count : size;
    if (views[i].size() != wanted) {
      fail<UsageError>("The array `{}` has {} elements, and the call needs {}.", arrays[i].name,
                       views[i].size(), wanted);
    }
    values.arrays.push_back(bound.back().address);
  }
  check_apart(statements, bound);
  return {.stream = stream, .formulas = std::make_shared<const FormulaValues>(std::move(values))};
}

void PointwiseJob::apply(const std::vector<View>& views, Stream stream) {
  const Parameters parameters = parameters_->now();
  Call call;
  ranks_->call(
      "apply", describe(parameters, plan_.statements.precision),
      [&] { call = checked_call(views, parameters, stream); }, [&] { job_->run(call); });
}

std::vector<double> PointwiseJob::own_totals(const Call& call) {
  Driver& driver = driver_of(device_);
  refuse_capture(driver, call.stream, "it waits for its results");
  const std::vector<Total>& totals = plan_.statements.totals;
  const Index parts = plan_.parts_of_each(call.formulas->count);
  const Bytes bytes = std::ssize(totals) * parts * plan_.part_bytes();
  const std::scoped_lock lock(reducing_);
  if (plan_.shells > 0) {
    std::memset(parts_->data(), 0, bytes);
    driver.upload(call.stream, job_->workspace(), parts_->data(), bytes);
  }
  job_->run(call);
  driver.download(call.stream, parts_->data(), job_->workspace(), bytes);
  driver.finish(call.stream);

  std::vector<double> results;
  for (Index i = 0; i < std::ssize(totals); ++i) {
    if (plan_.shells == 0) results.push_back(first_value(totals[i].kind));
    for (Index part = 0; part < parts; ++part) {
      const double value = part_at(parts_->data(), i * parts + part, plan_.sums_in_pairs());
      if (plan_.shells > 0) results.push_back(0);
      results.back() = combined(totals[i].kind, results.back(), value);
    }
  }
  return results;
}

// The device's part is among the checks, so that a fault there is thrown on all ranks.
std::vector<double> PointwiseJob::reduce(const std::vector<View>& views, Stream stream, Index room) {
  const Parameters parameters = parameters_->now();
  const auto fold = [&](std::vector<double>& results, std::span<const double> next) {
    for (Index i = 0; i < std::ssize(results); ++i)
      results[i] =
          combined(plan_.statements.totals[i / std::max<Index>(1, plan_.shells)].kind, results[i], next[i]);
  };
  std::vector<double> results;
  ranks_->call(
      "run", describe(parameters, f64),
      [&] {
        results = own_totals(checked_call(views, parameters, stream));
        if (room < std::ssize(results))
          fail<UsageError>("The reduction has {} results, and there is room for {}.", results.size(), room);
      },
      [&] { ranks_->combine(results, fold); });
  return results;
}

}  // namespace weft::detail
