#include "verify/checker.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <array>
#include <weftfft/weftfft.hpp>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/stopwatch.hpp"
#include "device/device_state.hpp"
#include "transpose/agreement.hpp"
#include "verify/dense_probe.hpp"

namespace weft::verify {
namespace {

Device capped(const Device& device, const Setup& setup) {
  Limits limits = limits_of(device);
  limits.shared_bytes = std::min(limits.shared_bytes, setup.shared_memory.value_or(limits.shared_bytes));
  return with_limits(device, limits);
}

std::pair<ArrayPart, ArrayPart> parts_of(const LocalPlan& plan) {
  return {{plan.input_element(), plan.input_box(), plan.input_layout()},
          {plan.output_element(), plan.output_box(), plan.output_layout()}};
}

std::pair<ArrayPart, ArrayPart> parts_of(const Plan& plan) {
  return {{plan.input_element(), plan.input_box(), {dense_strides(plan.input_box().shape)}},
          {plan.output_element(), plan.output_box(), {dense_strides(plan.output_box().shape)}}};
}

Bytes dense_bytes(const ArrayPart& part) { return part.box.size() * bytes_of(part.element); }

template <class AnyPlan>
double timed_call(AnyPlan& plan, Direction direction, Placement placement, View source, View result) {
  const bool in_place = placement == Placement::in_place;
  const Stopwatch stopwatch;
  if (direction == Direction::forward) {
    in_place ? plan.forward(source) : plan.forward(source, result);
  } else {
    in_place ? plan.inverse(source) : plan.inverse(source, result);
  }
  plan.synchronize();
  return stopwatch.seconds();
}

// Adds up what the ranks have found for each item, and gives the worst of each error.
Errors worst_of_all_ranks(const Communicator& team, const std::vector<ErrorSums>& mine) {
  std::vector<ErrorSums> items(mine.size());
  for (int rank = 0; rank < team.size(); ++rank) {
    const std::vector<ErrorSums> theirs = team.broadcast(mine, rank);
    for (std::size_t item = 0; item < items.size(); ++item) items[item] += theirs[item];
  }
  Errors worst;
  for (const ErrorSums& item : items) {
    const Errors errors = item.relative();
    worst = {std::max(worst.l2, errors.l2), std::max(worst.largest, errors.largest)};
  }
  return worst;
}

std::vector<std::string> faults_of_all_ranks(const Communicator& team, const std::string& stray_writes) {
  const auto by_rank = team.gather_text(stray_writes);
  std::vector<std::string> faults;
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    if (by_rank[rank].empty()) continue;
    faults.push_back(by_rank[rank] + (by_rank.size() > 1 ? fmt::format(" on rank {}", rank) : ""));
  }
  return faults;
}

std::string inaccuracy(const Case& what, const Errors& errors) {
  constexpr double kOnlyFromPoison = 1e10;
  if (errors.largest > kOnlyFromPoison)
    return "gave a NaN or a huge value, or left a part of its result unwritten";
  return fmt::format("is off by {:.2e}{}, and the {} is {:.2e}", bounded_error(what, errors),
                     what.tolerance ? " in the L2 norm" : "", what.tolerance ? "tolerance" : "bound",
                     bound_of(what));
}

Outcome out_of_memory(std::string cause) {
  return {.status = Status::skipped, .cause = std::move(cause), .short_of_memory = true};
}

}  // namespace

Checker::Checker(const Device& device, const Setup& setup, DeviceForCase device_for_case)
    : device_(device), setup_(setup), device_for_case_(std::move(device_for_case)), outer_probe_(device) {}

Outcome Checker::check(const Case& what, const Communicator& team) {
  if (is_double(what.transform.element) && !team.all(limits_of(device_).has_f64)) {
    return {.status = Status::skipped, .cause = "The device has no f64."};
  }
  const Device device = capped(device_for_case_ ? device_for_case_(device_, what) : device_, setup_);
  const Stopwatch stopwatch;
  const auto check_timed = [&](auto plan) {
    const double plan_seconds = stopwatch.seconds();
    Outcome outcome = check_plan(plan, what, team);
    outcome.plan_seconds = plan_seconds;
    outcome.seconds = stopwatch.seconds();
    return outcome;
  };
  const Residence residence = setup_.mode == Mode::streamed ? Residence::host : Residence::device;
  try {
    if (!what.spread) {
      return check_timed(LocalPlan(device, what.transform,
                                   {.placement = what.placement,
                                    .residence = residence,
                                    .memory_budget = setup_.memory_budget,
                                    .mode = setup_.mode}));
    }
    return check_timed(Plan(device, team.handle(), what.transform,
                            {.placement = what.placement,
                             .residence = residence,
                             .memory_budget = setup_.memory_budget,
                             .mode = setup_.mode,
                             .grid = what.spread->grid,
                             .transport = what.spread->transport,
                             .tolerance = what.tolerance}));
  } catch (const MemoryError& error) {
    return out_of_memory(error.what());
  } catch (const std::bad_alloc&) {
    return out_of_memory(kNoHostMemory);
  }
}

template <class AnyPlan>
Outcome Checker::check_plan(AnyPlan& plan, const Case& what, const Communicator& team) {
  const bool in_place = what.placement == Placement::in_place;
  const std::pair<ArrayPart, ArrayPart> parts = parts_of(plan);
  std::vector<GuardedArray> arrays;
  together(team, [&] {
    arrays.emplace_back(device_, in_place ? plan.capacity_bytes() : dense_bytes(parts.first),
                        setup_.guard_bands);
    if (!in_place) arrays.emplace_back(device_, dense_bytes(parts.second), setup_.guard_bands);
    if (!examples_ || !examples_->serve(what)) examples_.emplace(what);
  });
  const Side input{in_place ? "array" : "input", parts.first, arrays.front()};
  const Side output{in_place ? "array" : "output", parts.second, arrays.back()};

  Outcome outcome;
  for (const Direction direction : {Direction::forward, Direction::inverse}) {
    const bool forward = direction == Direction::forward;
    const Side& source = forward ? input : output;
    const Side& result = forward ? output : input;
    const Example& example = examples_->of(direction);
    const long double scale = examples_->scale_for(what.transform, direction);

    const auto [from, to] = together(team, [&] { return prepare(example, source, result); });
    const double seconds = timed_call(plan, direction, what.placement, from, to);
    const auto [sums, writes] = together(team, [&] {
      if (setup_.mode == Mode::streamed) std::ranges::for_each(arrays, &GuardedArray::upload);
      return std::pair(compare_result(what, example.result, scale, result),
                       stray_writes(example, what.placement, source, result));
    });
    const Errors errors = worst_of_all_ranks(team, sums);
    std::vector<std::string> faults = faults_of_all_ranks(team, writes);
    (forward ? outcome.forward : outcome.inverse) = {errors, seconds};
    if (bounded_error(what, errors) >= bound_of(what)) faults.push_back(inaccuracy(what, errors));
    for (const std::string& fault : faults) {
      outcome.cause += fmt::format("{}The {} transform {}.", outcome.cause.empty() ? "" : " ",
                                   forward ? "forward" : "inverse", fault);
    }
  }
  outcome.status = outcome.cause.empty() ? Status::passed : Status::failed;
  return outcome;
}

// Fills the arrays, and returns them as the plan is to be given them.
std::pair<View, View> Checker::prepare(const Example& example, const Side& source, const Side& result) {
  source.array.poison();
  if (&result.array != &source.array) result.array.poison();
  if (const auto* dense = std::get_if<DenseField>(&example.source)) {
    write_dense(*dense, source.part, source.array);
  } else {
    outer_probe_.write(std::get<OuterField>(example.source), source.part,
                       source.array.view(source.part.element));
  }
  device_.synchronize();
  // The probes work on the device, so a streamed plan's arrays visit the host for the call alone.
  const auto view_of = [&](const Side& side) {
    if (setup_.mode != Mode::streamed) return side.array.view(side.part.element);
    const std::span<std::byte> bytes = side.array.download();
    return View::host(reinterpret_cast<float*>(bytes.data()), std::ssize(bytes) / bytes_of(f32))
        .as(side.part.element);
  };
  return {view_of(source), view_of(result)};
}

ErrorSums Checker::compare(const Field& field, long double scale, const Side& side) {
  if (const auto* dense = std::get_if<DenseField>(&field))
    return compare_dense(*dense, scale, side.part, side.array);
  return outer_probe_.compare(std::get<OuterField>(field), scale, side.part,
                              side.array.view(side.part.element));
}

// A tolerance holds for each item of a batch. The outer probe sums over all, whose sizes are alike there.
std::vector<ErrorSums> Checker::compare_result(const Case& what, const Field& field, long double scale,
                                               const Side& side) {
  const auto* dense = std::get_if<DenseField>(&field);
  if (dense != nullptr && (what.tolerance || what.data == Data::items))
    return compare_items(*dense, what.transform.kinds, scale, side.part, side.array);
  return {compare(field, scale, side)};
}

std::string Checker::stray_writes(const Example& example, Placement placement, const Side& source,
                                  const Side& result) {
  std::vector<std::string> faults;
  const auto check_bands = [&](const Side& side) {
    if (const auto place = side.array.damage())
      faults.push_back(fmt::format("wrote {} of the {}", *place, side.name));
  };
  check_bands(result);
  if (placement != Placement::in_place) check_bands(source);
  if (placement == Placement::out_of_place && compare(example.source, 1, source).error != 0) {
    faults.emplace_back("changed its source");
  }
  return fmt::format("{}", fmt::join(faults, ", and "));
}

Machine describe_machine(const Device& device, const Setup& setup) {
  std::array<char, 256> host{};
  return {.host = gethostname(host.data(), host.size() - 1) == 0 ? host.data() : "unknown",
          .device = device.info(),
          .free_memory = device.free_memory(),
          .shared_memory = limits_of(capped(device, setup)).shared_bytes,
          .devices = static_cast<int>(usable_devices(setup.backend).size())};
}

std::vector<Transport> working_transports(const Device& device, const Communicator& team) {
  std::vector<Transport> transports;
  for (const Transport transport : {Transport::peer, Transport::nccl, Transport::mpi_device}) {
    try {
      const Plan plan(device, team.handle(), {.shape = {team.size(), team.size()}}, {.transport = transport});
      transports.push_back(transport);
    } catch (const UsageError&) {
      continue;
    }
  }
  // Host MPI works everywhere, so a refusal of it is for the cases to report.
  transports.push_back(Transport::mpi);
  return transports;
}

}  // namespace weft::verify
