#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/local_graph.hpp"
#include "tests/local/trial.hpp"
#include "tests/support/forwarding_driver.hpp"
#include "tests/support/test_device.hpp"

// Columns that several blocks share. A CPU runs each cluster as one large block.
namespace weft {
namespace {

using enum Kind;
using testing::AllOf;
using testing::HasSubstr;

constexpr std::string_view kAsOneBlock = R"(
#undef KERNEL
#undef THREAD
#undef BLOCK
#undef SHARED
#define KERNEL(threads, blocks) __kernel __attribute__((reqd_work_group_size({0} * {1}, 1, 1))) void
#define CLUSTER(blocks)
#define RANK ((i32)get_local_id(0) / {0})
#define THREAD ((i32)get_local_id(0) % {0})
#define BLOCK ((i32)get_group_id(0) * {1} + RANK)
#define SHARED(type, name, count) __local type all[{1}][count]; LOCAL type* const name = all[RANK]
#define IN_BLOCK(pointer, rank) all[rank]
#define CLUSTER_STARTED()
#define CLUSTER_BARRIER() BARRIER()
)";

int cluster_of(const KernelSource& kernel) {
  constexpr std::string_view kMark = " CLUSTER(";
  const std::size_t at = kernel.text.find(kMark);
  return at == std::string::npos ? 1 : std::stoi(kernel.text.substr(at + kMark.size()));
}

KernelSource as_one_block(KernelSource kernel) {
  const int cluster = cluster_of(kernel);
  if (cluster == 1) return kernel;
  kernel.text.insert(0, fmt::format(kAsOneBlock, kernel.threads, cluster));
  kernel.threads *= cluster;
  kernel.shared_bytes *= cluster;
  return kernel;
}

class JoinedKernel final : public Kernel {
 public:
  JoinedKernel(std::unique_ptr<Kernel> real, int cluster) : real_(std::move(real)), cluster_(cluster) {}
  void launch(Stream stream, Index blocks, std::span<const KernelArgument> arguments) override {
    EXPECT_EQ(blocks % cluster_, 0);
    real_->launch(stream, blocks / cluster_, arguments);
  }

 private:
  std::unique_ptr<Kernel> real_;
  int cluster_;
};

class JoiningDriver final : public ForwardingDriver {
 public:
  using ForwardingDriver::ForwardingDriver;

  [[nodiscard]] std::string compiler_identity() const override {
    return ForwardingDriver::compiler_identity() + std::string(kAsOneBlock);
  }
  [[nodiscard]] bool prefers_one_program() const override { return false; }
  Binary compile(std::span<const KernelSource> kernels) override {
    return ForwardingDriver::compile(std::array{as_one_block(kernels.front())});
  }
  std::vector<std::unique_ptr<Kernel>> load(const Binary& binary,
                                            std::span<const KernelSource> kernels) override {
    std::vector<std::unique_ptr<Kernel>> loaded =
        ForwardingDriver::load(binary, std::array{as_one_block(kernels.front())});
    loaded.front() = std::make_unique<JoinedKernel>(std::move(loaded.front()), cluster_of(kernels.front()));
    return loaded;
  }
};

class Clusters : public testing::Test {
 protected:
  void SetUp() override {
    if (test_device().info().is_gpu && limits_of(test_device()).largest_cluster == 1)
      GTEST_SKIP() << "This GPU has no clusters.";
    limits.shared_bytes = 8_KiB;
    limits.shared_bytes_per_unit = 32_KiB;
    limits.widest_run = 128;
    limits.largest_cluster = 8;
    limits.blocks_per_launch = 11;
  }

  [[nodiscard]] std::string run(const Transform& transform, Placement placement = Placement::in_place) const {
    const Device device =
        test_device().info().is_gpu
            ? with_limits(test_device(), limits)
            : detail::DeviceState{std::make_shared<JoiningDriver>(driver_of(test_device())), limits}.wrap();
    return expect_right(transform, {.placement = placement}, device);
  }

  Limits limits = modest_limits();
};

// The last tile is short. The first stage of 12 * 9 has an odd number of butterflies.
TEST_F(Clusters, ShareColumns) {
  EXPECT_THAT(run({{108, 37}, {c2c, none}}), HasSubstr("clusters of 2"));
  EXPECT_THAT(run({{135, 20}, {c2c, none}, f64}, Placement::out_of_place), HasSubstr("clusters of 3"));
  EXPECT_THAT(run({{2, 480, 16}, {none, c2c, none}}), HasSubstr("clusters of 8"));
}

TEST_F(Clusters, ShareRealColumns) {
  EXPECT_THAT(run({{192, 37}, {dct2, none}}), AllOf(HasSubstr("clusters of 2"), HasSubstr("dct3")));
  EXPECT_THAT(run({{216, 20}, {dst4, none}, f64}), HasSubstr("clusters of 2"));
}

TEST_F(Clusters, KeepSomeModes) {
  EXPECT_THAT(run({{108, 37}, {c2c, none}, f32, Norm::ortho, {71, 37}}), HasSubstr("clusters of 2"));
}

// A joined block cannot leave some of its parts out, so all rows' tiles here come in whole clusters.
TEST_F(Clusters, RunInAFusedKernel) {
  limits.shared_bytes = 47_KiB;
  limits.shared_bytes_per_unit = 96_KiB;
  limits.fusion_bytes = 600_KiB;
  limits.always_fuses = true;
  std::string report;
  const Transform transform{{3, 1024, 64}, {none, c2c, c2c}};
  for (; report.find("clusters") == std::string::npos && limits.fusion_rank < 10; ++limits.fusion_rank)
    report = describe(transform_graph(transform, {.placement = Placement::in_place}, limits, 1_GiB));
  --limits.fusion_rank;
  EXPECT_THAT(run(transform), AllOf(HasSubstr("clusters of"), HasSubstr("in the same trip")));
}

}  // namespace
}  // namespace weft
