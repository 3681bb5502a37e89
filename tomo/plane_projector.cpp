#include "tomo/plane_projector.hpp"

#include <algorithm>

#include "local/planner/resources.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

constexpr Bytes kRealBytes = sizeof(float);

PlanePlan agreed_plan(const Communicator& world, const Geometry& geometry, const Budget& budget,
                      const Limits& limits) {
  PlanePlan plan = together(world, [&] { return plan_planes(geometry, world.size(), budget, limits); });
  plan.block = std::ranges::min(world.gather(plan.block));
  together(world, [&] { check_fits(plan, budget, limits); });
  return plan;
}

// From a block's part of all planes on each rank, to all ranks' blocks of a rank's own planes.
Redistribution transpose_of(const PlanePlan& plan, int rank) {
  const Shape shape{plan.planes().length, plan.ranks() * plan.block};
  return {shape, cf32, slice(whole(shape), 1, rank, plan.ranks()),
          slice(whole(shape), 0, rank, plan.ranks())};
}

// Those of a rank's lines that are in a block, counted from the rank's first.
Interval lines_in_block(const LayerStack& stack, Index rank, Index first, Index block) {
  return {first, std::clamp<Index>(stack.lines.size(rank) - first, 0, block / stack.line_length)};
}

}  // namespace

PlaneProjector::PlaneProjector(const Device& device, MPI_Comm comm, const Communicator& world,
                               const Geometry& geometry, const Budget& budget,
                               std::optional<Transport> transport)
    : device_(device),
      rank_(world.rank()),
      has_host_arrays_(budget.terms.residence == Residence::host),
      plan_(agreed_plan(world, geometry, budget, limits_of(device))) {
  Driver& driver = driver_of(device);
  if (world.size() > 1) {
    // It may take all that the rest leaves.
    const Redistribution transpose = transpose_of(plan_, rank_);
    const MemoryUse all = plan_.needs(limits_of(device)).memory;
    const Bytes arrays = (transpose.source_box.size() + transpose.target_box.size()) * kComplexBytes;
    const Bytes own = arrays + plan_.exchange_bytes() + driver_reserve(limits_of(device));
    exchange_.emplace(device, comm, transpose,
                      RedistributeOptions{.memory_budget = own + budget.device_bytes({}) - all.workspace,
                                          .host_budget = budget.host_bytes({}) - all.host_workspace,
                                          .transport = transport});
  }
  together(world, [&] {
    const Bytes stored = plan_.planes().size(rank_) * plan_.slot_size() * kComplexBytes;
    if (!plan_.is_on_host) store_ = driver.allocate(stored);
    if (plan_.is_on_host && stored > 0) {
      host_store_.resize(stored);
      pinned_ = driver.pin(host_store_);
    }
    while (buffers_.size() < 2) buffers_.emplace_back(device, cf32, plan_.buffer_size());
    of_volume_.emplace(device, plan_, true);
    of_scan_.emplace(device, plan_, false);
    gridder_.emplace(device, plan_.batch, geometry.angles);
  });
}

MemoryUse PlaneProjector::memory() const {
  MemoryUse use = plan_.needs(limits_of(device_)).memory;
  if (!exchange_) return use;
  const MemoryUse exchange = exchange_->memory();
  use.workspace += exchange.workspace + exchange.tables - plan_.exchange_bytes();
  use.reserve = exchange.reserve - driver_reserve(limits_of(device_));
  use.pinned_host = exchange.pinned_host;
  return use;
}

void PlaneProjector::project(Address slices, Address sinograms, Stream stream) {
  run({plan_.volume, *of_volume_, slices, true}, {plan_.scan, *of_scan_, sinograms, false},
      &SliceGridder::project, stream);
}

void PlaneProjector::back_project(Address sinograms, Address slices, Stream stream) {
  run({plan_.scan, *of_scan_, sinograms, false}, {plan_.volume, *of_volume_, slices, true},
      &SliceGridder::back_project, stream);
}

void PlaneProjector::run(const End& source, const End& target,
                         void (SliceGridder::*grid)(const SliceGridder::Arrays&, Stream), Stream stream) {
  const Index own = plan_.planes().size(rank_);
  const Index slot = plan_.slot_size();
  const auto queue = [&] {
    pass_blocks(source, Way::into_planes, stream);
    for (Index first = 0; first < own; first += plan_.batch.slices) {
      const Index count = std::min(plan_.batch.slices, own - first);
      const Address planes =
          plan_.is_on_host ? address_of(buffers_[0]) : store_->address() + first * slot * kComplexBytes;
      const Bytes bytes = count * slot * kComplexBytes;
      if (plan_.is_on_host)
        copy_stored(first * slot, planes, {1, bytes, bytes, bytes}, Way::out_of_planes, stream);
      ((*gridder_).*grid)({planes, 2 * slot, planes, 2 * slot, 2 * plan_.scan.line_length, count,
                           plan_.planes().start(rank_) + first},
                          stream);
      if (plan_.is_on_host)
        copy_stored(first * slot, planes, {1, bytes, bytes, bytes}, Way::into_planes, stream);
    }
    pass_blocks(target, Way::out_of_planes, stream);
  };
  gridder_->kernels().begin(stream);
  // The caller may free host arrays after an error, so no copy may be left under way.
  run_each(
      queue, [&] { gridder_->kernels().end(stream); },
      [&] {
        if (has_host_arrays_) driver_of(device_).finish(stream);
      });
}

void PlaneProjector::pass_blocks(const End& end, Way way, Stream stream) {
  const View mine = buffers_[end.transform.plane_buffer()];
  const View theirs = exchange_ ? buffers_[1 - end.transform.plane_buffer()].view() : mine;
  for (Index first = 0; first < end.stack.lines.size(0); first += plan_.block / end.stack.line_length) {
    const Interval lines = lines_in_block(end.stack, rank_, first, plan_.block);
    if (way == Way::into_planes) {
      transform_block(end, lines, way, stream);
      if (exchange_) exchange_->run(mine, theirs, stream);
      copy_block(end.stack, first, theirs, way, stream);
    } else {
      copy_block(end.stack, first, theirs, way, stream);
      if (exchange_) exchange_->adjoint(theirs, mine, stream);
      transform_block(end, lines, way, stream);
    }
  }
}

void PlaneProjector::transform_block(const End& end, Interval lines, Way way, Stream stream) {
  if (lines.count == 0) return;
  const Index length = end.stack.line_length;
  const auto block_of = [&](Address array, Index held, Index first) {
    const Index line_pitch = end.has_layers_first ? length : end.stack.layers * length;
    return LineBlock{array + first * line_pitch * kRealBytes, lines.count,
                     end.has_layers_first ? held * length : length, line_pitch};
  };
  const std::array<View, 2> buffers{buffers_[0], buffers_[1]};
  const LineBlock given = block_of(end.array, end.stack.lines.size(rank_), lines.first);
  const LineBlock block = has_host_arrays_ ? block_of(address_of(buffers[0]), lines.count, 0) : given;
  const Bytes run = lines.count * block.line_pitch * kRealBytes;
  const Rows rows = end.has_layers_first ? Rows{end.stack.layers, run, given.layer_pitch * kRealBytes, run}
                                         : Rows{1, run, run, run};
  if (way == Way::into_planes) {
    if (has_host_arrays_) driver_of(device_).upload_rows(stream, block.start, pointer_to(given.start), rows);
    end.transform.to_planes(block, buffers, stream);
  } else {
    end.transform.from_planes(buffers, block, stream);
    if (has_host_arrays_)
      driver_of(device_).download_rows(stream, pointer_to(given.start), block.start, rows);
  }
}

// The buffer has a block of each rank for each of this rank's planes.
void PlaneProjector::copy_block(const LayerStack& stack, Index first_line, const View& buffer, Way way,
                                Stream stream) {
  for (Index rank = 0; rank < plan_.ranks(); ++rank) {
    const Index values = lines_in_block(stack, rank, first_line, plan_.block).count * stack.line_length;
    const Rows rows{plan_.planes().size(rank_), values * kComplexBytes, plan_.slot_size() * kComplexBytes,
                    plan_.ranks() * plan_.block * kComplexBytes};
    if (rows.count > 0 && rows.bytes > 0)
      copy_stored((stack.lines.start(rank) + first_line) * stack.line_length,
                  address_of(buffer) + rank * plan_.block * kComplexBytes, rows, way, stream);
  }
}

// `stored` counts complex values, and the rows' host pitch is that of the store, wherever it is.
void PlaneProjector::copy_stored(Index stored, Address buffer, const Rows& rows, Way way, Stream stream) {
  Driver& driver = driver_of(device_);
  if (plan_.is_on_host) {
    std::byte* const place = &host_store_[stored * kComplexBytes];
    return way == Way::into_planes ? driver.download_rows(stream, place, buffer, rows)
                                   : driver.upload_rows(stream, buffer, place, rows);
  }
  Pitched to{store_->address() + stored * kComplexBytes, rows.host_pitch};
  Pitched from{buffer, rows.device_pitch};
  if (way == Way::out_of_planes) std::swap(to, from);
  driver.copy_rows(stream, to, from, rows.count, rows.bytes);
}

}  // namespace weft::tomo
