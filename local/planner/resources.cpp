#include "local/planner/resources.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weft {
namespace {

std::string_view name_of(BufferId buffer_id) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"source", "target", "workspace", "second workspace"});
  return kNames.at(static_cast<std::size_t>(buffer_id));
}

std::size_t add(Resources& resources, PassStep step) {
  resources.scratch = std::max(resources.scratch, step.plan.scratch_bytes);
  for (const KernelPlan& kernel : step.plan.kernels) {
    for (const Table& table : kernel.tables) {
      if (std::ranges::find(resources.tables, table) == resources.tables.end())
        resources.tables.push_back(table);
    }
  }
  resources.passes.push_back(std::move(step));
  return resources.passes.size() - 1;
}

Bytes end_of(std::span<const Overflow> overflows, bool on_host) {
  Bytes end = 0;
  for (const Overflow& overflow : overflows)
    end = std::max(end, overflow.is_on_host == on_host ? overflow.end() : 0);
  return end;
}

std::string describe(const PassStep& step) {
  const auto& [pass, from, to] = step.placed;
  return fmt::format("{}{} ({} to {})", pass.kind == Kind::none ? "" : fmt::format("axis {}: ", pass.axis),
                     describe(step.plan), name_of(from), name_of(to));
}

Index lines_at_each_index(const PassStep& step) {
  return step.plan.lines.count() / step.placed.pass.source.shape[step.plan.lines.slowest_axis];
}

}  // namespace

Interval PassStep::lines_at(Interval part) const {
  return {part.first * lines_at_each_index(*this), part.count * lines_at_each_index(*this)};
}

Interval PassStep::part_of(Interval lines) const {
  return {lines.first / lines_at_each_index(*this), lines.count / lines_at_each_index(*this)};
}

std::string describe(std::span<const PassStep> fused) {
  if (fused.size() == 1 || fused.front().plan.method.is_long()) return describe(fused.front());
  return describe(fused.front()) + "; in the same trip, " + describe(fused.back());
}

std::size_t Resources::add_pass(const PlacedPass& placed, const Limits& limits) {
  return add(*this, {placed, plan_pass(placed.pass, limits)});
}

std::vector<std::size_t> Resources::add_passes(std::span<const PlacedPass> placed, const Limits& limits) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < placed.size(); ++i) {
    if (placed[i].pass.source.bytes() == 0) continue;
    const PlacedPass& first = placed[i];
    std::optional<FusedPair> pair =
        i + 1 < placed.size() ? plan_fusion(first, placed[i + 1], limits) : std::nullopt;
    if (pair) {
      ++i;
    } else {
      pair = plan_fusion(first.pass, limits);
    }
    if (pair) {
      add(*this, {first, std::move(pair->plans[0])});
      positions.push_back(add(*this, {placed[i], std::move(pair->plans[1]), pair->fusion}));
    } else {
      positions.push_back(add_pass(placed[i], limits));
    }
  }
  return positions;
}

std::span<const PassStep> Resources::run_with(std::size_t pass) const {
  return passes[pass].fusion ? std::span(passes).subspan(pass - 1, 2) : std::span(passes).subspan(pass, 1);
}

Bytes Resources::counter_bytes() const {
  Bytes bytes = 0;
  for (const PassStep& step : passes) bytes = std::max(bytes, step.fusion ? step.fusion->counter_bytes() : 0);
  return bytes;
}

void Resources::make_room_for(const std::array<Bytes, 2>& bytes) {
  std::ranges::transform(workspace, bytes, workspace.begin(), std::ranges::max);
}

std::array<Bytes, Resources::kBuffers> Resources::buffers() const {
  return {std::max(workspace[0], end_of(overflows, false)), workspace[1], scratch};
}

Bytes Resources::host_overflow_bytes() const { return end_of(overflows, true); }

std::array<Bytes, Resources::kBuffers + 1> Resources::buffer_offsets() const {
  std::array<Bytes, kBuffers + 1> offsets{};
  for (std::size_t i = 0; i < kBuffers; ++i) offsets.at(i + 1) = offsets.at(i) + aligned(buffers().at(i));
  return offsets;
}

Bytes Resources::largest_buffer() const {
  Bytes largest = std::ranges::max(buffers());
  if (residence == Residence::device) largest = std::max(largest, host_overflow_bytes());
  for (const Table& table : tables) largest = std::max(largest, table_bytes(table, precision));
  return largest;
}

MemoryUse Resources::memory(const Limits& limits) const {
  MemoryUse use{.tables = counter_bytes(), .reserve = driver_reserve(limits)};
  for (const Bytes bytes : buffers()) use.workspace += bytes;
  for (const Table& table : tables) use.tables += table_bytes(table, precision);
  use.host_workspace = host_workspace;
  (residence == Residence::host ? use.host_workspace : use.pinned_host) += host_overflow_bytes();
  return use;
}

}  // namespace weft
