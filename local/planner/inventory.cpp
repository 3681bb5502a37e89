#include "local/planner/inventory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/box_copy.hpp"

namespace weft {
namespace {

std::string_view name_of(Home home) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"source", "target", "workspace", "second workspace"});
  return kNames.at(static_cast<std::size_t>(home));
}

std::size_t add(Inventory& inventory, PassStep step) {
  inventory.scratch = std::max(inventory.scratch, step.plan.scratch_bytes);
  for (const KernelPlan& kernel : step.plan.kernels) {
    for (const Table& table : kernel.tables) {
      if (std::ranges::find(inventory.tables, table) == inventory.tables.end())
        inventory.tables.push_back(table);
    }
  }
  inventory.passes.push_back(std::move(step));
  return inventory.passes.size() - 1;
}

Bytes end_of(std::span<const Spill> spills, bool on_host) {
  Bytes end = 0;
  for (const Spill& spill : spills) end = std::max(end, spill.is_on_host == on_host ? spill.end() : 0);
  return end;
}

}  // namespace

std::string describe(const PassStep& step) {
  const auto& [pass, from, to] = step.routed;
  return fmt::format("{}{} ({} to {})", pass.kind == Kind::none ? "" : fmt::format("axis {}: ", pass.axis),
                     describe(step.plan), name_of(from), name_of(to));
}

std::size_t Inventory::add_pass(const RoutedPass& routed, const Limits& limits) {
  return add(*this, {routed, plan_pass(routed.pass, limits)});
}

std::vector<std::size_t> Inventory::add_passes(std::span<const RoutedPass> routed, const Limits& limits) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < routed.size(); ++i) {
    if (routed[i].pass.source.bytes() == 0) continue;
    const RoutedPass& first = routed[i];
    std::optional<FusedPair> pair =
        i + 1 < routed.size() ? plan_fusion(first, routed[i + 1], limits) : std::nullopt;
    if (pair) {
      ++i;
    } else {
      pair = plan_fusion(first.pass, limits);
    }
    if (pair) {
      add(*this, {first, std::move(pair->plans[0])});
      positions.push_back(add(*this, {routed[i], std::move(pair->plans[1]), pair->fusion}));
    } else {
      positions.push_back(add_pass(routed[i], limits));
    }
  }
  return positions;
}

std::span<const PassStep> Inventory::run_with(std::size_t pass) const {
  return passes[pass].fusion ? std::span(passes).subspan(pass - 1, 2) : std::span(passes).subspan(pass, 1);
}

Bytes Inventory::counter_bytes() const {
  Bytes bytes = 0;
  for (const PassStep& step : passes) bytes = std::max(bytes, step.fusion ? step.fusion->counter_bytes() : 0);
  return bytes;
}

std::size_t Inventory::add_sweep(Sweep sweep) {
  const auto for_all_slots = [&](Bytes bytes) { return (sweep.slots - 1) * aligned(bytes) + bytes; };
  make_room_for(std::array{for_all_slots(sweep.buffers[0]), for_all_slots(sweep.buffers[1])});
  sweeps.push_back(std::move(sweep));
  return sweeps.size() - 1;
}

void Inventory::make_room_for(const std::array<Bytes, 2>& bytes) {
  std::ranges::transform(workspace, bytes, workspace.begin(), std::ranges::max);
}

std::array<Bytes, Inventory::kBuffers> Inventory::buffers() const {
  return {std::max(workspace[0], end_of(spills, false)), workspace[1], scratch};
}

Bytes Inventory::host_spill_bytes() const { return end_of(spills, true); }

std::array<Bytes, Inventory::kBuffers + 1> Inventory::buffer_offsets() const {
  std::array<Bytes, kBuffers + 1> offsets{};
  for (std::size_t i = 0; i < kBuffers; ++i) offsets.at(i + 1) = offsets.at(i) + aligned(buffers().at(i));
  return offsets;
}

Bytes Inventory::largest_buffer() const {
  Bytes largest = std::ranges::max(buffers());
  if (residence == Residence::device) largest = std::max(largest, host_spill_bytes());
  for (const Table& table : tables) largest = std::max(largest, table_bytes(table, precision));
  return largest;
}

MemoryUse Inventory::memory(const Limits& limits) const {
  MemoryUse use{.tables = counter_bytes(), .reserve = limits.is_gpu ? kDriverReserve : 0};
  for (const Bytes bytes : buffers()) use.workspace += bytes;
  for (const Table& table : tables) use.tables += table_bytes(table, precision);
  if (residence == Residence::host) {
    use.host_workspace = host_spill_bytes();
    return use;
  }
  use.pinned_host = host_spill_bytes();
  for (const Sweep& sweep : sweeps) {
    for (const Sweep::Pattern& pattern : sweep.patterns)
      use.tables += box_copy_table_bytes(pattern.gather.size() + pattern.scatter.size());
  }
  return use;
}

std::string describe(const Inventory& inventory, const LocalStep& step) {
  if (const auto* run = std::get_if<RunPass>(&step)) {
    const std::span<const PassStep> both = inventory.run_with(run->pass);
    if (both.size() == 1 || both.front().plan.method.is_long()) return describe(both.front());
    return describe(both.front()) + "; in the same trip, " + describe(both.back());
  }
  const Sweep& sweep = inventory.sweeps[std::get<RunSweep>(step).sweep];
  return fmt::format("in {} {} {}: {}", sweep.rounds.size(), sweep.rounds.size() == 1 ? "piece" : "pieces",
                     inventory.residence == Residence::host ? "from the host" : "through the workspace",
                     sweep.purpose);
}

}  // namespace weft
