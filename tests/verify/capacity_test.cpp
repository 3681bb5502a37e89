#include "verify/capacity.hpp"

#include <gmock/gmock.h>

namespace weft::verify {
namespace {

Case cube(Index side, Data data) {
  return {checked({.shape = {side, side, side}}), Placement::out_of_place, data};
}

TEST(Capacity, ASmallGpuGetsFewWorkers) {
  const Capacity capacity =
      capacity_of(NodeShare{}, {.device = {.is_gpu = true}, .free_memory = 2_GiB}, {}, 1);
  EXPECT_EQ(capacity.jobs, 1);
  EXPECT_LT(capacity.room.device, 2_GiB);
}

TEST(Capacity, OuterProductsLetASmallHostCheckAHugeArray) {
  const Capacity capacity{.host_limit = 2_GiB};
  EXPECT_EQ(capacity.host_shortfall(cube(1300, Data::outer), 1), std::nullopt);
  EXPECT_THAT(capacity.host_shortfall(cube(1300, Data::random), 1),
              testing::Optional(testing::HasSubstr("there are 2 GiB")));
  EXPECT_GT(capacity.need_of({cube(1300, Data::outer)}).device, 2 * 1300LL * 1300 * 1300 * 8);
}

TEST(Capacity, OnACpuTheArraysCountAsHostMemory) {
  const Capacity capacity{.host_limit = 2_GiB, .device_is_host = true};
  EXPECT_NE(capacity.host_shortfall(cube(1300, Data::outer), 1), std::nullopt);
}

}  // namespace
}  // namespace weft::verify
