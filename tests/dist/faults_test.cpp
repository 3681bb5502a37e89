#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>

#include "core/box.hpp"
#include "dist/job.hpp"
#include "dist/retirement.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/forwarding_driver.hpp"

// For four ranks. Each expectation holds on all of them, though the fault strikes one.
namespace weft {
namespace {

using testing::HasSubstr;

const Options kSlabs{.grid = Grid{4, 1}};

bool is_rank(int rank) { return world().rank() == rank; }

enum class Fault { none, allocate, compile, lose_stores, share_workspace, no_files, hidden, enter };

class FaultyDriver final : public ForwardingDriver {
 public:
  FaultyDriver(Fault fault, int rank)
      : ForwardingDriver(driver_of(rank_device())), fault_(fault), strikes_(is_rank(rank)) {}

  std::unique_ptr<Buffer> allocate(Bytes bytes) override {
    if (strikes(Fault::allocate)) throw MemoryError("planted");
    return std::make_unique<Counted>(ForwardingDriver::allocate(bytes), bytes, allocated);
  }
  // A new identity keeps the cache out of it.
  [[nodiscard]] std::string compiler_identity() const override {
    return ForwardingDriver::compiler_identity() + (fault_ == Fault::compile ? salt : "");
  }
  Binary compile(std::span<const KernelSource> kernels) override {
    if (strikes(Fault::compile)) throw DeviceError("planted");
    compiled += std::ssize(kernels);
    return ForwardingDriver::compile(kernels);
  }
  void while_current(const std::function<void()>& work) const override {
    if (strikes(Fault::enter) && entries_until_fault-- == 0) throw DeviceError("planted");
    ForwardingDriver::while_current(work);
  }

  std::unique_ptr<Buffer> allocate_as_file(Bytes bytes) override {
    if (strikes(Fault::no_files)) throw DeviceError("planted");
    return std::make_unique<Counted>(ForwardingDriver::allocate_as_file(bytes), bytes, allocated);
  }
  MemoryTicket share(Address buffer) override {
    if (strikes(Fault::share_workspace) && shared_++ > 0) throw DeviceError("planted");
    return ForwardingDriver::share(buffer);
  }
  std::unique_ptr<Buffer> map(const MemoryTicket& ticket) override {
    if (strikes(Fault::hidden)) throw DeviceError("planted");
    return ForwardingDriver::map(ticket);
  }
  [[nodiscard]] std::string identity() const override {
    return fault_ == Fault::hidden ? std::to_string(world().rank()) : ForwardingDriver::identity();
  }
  [[nodiscard]] Bytes distance(Address from, Address to) const override {
    return strikes(Fault::lose_stores) ? 0 : ForwardingDriver::distance(from, to);
  }

  std::string salt = world().broadcast(std::to_string(std::random_device()()), 0);
  mutable Index entries_until_fault = -1;
  Bytes allocated = 0;
  std::atomic<Index> compiled = 0;

 private:
  class Counted final : public Buffer {
   public:
    Counted(std::unique_ptr<Buffer> buffer, Bytes bytes, Bytes& sum)
        : buffer_(std::move(buffer)), bytes_(bytes), sum_(sum) {
      sum_ += bytes_;
    }
    ~Counted() override { sum_ -= bytes_; }
    [[nodiscard]] Address address() const override { return buffer_->address(); }

   private:
    std::unique_ptr<Buffer> buffer_;
    Bytes bytes_;
    Bytes& sum_;
  };

  [[nodiscard]] bool strikes(Fault fault) const { return strikes_ && fault_ == fault; }

  Fault fault_;
  bool strikes_;
  int shared_ = 0;
};

Device faulty(Fault fault, int rank) { return device_on(std::make_shared<FaultyDriver>(fault, rank)); }

void plan(const Transform& transform, const Options& options = {}, const Device& device = rank_device()) {
  const Plan made(device, MPI_COMM_WORLD, transform, options);
}

TEST(Faults, RanksThatDisagree) {
  expect_error<UsageError>("On rank 2: All ranks must pass the same",
                           [] { plan({{8, 8, is_rank(2) ? 9 : 8}}); });
  expect_error<UsageError>("On rank 1: The shape 0", [] { plan({{is_rank(1) ? 0 : 8}}); });
  expect_error<UsageError>("grid 3x2 does not match the 4 ranks", [] { plan(kCube, {.grid = Grid{3, 2}}); });
}

TEST(Faults, BoxesThatDoNotTile) {
  const auto with = [](Index start, Index rows) {
    return [=] {
      plan(kCube, {.input_box = is_rank(3) ? Box{{start, 0, 0}, {rows, 8, 8}}
                                           : slice(whole(kCube.shape), 0, world().rank(), 4)});
    };
  };
  expect_error<UsageError>("boxes of ranks 2 and 3 overlap", with(5, 2));
  expect_error<UsageError>("gap of 64 elements", with(6, 1));
  expect_error<UsageError>("On rank 3: The input box", with(7, 2));
}

TEST(Faults, OneRankOverItsBudget) {
  expect_error<MemoryError>("On rank 1: A 8x8x8 c2c f32 transform on 4 ranks needs",
                            [] { plan(kCube, {.memory_budget = is_rank(1) ? 100 : 10_GiB}); });
}

TEST(Faults, TheDefaultBudgetIsSharedAmongTheRanksOfADevice) {
  if (world().size() <= std::ssize(usable_devices(rank_device().info().backend)))
    GTEST_SKIP() << "No ranks share.";
  // Each rank's two arrays take half of what the device has.
  const Index rows = rank_device().info().memory / 8 / 4096;
  expect_error<MemoryError>("ranks that share it", [&] { plan({{rows, 4096}, {Kind::none, Kind::c2c}}); });
}

TEST(Faults, AFailedAllocationOrCompile) {
  expect_error<MemoryError>("On rank 2: planted", [] { plan(kCube, kSlabs, faulty(Fault::allocate, 2)); });
  expect_error<DeviceError>("On rank 0: planted", [] { plan(kCube, kSlabs, faulty(Fault::compile, 0)); });
}

TEST(Faults, BadCallsLeaveThePlanUsable) {
  Plan plan(rank_device(), MPI_COMM_WORLD, kCube, kSlabs);
  Array<std::complex<float>> a(rank_device(), plan.input_box());
  Array<std::complex<float>> b(rank_device(), plan.output_box());
  expect_error<UsageError>("On rank 3: The output array has 5",
                           [&] { plan.forward(a, b.view().part(0, is_rank(3) ? 5 : b.size())); });
  expect_error<UsageError>("others inverse()", [&] { is_rank(1) ? plan.inverse(b, a) : plan.forward(a, b); });
  expect_right(plan, rank_device(), kCube, Placement::out_of_place);
}

TEST(Faults, PeersThatCannotPassFilesShareHandles) {
  if (!can_use_peers()) GTEST_SKIP() << "This back end has no peer access.";
  const auto driver = std::make_shared<FaultyDriver>(Fault::no_files, 2);
  std::optional<Plan> plan(std::in_place, device_on(driver), MPI_COMM_WORLD, kCube, kSlabs);
  EXPECT_EQ(plan->transport(), Transport::peer);
  expect_right(*plan, rank_device(), kCube, Placement::out_of_place);
  // Such memory must outlast the others' mappings.
  plan.reset();
  EXPECT_GT(driver->allocated, 0);
  free_retired_jobs(world());
  EXPECT_EQ(driver->allocated, 0);
}

TEST(Faults, PeersThatLoseStoresOrCannotShareAreNotUsed) {
  if (!can_use_peers()) GTEST_SKIP() << "This back end has no peer access.";
  for (const auto& [fault, words] :
       {std::pair(Fault::lose_stores, "test pattern from rank 2"), {Fault::share_workspace, "planted"}}) {
    const Device device = faulty(fault, 2);
    Plan fallen_back(device, MPI_COMM_WORLD, kCube, kSlabs);
    EXPECT_NE(fallen_back.transport(), Transport::peer);
    EXPECT_THAT(fallen_back.report(), HasSubstr(words));
    EXPECT_THAT(fallen_back.report(), testing::Not(HasSubstr("binding")));
    expect_right(fallen_back, device, kCube, Placement::out_of_place);
    const Device same_again = faulty(fault, 2);
    expect_error<UsageError>("transport peer is not available",
                             [&] { plan(kCube, {.transport = Transport::peer}, same_again); });
  }
}

TEST(Faults, ABindingThatHidesGpusIsNamed) {
  if (!can_use_peers()) GTEST_SKIP() << "This back end has no peer access.";
  if (usable_devices(rank_device().info().backend).size() >= 4) GTEST_SKIP() << "Each rank sees four GPUs.";
  const Device device = faulty(Fault::hidden, 2);
  Plan fallen_back(device, MPI_COMM_WORLD, kCube, kSlabs);
  EXPECT_NE(fallen_back.transport(), Transport::peer);
  EXPECT_THAT(fallen_back.report(), HasSubstr("planted (GPU binding hides"));
  expect_right(fallen_back, device, kCube, Placement::out_of_place);
}

// The others' kernels then wait for a byte that does not come.
TEST(Faults, ARankFailsWhileNcclConnects) {
  if (test_transport() != Transport::nccl) GTEST_SKIP() << "This needs WEFTFFT_TEST_TRANSPORT=nccl.";
  const Options options{.grid = Grid{4, 1}, .transport = Transport::nccl};
  const auto driver = std::make_shared<FaultyDriver>(Fault::enter, 1);
  driver->entries_until_fault = 2;  // It opens the channel and warms it up for the forward exchange.
  expect_error<UsageError>("nccl is not available: On rank 1: planted",
                           [&] { plan(kCube, options, device_on(driver)); });
  Plan next(rank_device(), MPI_COMM_WORLD, kCube, options);
  EXPECT_EQ(driver->allocated, 0);
  expect_right(next, rank_device(), kCube, Placement::out_of_place);
}

TEST(Resources, OneRankCompilesEachKernelForAll) {
  const auto driver = std::make_shared<FaultyDriver>(Fault::compile, -1);
  plan({{4, 8}, {Kind::none, Kind::c2c}}, {.transport = Transport::mpi}, device_on(driver));
  const std::vector<Index> counts = world().gather(driver->compiled.load());
  EXPECT_EQ(std::ranges::count(counts, 0), 3);
}

TEST(Resources, APlanTakesWhatItReports) {
  const auto driver = std::make_shared<FaultyDriver>(Fault::none, -1);
  const Plan plan(device_on(driver), MPI_COMM_WORLD, {{7, 6, 10}, {Kind::r2c}},
                  {.grid = Grid{2, 2}, .transport = Transport::mpi, .output_like_input = true});
  EXPECT_EQ(driver->allocated, plan.memory().workspace + plan.memory().tables);
}

Index open_files() { return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd")); }

TEST(Resources, AThousandPlansLeakNothing) {
  const auto driver = std::make_shared<FaultyDriver>(Fault::none, -1);
  const auto make_and_destroy = [&](int count) {
    for (int i = 0; i < count; ++i) {
      plan({{4, 4}}, {.transport = i % 10 == 0 ? std::nullopt : std::optional(Transport::mpi)},
           device_on(driver));
    }
    free_retired_jobs(world());
  };
  make_and_destroy(2);
  const Index files = open_files();
  const auto first_free_handle = [] { return MPI_Comm_c2f(Communicator(MPI_COMM_WORLD).handle()); };
  const MPI_Fint handle = first_free_handle();
  make_and_destroy(1000);
  EXPECT_EQ(driver->allocated, 0);
  EXPECT_EQ(driver.use_count(), 1);
  EXPECT_EQ(open_files(), files);
  EXPECT_EQ(first_free_handle(), handle);
}

TEST(Resources, RanksDestroyTheirPlansInAnyOrderAndAtAnyTime) {
  const auto driver = std::make_shared<FaultyDriver>(Fault::none, -1);
  std::optional<Plan> first(std::in_place, device_on(driver), MPI_COMM_WORLD, kCube, kSlabs);
  std::optional<Plan> second(std::in_place, device_on(driver), MPI_COMM_WORLD, kCube, kSlabs);
  (world().rank() % 2 == 0 ? first : second).reset();
  free_retired_jobs(world());
  first.reset();
  second.reset();
  free_retired_jobs(world());
  EXPECT_EQ(driver->allocated, 0);
}

// These are destroyed after MPI_Finalize, where a crash or a hang fails the whole program.
TEST(Resources, PlansMayOutliveMpi) {
  static Plan by_default(rank_device(), MPI_COMM_WORLD, kCube, kSlabs);
  static Plan staged(rank_device(), MPI_COMM_WORLD, kCube, {.grid = Grid{4, 1}, .transport = Transport::mpi});
  expect_right(by_default, rank_device(), kCube, Placement::out_of_place);
  expect_right(staged, rank_device(), kCube, Placement::out_of_place);
}

}  // namespace
}  // namespace weft
