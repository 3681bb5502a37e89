#include "nufft/job.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/box.hpp"
#include "core/fail.hpp"
#include "core/fork_guard.hpp"
#include "core/host_memory.hpp"
#include "dist/mpi_ranks.hpp"
#include "dist/options.hpp"
#include "dist/tuning.hpp"
#include "graph/local_graph.hpp"
#include "graph/space.hpp"
#include "transpose/agreement.hpp"

namespace weft::detail {

using nufft::Coordinates;

NufftJob::NufftJob(Device device, std::optional<MPI_Comm> comm, const NonuniformTransform& transform,
                   const NufftOptions& options)
    : device_(std::move(device)),
      world_(comm ? begin_making(*comm) : Communicator()),
      order_(comm ? CallOrder::of(*comm) : nullptr),
      budget_(options.memory_budget) {
  std::vector<nufft::Design> designs;
  together(world_, [&] {
    const NonuniformTransform complete = nufft::checked(transform);
    if (!comm && (options.grid || options.transport))
      fail<UsageError>("The options for grids and transports need a communicator.");
    if (is_double(complete.element) && !(limits_of(device_).has_f64 && limits_of(device_).adds_doubles))
      fail<UsageError>("{} has no double precision, or cannot add it atomically.", device_.info().name);
    designs = nufft::designs_for(complete, options.points.value_or(product(complete.modes)));
  });
  const std::string title = nufft::describe(designs.front().transform);
  require_same(world_, options.points ? fmt::format("{} for {} points", title, *options.points) : title,
               "transform and options");

  // A coarser grid may fit where a faster one does not.
  for (const nufft::Design& design : designs) {
    design_ = design;
    try {
      start(options);
      break;
    } catch (const MemoryError& error) {
      transform_.reset();
      grid_.reset();
      if (&design == &designs.back())
        fail<MemoryError>("A {} does not fit on any grid. {}", title, error.what());
    }
  }
  ranks_->accept_calls(title);
}

std::unique_ptr<Runnable> NufftJob::start_transform(const NufftOptions& options) const {
  // The default budget must not count the caller's modes, which may exist already.
  const Options all{.memory_budget = budget_,
                    .arrays_allocated = true,
                    .grid = options.grid,
                    .transport = options.transport,
                    .ghosts = design_.ghosts(),
                    .formulas = design_.corrections()};
  if (world_.handle() == MPI_COMM_NULL) {
    Graph graph =
        transform_graph(design_.grid_transform(), local_options_of(all), limits_of(device_),
                        device_.free_memory(), host_allowance(available_host_memory()), design_.gridding());
    return std::make_unique<LocalJob>(device_, std::move(graph), std::nullopt);
  }
  Request request = agreed_request(world_, design_.grid_transform(), all);
  request.problem.gridding = design_.gridding();
  return runnable_of(start_job(device_, order_, world_, request));
}

void NufftJob::start(const NufftOptions& options) {
  transform_ = start_transform(options);
  const Box& box = transform_->graph().input_box;
  check_budget(memory(), "");
  const std::vector<Box> boxes = world_.size() > 1 ? world_.gather_boxes(box) : std::vector{box};
  together(world_, [&] {
    grid_.emplace(device_, element(), with_ghosts(box, design_.ghosts()).size());
    calls_.emplace(driver_of(device_), transform_->graph());
    frame_.emplace(device_, design_, boxes, world_.rank());
    gridder_.emplace(device_, design_, *frame_);
    if (world_.size() > 1) router_.emplace(device_, design_, *frame_, world_, order_, options.transport);
  });
  ranks_ = SpaceState::of(space_among(order_, {design_.grid, box, element()})).ranks->join();
}

MemoryUse NufftJob::memory_with(Index points, Bytes point_bytes) const {
  const Graph& graph = transform_->graph();
  MemoryUse use = graph.memory;
  // The grid is the graph's input, but none of the caller's arrays.
  use.arrays = design_.transform.batch * (mode_box().size() + points) * bytes_of(element());
  use.workspace += with_ghosts(graph.input_box, design_.ghosts()).size() * bytes_of(element());
  use.tables += point_bytes;
  if (router_) use.pinned_host += router_->pinned_bytes();
  return use;
}

void NufftJob::check_budget(const MemoryUse& use, std::string_view why) const {
  together(world_, [&] {
    if (budget_ && use.device_total() > *budget_)
      fail<MemoryError>("With a grid of {}{}, it needs {} on the device ({}); the budget is {}.",
                        format_shape(design_.grid), why, format_bytes(use.device_total()), describe(use),
                        format_bytes(*budget_));
  });
}

void NufftJob::check_open(Stream stream) const {
  if (!grid_) fail<UsageError>("The non-uniform transform has been closed.");
  driver_of(device_).check_stream(stream);
}

Coordinates NufftJob::checked_points(const std::vector<View>& coordinates, Stream stream) const {
  check_open(stream);
  refuse_capture(driver_of(device_), stream, "it sorts points");
  if (std::ssize(coordinates) != design_.axes())
    fail<UsageError>("The modes have {} axes, so the points need as many arrays of coordinates, not {}.",
                     design_.axes(), coordinates.size());
  Coordinates points{.count = coordinates.front().size()};
  if (points.count > nufft::kMostPoints)
    fail<UsageError>("A rank has {} points, and the limit is {}.", points.count, nufft::kMostPoints);
  for (const View& view : coordinates) {
    if (view.size() != points.count)
      fail<UsageError>("The arrays of coordinates have {} and {} elements, and need one for each point.",
                       points.count, view.size());
    check_array(driver_of(device_), view,
                {.name = "array of coordinates", .element = real_of(element()), .size = points.count});
    points.axes.push_back(points.count > 0 ? address_of(view) : Address());
  }
  return points;
}

// The earlier points stay until the new ones are known to be usable, and to fit the budget.
void NufftJob::set_points(const std::vector<View>& coordinates, Stream stream) {
  refuse_forked_child();
  Coordinates points;
  RunLengths runs;
  std::vector<std::int32_t> counts;
  std::unique_lock turn(turn_, std::defer_lock);
  const auto check = [&] {
    points = checked_points(coordinates, stream);
    // The counting waits for this stream, and so for all calls that use the earlier points.
    gridder_->kernels().begin(stream);
    if (router_) runs.leaving = router_->count(points, stream);
    if (!router_) counts = gridder_->count(points, stream);
  };
  if (world_.size() == 1) turn.lock();
  ranks_->call("set_points", "", check, [] {});

  Index held = points.count;
  Bytes transient = gridder_->sorting_bytes();
  if (router_) {
    runs.arriving = world_.swap(runs.leaving);
    held = std::reduce(runs.arriving.begin(), runs.arriving.end());
    transient += held * design_.axes() * bytes_of(element());
  }
  const std::string why = fmt::format(" and {} points in this rank's part of it", held);
  together(world_, [&] {
    if (held > nufft::kMostPoints)
      fail<UsageError>("{} points lie in one rank's part of the grid, and the limit is {}.", held,
                       nufft::kMostPoints);
  });
  check_budget(memory_with(points.count, nufft::Gridder::bytes_for(design_, held) + transient +
                                             (router_ ? nufft::Router::bytes_for(design_, runs) : 0)),
               why);

  points_.reset();
  point_bytes_ = held_points_ = 0;
  gridder_->drop_points();
  try {
    router_ ? take_routed_points(points, runs, stream) : gridder_->sort(points, std::move(counts), stream);
  } catch (const MemoryError& error) {
    fail<MemoryError>(
        "There is no room for the points, of which up to {} lie in one rank's part of the grid. {}",
        std::ranges::max(world_.gather(held)), error.what());
  }
  points_ = points.count;
  held_points_ = held;
  point_bytes_ = nufft::Gridder::bytes_for(design_, held) + (router_ ? router_->bytes() : 0);
}

void NufftJob::take_routed_points(const Coordinates& points, const RunLengths& runs, Stream stream) {
  Driver& driver = driver_of(device_);
  router_->drop_points();
  router_->route(points, runs, stream);
  Coordinates held{.count = std::reduce(runs.arriving.begin(), runs.arriving.end()), .stride = 2};
  const Bytes bytes = held.count * bytes_of(element());
  std::vector<std::unique_ptr<Buffer>> buffers;
  together(world_, [&] {
    while (buffers.size() < points.axes.size())
      held.axes.push_back(buffers.emplace_back(driver.allocate(bytes))->address());
  });
  for (std::size_t axis = 0; axis < points.axes.size(); ++axis) {
    router_->send(points.axes[axis], true, stream);
    driver.copy(stream, held.axes[axis], router_->arrived(), bytes);
  }
  // This wait notices a rank that has failed, and the agreement below would not.
  driver.finish(stream);
  together(world_, [&] { gridder_->sort(held, gridder_->count(held, stream), stream); });
}

void NufftJob::run(Direction direction, const View& values, const View& modes, Stream stream) {
  refuse_forked_child();
  const bool is_type1 = direction == Direction::forward;
  const Index batch = design_.transform.batch;
  const auto check = [&] {
    check_open(stream);
    if (!points_) fail<UsageError>("There are no points. Call set_points() first.");
    const ArrayUse at_points{
        .name = "array of values", .element = element(), .size = batch * *points_, .is_written = !is_type1};
    const ArrayUse in_box{.name = "array of modes",
                          .element = element(),
                          .size = batch * mode_box().size(),
                          .is_written = is_type1};
    const Driver& driver = driver_of(device_);
    if (overlap(check_array(driver, values, at_points), at_points.bytes, check_array(driver, modes, in_box),
                in_box.bytes))
      fail<UsageError>("The arrays of values and of modes overlap.");
  };
  // Threads take turns on one rank. On several, the agreement refuses those that share it.
  std::unique_lock turn(turn_, std::defer_lock);
  if (world_.size() == 1) turn.lock();
  ranks_->call(is_type1 ? "type1" : "type2", "", check, [] {});

  const Index count = points_.value();
  gridder_->kernels().begin(stream);
  for (Index item = 0; item < batch; ++item) {
    run_one(direction, count > 0 ? address_of(values) + item * count * bytes_of(element()) : Address(),
            modes.part(item * mode_box().size(), mode_box().size()), stream);
  }
  gridder_->kernels().end(stream);
}

void NufftJob::run_one(Direction direction, Address values, const View& modes, Stream stream) {
  const bool is_type1 = direction == Direction::forward;
  const View grid = grid_->view();
  const Address held = router_ ? router_->arrived() : values;
  if (router_ && is_type1) router_->send(values, false, stream);
  transform_->call_with(direction, [&] {
    Call call = calls_->check(
        {direction, {is_type1 ? &grid : &modes, 1}, std::span(is_type1 ? &modes : &grid, 1), stream}, {});
    call.gridding = [=, this](Address cells) {
      is_type1 ? gridder_->spread(held, cells, stream) : gridder_->interpolate(cells, held, stream);
    };
    return call;
  });
  if (router_ && !is_type1) router_->send_back(values, stream);
}

void NufftJob::synchronize(Timeout timeout) {
  transform_->synchronize(timeout);
  if (gridder_) gridder_->kernels().synchronize(timeout);
}

void NufftJob::close() {
  const std::scoped_lock turn(turn_);
  if (!grid_) return;
  transform_->close();
  gridder_.reset();
  if (router_) router_->drop_points();
  router_.reset();
  grid_.reset();
}

std::string NufftJob::report() const {
  return fmt::format(
      "{}\ngrid: {}, with a Kaiser-Bessel window of {} cells\npoints: {} of this rank's, {} in its part of "
      "the grid\n"
      "memory: {}\n\nThe grid's transform is a {}",
      nufft::describe(design_.transform), format_shape(design_.grid), design_.window.width,
      points_.value_or(0), held_points_, describe(memory()), transform_->report());
}

}  // namespace weft::detail
