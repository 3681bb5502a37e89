#include "nufft/router.hpp"

#include <algorithm>
#include <numeric>

#include "dist/tuning.hpp"
#include "transpose/agreement.hpp"

namespace weft::nufft {
namespace {

Index size_of(const RunLengths& runs) {
  return std::reduce(runs.leaving.begin(), runs.leaving.end()) +
         std::reduce(runs.arriving.begin(), runs.arriving.end());
}

}  // namespace

Router::Router(const Device& device, const Design& design, const Frame& frame, const Communicator& world,
               std::shared_ptr<CallOrder> order, std::optional<Transport> transport)
    : frame_(frame),
      world_(world),
      order_(std::move(order)),
      transport_(transport),
      element_(design.transform.element),
      kernels_(device, route_kernels(design, limits_of(device))) {}

std::vector<Index> Router::count(const Coordinates& points, Stream stream) const {
  std::vector<std::int32_t> counts(world_.size() + 1);
  frame_.launch(kernels_, routing, points, counts, false, stream, frame_.cuts, frame_.owners, Address());
  check_usable(counts);
  return {counts.begin(), counts.end() - 1};
}

// The exchange's workspace is as large as the routed values.
Bytes Router::bytes_for(const Design& design, const RunLengths& runs) {
  return std::reduce(runs.leaving.begin(), runs.leaving.end()) * Frame::kCountBytes +
         2 * size_of(runs) * bytes_of(design.transform.element);
}

void Router::route(const Coordinates& points, const RunLengths& runs, Stream stream) {
  const Device& device = kernels_.device();
  together(world_, [&] {
    count_ = points.count;
    slots_ = driver_of(device).allocate(count_ * Frame::kCountBytes);
    routed_ = driver_of(device).allocate(size_of(runs) * bytes_of(element_));
    std::vector<std::int32_t> starts(world_.size() + 1);
    std::exclusive_scan(runs.leaving.begin(), runs.leaving.end(), starts.begin(), Index{0});
    frame_.launch(kernels_, routing, points, starts, true, stream, frame_.cuts, frame_.owners, slots_);
  });

  // To the planner, the ranks' buffers are the boxes of one flat array.
  Request request;
  request.problem.placement = Placement::in_place;
  request.problem.is_redistribution = true;
  request.problem.runs = runs;
  request.terms.arrays_allocated = true;
  request.terms.mode = Mode::fast;
  request.transport = transport_;
  Index all = 0;
  for (const Index size : world_.gather(size_of(runs))) {
    request.problem.input_boxes.push_back({{all}, {size}});
    all += size;
  }
  request.problem.output_boxes = request.problem.input_boxes;
  request.problem.transform = {{std::max<Index>(all, 1)}, {Kind::none}, element_};
  exchange_ = start_job(device, order_, world_, request);
}

void Router::drop_points() {
  if (exchange_) exchange_->close();
  exchange_.reset();
  slots_.reset();
  routed_.reset();
}

void Router::exchange(Direction direction, Stream stream) const {
  exchange_->call_with(direction,
                       [&] { return Call{direction, routed_->address(), routed_->address(), stream}; });
}

void Router::send(Address given, bool are_coordinates, Stream stream) const {
  kernels_.launch(moving, stream, count_, given, routed_, slots_, count_, Index{are_coordinates ? 1 : 0},
                  Index{0});
  exchange(Direction::forward, stream);
}

void Router::send_back(Address given, Stream stream) const {
  exchange(Direction::inverse, stream);
  kernels_.launch(moving, stream, count_, given, routed_, slots_, count_, Index{0}, Index{1});
}

}  // namespace weft::nufft
