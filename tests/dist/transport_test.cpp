#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "core/failure.hpp"
#include "device/watch.hpp"
#include "dist/job.hpp"
#include "dist/tuning.hpp"
#include "tests/device/scratch.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/forwarding_driver.hpp"
#include "tests/support/values.hpp"
#include "transpose/monitors.hpp"

// For four ranks, over the transport that WEFTFFT_TEST_TRANSPORT names, or else over peers.
namespace {
std::atomic<int> reductions = 0;
std::atomic<int> messages = 0;

std::atomic<int> all_to_alls = 0;
}  // namespace

// MPI's profiling interface lets a program count the library's calls.
extern "C" int MPI_Iallreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                              MPI_Comm comm, MPI_Request* request) {
  ++reductions;
  return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

extern "C" int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                         MPI_Request* request) {
  ++messages;
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

extern "C" int MPI_Ialltoallv(const void* sendbuf, const int sendcounts[], const int sdispls[],
                              MPI_Datatype sendtype, void* recvbuf, const int recvcounts[],
                              const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm,
                              MPI_Request* request) {
  ++all_to_alls;
  return PMPI_Ialltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls, recvtype, comm,
                         request);
}

namespace weft {
namespace {

using testing::HasSubstr;

// Counts what is queued on one rank, and fails once.
class FailingStep final : public ForwardingDriver {
 public:
  FailingStep() : ForwardingDriver(driver_of(rank_device())) {}

  [[nodiscard]] Limits limits() const override {
    Limits small = ForwardingDriver::limits();
    small.least_chunk = 256;
    return small;
  }
  std::vector<std::unique_ptr<Kernel>> load(const Binary& binary,
                                            std::span<const KernelSource> sources) override {
    std::vector<std::unique_ptr<Kernel>> kernels = ForwardingDriver::load(binary, sources);
    for (std::unique_ptr<Kernel>& kernel : kernels)
      kernel = std::make_unique<CountedKernel>(std::move(kernel), *this);
    return kernels;
  }
  void upload_rows(Stream stream, Address to, const std::byte* from, const Rows& rows) override {
    step();
    ForwardingDriver::upload_rows(stream, to, from, rows);
  }
  void download_rows(Stream stream, std::byte* to, Address from, const Rows& rows) override {
    step();
    ForwardingDriver::download_rows(stream, to, from, rows);
  }
  void copy_rows(Stream stream, Pitched to, Pitched from, Index count, Bytes bytes) override {
    step();
    ForwardingDriver::copy_rows(stream, to, from, count, bytes);
  }
  // Each message of NCCL and of mpi-device comes here.
  [[nodiscard]] std::byte* pointer(Address address) const override {
    step();
    return ForwardingDriver::pointer(address);
  }
  void raise(Stream stream, std::span<const Address> flags, std::uint32_t value) override {
    step();
    ForwardingDriver::raise(stream, flags, value);
  }
  void await(Stream stream, std::span<const Address> flags, std::uint32_t value) override {
    step();
    ForwardingDriver::await(stream, flags, value);
  }

  /// Returns whether the fault has struck since the last call of this.
  bool fail_after(Index steps) {
    steps_left_ = steps;
    return has_struck_.exchange(false);
  }

 private:
  struct CountedKernel final : Kernel {
    CountedKernel(std::unique_ptr<Kernel> kernel, const FailingStep& owner)
        : real(std::move(kernel)), driver(owner) {}
    void launch(Stream stream, Index blocks, std::span<const KernelArgument> arguments) override {
      driver.step();
      real->launch(stream, blocks, arguments);
    }

    std::unique_ptr<Kernel> real;
    const FailingStep& driver;
  };

  void step() const {
    if (steps_left_-- != 0) return;
    has_struck_ = true;
    throw DeviceError("planted");
  }

  mutable std::atomic<Index> steps_left_ = -1;
  mutable std::atomic<bool> has_struck_ = false;
};

class Transports : public testing::Test {
 protected:
  void SetUp() override {
    if (transport == Transport::peer && !can_use_peers()) GTEST_SKIP() << "This back end has no peer access.";
  }

  [[nodiscard]] Plan plan_for(Grid grid, Mode mode = Mode::fast, MPI_Comm comm = MPI_COMM_WORLD) const {
    return {device,
            comm,
            kCube,
            {.placement = placement_for(mode), .mode = mode, .grid = grid, .transport = transport}};
  }
  static Placement placement_for(Mode mode) {
    return mode == Mode::lean ? Placement::in_place : Placement::out_of_place;
  }
  static void run(Plan& plan) { expect_right(plan, rank_device(), kCube, placement_for(plan.mode())); }

  // A rank whose part ends before the fault must have the right values, and learns of it at its next call.
  void fail_at_each_step(Grid grid, Mode mode, Index stride = 1) {
    for (Index step = 0;; step += stride) {
      SCOPED_TRACE(step);
      Plan plan = plan_for(grid, mode);
      driver->fail_after(world().rank() == 1 ? step : -1);
      bool has_struck = false;
      const std::exception_ptr failure = failure_of([&] {
        run_each([&] { run(plan); }, [&] { has_struck = driver->fail_after(-1); });
        plan.close();
      });
      if (world().all(!has_struck)) {
        EXPECT_FALSE(failure);
        EXPECT_GE(step, 8);
        return;
      }
      EXPECT_EQ(failure ? Failure::of(failure).message : "", "On rank 1: planted");
      expect_error<DeviceError>("cannot run again. On rank 1: planted", [&] { run(plan); });
    }
  }

  const Transport transport = test_transport().value_or(Transport::peer);
  const std::shared_ptr<FailingStep> driver = std::make_shared<FailingStep>();
  const Device device = device_on(driver);
};

// The chunks are so small that one field's follow another's.
TEST_F(Transports, CarryFieldsAsTheyCarrySingleCalls) {
  for (const auto& [ranks_per_node, grid] :
       {std::pair(1, Grid{4, 1}), {2, Grid{4, 1}}, {2, Grid{2, 2}}, {4, Grid{2, 2}}}) {
    const DeclaredNodes nodes(ranks_per_node);
    Plan plan(device, MPI_COMM_WORLD, kCube, {.grid = grid, .transport = transport});
    SCOPED_TRACE(plan.report());
    std::vector<Array<std::complex<float>>> arrays;
    std::vector<View> views;
    for (int i = 0; i < 7; ++i) {
      views.push_back(arrays.emplace_back(device, plan.input_box()));
      arrays.back().upload_bytes(
          encode(random_values(plan.input_box().size(), cf32, 7 * world().rank() + i), cf32));
    }
    const std::vector<View> sources(views.begin(), views.begin() + 3),
        targets(views.begin() + 3, views.end() - 1);
    for (const bool is_forward : {true, false}) {
      is_forward ? plan.forward_fields(sources, targets) : plan.inverse_fields(sources, targets);
      for (int i = 0; i < 3; ++i) {
        is_forward ? plan.forward(sources[i], views.back()) : plan.inverse(sources[i], views.back());
        EXPECT_EQ(arrays.back().download(), arrays[3 + i].download());
      }
    }
  }
}

TEST_F(Transports, CarryRealDataForOneReductionInEachCall) {
  for (const Mode mode : {Mode::fast, Mode::lean}) {
    Plan plan = plan_for({2, 2}, mode);
    EXPECT_EQ(plan.transport(), transport);
    reductions = 0;
    run(plan);
    EXPECT_EQ(reductions, 2);
  }
}

TEST_F(Transports, MpiSendsMessagesOnlyBetweenNodes) {
  if (transport != Transport::mpi) GTEST_SKIP() << "This is for the transport mpi.";
  for (const int ranks_per_node : {4, 2, 1}) {
    const DeclaredNodes nodes(ranks_per_node);
    Plan plan = plan_for({4, 1});
    // The later calls find the rings as the earlier ones have left them.
    for (int call = 0; call < 3; ++call) {
      messages = 0;
      run(plan);
      // In each direction, one of a rank's two planes goes whole, and the other as two chunks of columns.
      EXPECT_EQ(messages, (3 + 3) * (4 - ranks_per_node));
    }
  }
}

TEST_F(Transports, PencilsUseBothLinksAtOnce) {
  if (transport == Transport::peer) GTEST_SKIP() << "This is for messages.";
  const DeclaredNodes nodes(2);
  const Transform transform{{37, 22, 18}, {Kind::r2c}};
  Plan plan(device, MPI_COMM_WORLD, transform,
            {.placement = Placement::in_place, .grid = Grid{2, 2}, .transport = transport});
  const std::vector<Exchange>& exchanges = detail::Job::of(plan).graph().exchanges;
  EXPECT_EQ(std::ranges::count_if(exchanges, &Exchange::stays_within_nodes), 2);
  EXPECT_EQ(std::ranges::any_of(exchanges, [](const Exchange& each) { return each.paired_chunks.any(); }),
            transport == Transport::nccl);
  for (int call = 0; call < 3; ++call) expect_right(plan, device, transform, Placement::in_place);
}

TEST_F(Transports, TheTunerTriesAlltoallvBetweenNodes) {
  if (transport != Transport::mpi) GTEST_SKIP() << "This is for the transport mpi.";
  const DeclaredNodes nodes(2);
  const Options options{.grid = Grid{4, 1}, .transport = transport, .tune = true};
  all_to_alls = 0;
  const ScratchVariable no_cache("WEFTFFT_CACHE_DIR", "");
  EXPECT_THAT(Plan(device, MPI_COMM_WORLD, kCube, options).report(), testing::HasSubstr("timed now"));
  EXPECT_GT(all_to_alls, 0);
}

TEST_F(Transports, AlltoallvCarriesTheDataAndEndsAtAFault) {
  if (transport != Transport::mpi) GTEST_SKIP() << "This is for the transport mpi.";
  for (const auto& [grid, mode, ranks_per_node] :
       {std::tuple(Grid{4, 1}, Mode::fast, 2), {{2, 2}, Mode::fast, 1}, {{4, 1}, Mode::lean, 3}}) {
    const DeclaredNodes nodes(ranks_per_node);
    const Communicator own(MPI_COMM_WORLD);
    Request request = request_for(kCube, {.mode = mode, .grid = grid, .transport = transport});
    request.uses_alltoallv = true;
    const detail::JobHandle job = start_job(device, own.handle(), begin_making(own.handle()), request);
    const Values all = random_values(512, cf32, 1);
    AnyArray input(device, cf32, job->graph().input_box.size());
    Array<std::complex<float>> output(device, job->graph().output_box);
    input.upload_bytes(encode(values_in(all, kCube.shape, job->graph().input_box), cf32));
    const auto call = [&] {
      job->call(Direction::forward, {}, input.view(), output.view());
      job->synchronize({});
    };
    messages = all_to_alls = 0;
    call();
    EXPECT_EQ(messages, 0);
    EXPECT_GT(all_to_alls, 0);
    const Values wanted = values_in(reference_transform(checked(kCube), Direction::forward, all), kCube.shape,
                                    job->graph().output_box);
    EXPECT_LT(errors_of(decode(std::as_bytes(std::span<const std::complex<float>>(output.download())), cf32),
                        wanted)
                  .l2,
              4e-7);
    driver->fail_after(world().rank() == 1 ? 6 : -1);
    expect_error<DeviceError>("On rank 1: planted", call);
  }
}

TEST_F(Transports, AFaultAtAnyStepIsThrownOnAllRanks) { fail_at_each_step({2, 2}, Mode::fast); }

// Its rounds repeat the same few steps, and a stride that shares no factor with their number meets them all.
TEST_F(Transports, AFaultInALeanCallIsThrownOnAllRanks) { fail_at_each_step({4, 1}, Mode::lean, 7); }

TEST_F(Transports, AFaultIsThrownWhereSharedMemoryAndMessagesMix) {
  if (transport != Transport::peer && transport != Transport::mpi)
    GTEST_SKIP() << "This transport knows no nodes.";
  const DeclaredNodes nodes(2);
  fail_at_each_step({2, 2}, Mode::fast);
}

TEST_F(Transports, AFaultEndsThePlansOfItsCommunicatorAlone) {
  const Communicator other(MPI_COMM_WORLD);
  Plan failing = plan_for({4, 1});
  Plan beside = plan_for({4, 1});
  Plan apart = plan_for({4, 1}, Mode::fast, other.handle());
  driver->fail_after(world().rank() == 3 ? 0 : -1);
  expect_error<DeviceError>("On rank 3: planted", [&] { run(failing); });
  expect_error<DeviceError>("cannot run again", [&] { run(beside); });
  run(apart);
}

// Rank 0 is slow to finish making its plan, and hears of the fault in a wait that cannot throw.
TEST_F(Transports, AFaultFailsAPlanThatIsStillBeingMade) {
  const Communicator own(MPI_COMM_WORLD);
  const std::shared_ptr<CallOrder> order = CallOrder::of(own.handle());
  const Request request{.problem = {checked(kCube)}, .transport = transport};
  const Communicator ranks = begin_making(own.handle());
  const detail::JobHandle job = detail::Job::start(device, order.get(), ranks, request);
  if (world().rank() != 0) job->accept_calls(order);
  if (world().rank() == 1) order->monitor().report({Failure::Kind::device, "planted"});
  if (world().rank() != 0) wait_quietly([&] { return job->agreement().refuses_calls(); }, Pace::sleep);
  EXPECT_TRUE(world().all(true));
  look_for_faults();
  if (world().rank() == 0) job->accept_calls(order);
  expect_error<DeviceError>("On rank 1: planted", [&] { job->synchronize({}); });
  expect_error<DeviceError>("cannot run again", [&] { job->synchronize({}); });
}

TEST_F(Transports, ASlowRankIsNoFault) {
  Plan plan = plan_for({2, 2});
  if (world().rank() == 2) std::this_thread::sleep_for(std::chrono::milliseconds(500));
  run(plan);
}

TEST_F(Transports, TwoPlansQueueOnTwoStreamsWithoutWaiting) {
  std::array plans{plan_for({4, 1}), plan_for({2, 2})};
  std::vector<std::unique_ptr<SideStream>> streams;
  std::vector<Array<std::complex<float>>> inputs;
  std::vector<Array<std::complex<float>>> outputs;
  for (const Plan& plan : plans) {
    streams.push_back(driver->make_side_stream());
    inputs.emplace_back(device, plan.input_box())
        .upload(std::vector<std::complex<float>>(plan.input_box().size(), 1));
    outputs.emplace_back(device, plan.output_box());
  }
  for (int call = 0; call < 10; ++call)
    plans.at(call % 2).forward(inputs[call % 2], outputs[call % 2], streams[call % 2]->stream());
  for (std::size_t i = 0; i < plans.size(); ++i) {
    plans.at(i).synchronize();
    std::vector<std::complex<float>> wanted(outputs[i].size());
    if (world().rank() == 0) wanted[0] = 512;
    EXPECT_EQ(outputs[i].download(), wanted);
  }
}

TEST_F(Transports, ARankThatDropsItsPlanAndCommunicatorIsNamed) {
  std::optional<Communicator> comm(std::in_place, MPI_COMM_WORLD);
  std::optional<Plan> plan = plan_for({4, 1}, Mode::fast, comm->handle());
  if (world().rank() == 2) {
    plan.reset();
    comm.reset();
  } else {
    expect_error<CommunicationError>("On rank 2: The rank has destroyed its plans", [&] { run(*plan); });
  }
  EXPECT_TRUE(world().all(true));
  Plan next = plan_for({4, 1});
  run(next);
}

}  // namespace
}  // namespace weft
