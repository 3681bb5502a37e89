#include "tests/support/expect_error.hpp"
#include "tests/tomo/tilted_scans.hpp"
#include "tomo/plane_plan.hpp"
#include "transpose/communicator.hpp"

namespace weft::tomo {
namespace {

Values part_of(const Values& all, const Shape& shape, const Box& box) {
  Values part;
  for (Index line = 0; line < box.shape[0] * box.shape[1]; ++line) {
    const Index first =
        ((box.start[0] + line / box.shape[1]) * shape[1] + box.start[1] + line % box.shape[1]) * shape[2];
    part.insert(part.end(), all.begin() + first, all.begin() + first + shape[2]);
  }
  return part;
}

void expect_as_on_one_device(const Geometry& geometry, const ProjectorOptions& options,
                             bool has_planes_on_host) {
  Projector alone(test_device(), geometry);
  const Values volume = noise(alone.slice_box().size(), 1);
  const Values scan = projection_of(alone, volume);
  Projector projector(test_device(), MPI_COMM_WORLD, geometry, options);
  EXPECT_EQ(projector.memory().host_workspace > 0, has_planes_on_host);
  EXPECT_LE(projector.memory().device_total(), options.budget.value_or(kAnyBytes));
  const auto expect_part = [](const Values& found, const Values& all, const Box& whole_box, const Box& box) {
    if (box.size() == 0) return;
    EXPECT_LT(relative_error(found, part_of(all, whole_box.shape, box)), 1e-6);
  };
  Values slices = part_of(volume, alone.slice_box().shape, projector.slice_box());
  Values sinograms(projector.sinogram_box().size());
  if (options.residence == Residence::host) {
    projector.project(on_host(slices), on_host(sinograms));
    projector.back_project(on_host(sinograms), on_host(slices));
  } else {
    sinograms = projection_of(projector, slices);
    slices = back_projection_of(projector, sinograms);
  }
  expect_part(sinograms, scan, alone.sinogram_box(), projector.sinogram_box());
  expect_part(slices, back_projection_of(alone, scan), alone.slice_box(), projector.slice_box());
}

TEST(TiltedRanks, GiveTheValuesOfOneDevice) {
  const Geometry geometry{even_angles(23, 2 * pi), 19, 26, 12.2, 29, {}, 0.5, 14};
  expect_as_on_one_device(geometry, {}, false);
  PlanePlan least(geometry, Communicator(MPI_COMM_WORLD).size());
  least.block = 32;
  least.is_on_host = true;
  const Bytes budget = least.needs(limits_of(test_device())).memory.device_total();
  expect_as_on_one_device(geometry, {Residence::host, budget}, true);
}

TEST(TiltedRanks, MayHoldNothing) { expect_as_on_one_device({{0.1, 2}, 3, 4, {}, 2, {}, -0.3}, {}, false); }

TEST(TiltedRanks, HoldLessTheMoreTheyAre) {
  const Geometry geometry{even_angles(2048, 2 * pi), 2048, 2048, {}, {}, {}, 0.5};
  const auto bytes_on = [&](int ranks) { return PlanePlan(geometry, ranks).needs({}).memory.device_total(); };
  EXPECT_LT(bytes_on(8), bytes_on(1) * 13 / 100);
}

TEST(TiltedRanks, AllRefuseWhatOneHasWrong) {
  const bool is_last = Communicator(MPI_COMM_WORLD).rank() == 2;
  Geometry geometry{{0.1, 2}, 3, 4, {}, 2, {}, -0.3};
  Projector projector(test_device(), MPI_COMM_WORLD, geometry);
  Array<float> slices(test_device(), Communicator(MPI_COMM_WORLD).rank() == 1 ? 1 : 100);
  Array<float> sinograms(test_device(), 100);
  expect_error<UsageError>("On rank 1: The array `slices`", [&] { projector.project(slices, sinograms); });
  expect_error<MemoryError>("On rank 2", [&] {
    Projector(test_device(), MPI_COMM_WORLD, geometry, {.budget = is_last ? 1_KiB : 1_GiB});
  });
  if (is_last) geometry.angles[1] += 1e-9;
  expect_error<UsageError>("same geometry", [&] { Projector(test_device(), MPI_COMM_WORLD, geometry); });
}

}  // namespace
}  // namespace weft::tomo
