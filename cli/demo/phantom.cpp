// weftfft-phantom make FILE    writes a 3D Shepp-Logan head phantom
// weftfft-phantom check FILE   prints how far a volume is from it, and fails if that is beyond rounding

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <iostream>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include "cli/measurement.hpp"
#include "cli/program.hpp"
#include "core/box.hpp"
#include "core/text.hpp"
#include "io/reader.hpp"
#include "io/writer.hpp"

namespace weft::cli {
namespace {

using Point = std::array<double, 3>;

/// Coordinates are z, y and x, from -1 to 1.
struct Ellipsoid {
  double density;
  Point centre;
  Point radii;
  /// About the z axis.
  double degrees;

  [[nodiscard]] bool contains(const Point& point) const {
    const double angle = degrees * std::numbers::pi / 180;
    const double y = point[1] - centre[1];
    const double x = point[2] - centre[2];
    return std::hypot((point[0] - centre[0]) / radii[0],
                      (y * std::cos(angle) - x * std::sin(angle)) / radii[1],
                      (x * std::cos(angle) + y * std::sin(angle)) / radii[2]) <= 1;
  }
};

constexpr auto kHead = std::to_array<Ellipsoid>({
    {1.0, {0, 0, 0}, {0.81, 0.92, 0.69}, 0},
    {-0.8, {0, -0.0184, 0}, {0.78, 0.874, 0.6624}, 0},
    {-0.2, {0, 0, 0.22}, {0.22, 0.31, 0.11}, -18},
    {-0.2, {0, 0, -0.22}, {0.28, 0.41, 0.16}, 18},
    {0.1, {0, 0.35, 0}, {0.41, 0.25, 0.21}, 0},
    {0.1, {0, 0.1, 0}, {0.05, 0.046, 0.046}, 0},
    {0.1, {0, -0.1, 0}, {0.05, 0.046, 0.046}, 0},
    {0.1, {0, -0.605, -0.08}, {0.05, 0.023, 0.046}, 0},
    {0.1, {0, -0.605, 0}, {0.02, 0.023, 0.023}, 0},
    {0.1, {0, -0.605, 0.06}, {0.02, 0.046, 0.023}, 0},
});

// The phantom's values in a box, row by row from the top. The largest is 1.
std::vector<float> phantom_in(const Box& box, const Shape& shape) {
  const auto coordinate = [&](int axis, Index offset) {
    return static_cast<double>(2 * (box.start[axis] + offset) + 1) / static_cast<double>(shape[axis]) - 1;
  };
  std::vector<float> values;
  for (Index z = 0; z < box.shape[0]; ++z) {
    for (Index y = 0; y < box.shape[1]; ++y) {
      for (Index x = 0; x < box.shape[2]; ++x) {
        const Point point{coordinate(0, z), -coordinate(1, y), coordinate(2, x)};
        double density = 0;
        for (const Ellipsoid& part : kHead) density += part.contains(point) ? part.density : 0;
        values.push_back(static_cast<float>(density));
      }
    }
  }
  return values;
}

Box my_slab(const Communicator& comm, const Shape& shape) {
  return slice(whole(shape), 0, comm.rank(), comm.size());
}

void make(const Communicator& comm, const std::string& path) {
  const NewDataset dataset{.shape = {64, 256, 256}};
  const auto fill = [&](const Piece& piece, std::span<std::byte> bytes) {
    std::memcpy(bytes.data(), phantom_in(piece.box, dataset.shape).data(), bytes.size());
  };
  PendingFile file(comm, {path}, dataset.file_bytes());
  write_dataset(comm, file, dataset, {.box = my_slab(comm, dataset.shape), .source = fill});
  file.commit();
}

void check(const Communicator& comm, const std::string& path) {
  const DatasetReader reader(comm, parse_location(path));
  const Shape& shape = reader.shape();
  if (shape.size() != 3) fail<UsageError>("{} is {}, which is no volume.", path, format_shape(shape));

  double mine = 0;
  reader.read(my_slab(comm, shape), f32, [&](const Piece& piece, std::span<const std::byte> bytes) {
    const std::vector<float> expected = phantom_in(piece.box, shape);
    std::vector<float> found(expected.size());
    std::memcpy(found.data(), bytes.data(), bytes.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      const double distance = std::abs(found[i] - expected[i]);
      mine = std::isnan(distance) ? std::numeric_limits<double>::infinity() : std::max(mine, distance);
    }
  });
  const double error = std::ranges::max(comm.gather(mine));
  const double bound = round_trip_bound(checked({.shape = shape}));
  if (error > bound) fail<Error>("{} is off by {:.1e}, and the bound is {:.1e}.", path, error, bound);
  if (comm.rank() == 0) {
    std::cout << fmt::format("error      {:.1e} of the largest value (bound {:.1e})\n", error, bound);
  }
}

void run_phantom(const Communicator& comm, const Words& arguments) {
  if (arguments.size() == 2 && arguments[0] == "make") return make(comm, arguments[1]);
  if (arguments.size() == 2 && arguments[0] == "check") return check(comm, arguments[1]);
  fail<UsageError>("Usage: weftfft-phantom make|check FILE");
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) { return weft::cli::run_program(argc, argv, weft::cli::run_phantom); }
