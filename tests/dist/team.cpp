#include "tests/dist/team.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "core/environment.hpp"
#include "dist/job.hpp"
#include "tests/dist/host_peers.hpp"
#include "tests/support/forwarding_driver.hpp"
#include "tests/support/resident_array.hpp"
#include "tests/support/test_device.hpp"
#include "tests/support/values.hpp"
#include "transpose/locality.hpp"
#include "transpose/names.hpp"

namespace weft {
namespace {

Device open_rank_device() {
  // Never closed, since retired plans outlive the tests.
  static const Device* const real = new Device(device_for_rank(MPI_COMM_WORLD, test_backend()));
  // NCCL wants a device for each rank of a machine.
  if (test_transport() == Transport::nccl && !real->info().is_gpu) {
    EXPECT_EQ(setenv("NCCL_HOSTID", std::to_string(world().rank()).c_str(), 1), 0);
  }
  const bool needs_pointers =
      test_transport() == Transport::nccl || test_transport() == Transport::mpi_device;
  return real->info().is_gpu ? *real : device_on(with_host_peers(driver_of(*real), needs_pointers));
}

struct End {
  Shape shape;
  Box box;
  Element element;
};

std::vector<std::byte> resized(std::vector<std::byte> bytes, Bytes size) {
  bytes.resize(size);
  return bytes;
}

// Against the largest value of the whole array, as on one rank.
double largest_error(const Values& got, const Values& wanted, const Values& all) {
  long double error = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const long double distance = std::abs(got[i] - wanted[i]);
    error = std::isnan(distance) ? INFINITY : std::max(error, distance);
  }
  return static_cast<double>(error /
                             std::abs(std::ranges::max(all, {}, [](const auto& z) { return std::norm(z); })));
}

// The same for the sum of squares, as if all other parts had errors like this one's.
double l2_error(const Values& got, const Values& wanted, const Values& all) {
  long double error = 0;
  long double norm = 0;
  for (std::size_t i = 0; i < got.size(); ++i) error += std::norm(got[i] - wanted[i]) / got.size();
  for (const auto& z : all) norm += std::norm(z) / all.size();
  return std::isnan(error) ? INFINITY : static_cast<double>(std::sqrt(error / norm));
}

}  // namespace

const Communicator& world() {
  static const Communicator all(MPI_COMM_WORLD);
  return all;
}

const Device& rank_device() {
  static const Device* const device = new Device(open_rank_device());
  return *device;
}

bool can_use_peers() { return driver_of(rank_device()).peer_access() != nullptr; }

std::optional<Transport> test_transport() {
  const std::string name = environment("WEFTFFT_TEST_TRANSPORT");
  return name.empty() ? std::nullopt : std::optional(parse_name<Transport>(name));
}

DeclaredNodes::DeclaredNodes(Index ranks_per_node) {
  EXPECT_EQ(setenv("WEFTFFT_NODE", std::to_string(world().rank() / ranks_per_node).c_str(), 1), 0);
}

DeclaredNodes::~DeclaredNodes() { EXPECT_EQ(unsetenv("WEFTFFT_NODE"), 0); }

std::vector<Box> random_tiling(Dice& dice, const Shape& shape, int count) {
  std::vector<Box> boxes{whole(shape)};
  while (std::ssize(boxes) < count) {
    Box& low = boxes[dice.between(0, std::ssize(boxes) - 1)];
    const Index axis = dice.between(0, std::ssize(shape) - 1);
    Box high = low;
    low.shape[axis] = dice.between(0, low.shape[axis]);
    high.start[axis] += low.shape[axis];
    high.shape[axis] -= low.shape[axis];
    boxes.push_back(high);
  }
  dice.shuffle(boxes);
  return boxes;
}

Values values_in(const Values& all, const Shape& shape, const Box& box) {
  const Shape strides = dense_strides(shape);
  Values part;
  for (Index flat = 0; flat < box.size(); ++flat) {
    Index at = 0;
    Index rest = flat;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= box.shape[axis]) {
      at += (box.start[axis] + rest % box.shape[axis]) * strides[axis];
    }
    part.push_back(all[at]);
  }
  return part;
}

namespace {

// `call` gets a direction, and one array or two.
template <class Calls>
void expect_right_calls(detail::Job& job, const Calls& call, const Device& device, const Transform& transform,
                        Placement placement, std::optional<double> tolerance) {
  SCOPED_TRACE(job.report());
  const Graph& graph = job.graph();
  const Transform complete = checked(transform);
  const bool in_place = placement == Placement::in_place;
  End from{complete.shape, graph.input_box, graph.signature.input.form.element};
  End to{output_shape(complete), graph.output_box, graph.signature.output.form.element};
  for (const Direction direction : kDirections) {
    const Values all = random_values(product(from.shape), from.element, 3);
    const std::vector<std::byte> mine = encode(values_in(all, from.shape, from.box), from.element);
    const Bytes result_bytes = to.box.size() * bytes_of(to.element);
    ResidentArray first(device, graph.mode, in_place ? resized(mine, graph.signature.capacity()) : mine);
    ResidentArray second(device, graph.mode, resized({}, in_place ? 0 : result_bytes));
    const View source = first.view().as(from.element);
    const View target = second.view().as(to.element);
    in_place ? call(direction, source) : call(direction, source, target);
    job.synchronize(std::chrono::minutes(1));

    const Values wanted = reference_transform(complete, direction, all);
    const Values got = decode(resized((in_place ? first : second).bytes(), result_bytes), to.element);
    const Values part = values_in(wanted, to.shape, to.box);
    EXPECT_LT(tolerance ? l2_error(got, part, wanted) : largest_error(got, part, wanted),
              tolerance.value_or(error_bound(complete)))
        << name_of(direction);
    if (placement == Placement::out_of_place) {
      EXPECT_TRUE(first.bytes() == mine) << "The source array was changed.";
    }
    std::swap(from, to);
  }
}

}  // namespace

void expect_right(Plan& plan, const Device& device, const Transform& transform, Placement placement,
                  std::optional<double> tolerance) {
  const auto call = [&](Direction direction, auto... arrays) {
    direction == Direction::forward ? plan.forward(arrays...) : plan.inverse(arrays...);
  };
  expect_right_calls(detail::Job::of(plan), call, device, transform, placement, tolerance);
}

void expect_right(detail::Job& job, const Device& device, const Transform& transform, Placement placement) {
  const auto call = [&](Direction direction, auto... arrays) { job.call(direction, {}, arrays...); };
  expect_right_calls(job, call, device, transform, placement, {});
}

}  // namespace weft
