#include <gmock/gmock.h>

#include <future>
#include <latch>
#include <thread>

#include "core/box.hpp"
#include "dist/call_order.hpp"
#include "tests/dist/team.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/forked_child.hpp"
#include "tests/support/forwarding_driver.hpp"
#include "tests/support/lowered_limit.hpp"

int mpi_thread_level() { return MPI_THREAD_MULTIPLE; }

// For three ranks, whose calls do not match, or come from several threads.
namespace weft {
namespace {

using namespace std::chrono_literals;
using Complex = std::complex<float>;

const Transform kSquare{{6, 6}};
const Options kByMpi{.transport = Transport::mpi};
const Filtering kGain{{6, 6}, {Kind::c2c}, cf32, Formula{"a + b", {{"a", 1}, {"b", 0}}}};

bool is_rank(int rank) { return world().rank() == rank; }
Box rows_of(int rank) { return slice(whole(kSquare.shape), 0, rank % 3, 3); }

/// A rank's 12 elements of an array that is `value` at the origin, and 0 elsewhere.
struct Impulse {
  explicit Impulse(float height) : value(height) {
    values[0] = is_rank(0) ? value : 0;
    input.upload(values);
  }

  void expect_spectrum(Plan& plan) {
    plan.forward(input, output);
    plan.synchronize();
    EXPECT_THAT(output.download(), testing::Each(Complex(value)));
  }

  void expect_gain(Filter& filter, float gain) {
    filter.apply(input, output);
    const std::vector<Complex> found = output.download();
    for (std::size_t i = 0; i < found.size(); ++i) EXPECT_LT(std::abs(found[i] - gain * values[i]), 1e-5);
  }

  float value;
  std::vector<Complex> values = std::vector<Complex>(12);
  Array<Complex> input{rank_device(), 12};
  Array<Complex> output{rank_device(), 12};
};

void on_threads(int count, const std::function<void(int number)>& work) {
  std::vector<std::future<void>> threads;
  threads.reserve(count);
  for (int number = 0; number < count; ++number)
    threads.push_back(std::async(std::launch::async, work, number));
  for (std::future<void>& thread : threads) thread.get();
}

class Calls : public testing::Test {
 protected:
  Plan plan{rank_device(), MPI_COMM_WORLD, kSquare, {.transport = test_transport()}};
  Impulse data{2};
};

TEST_F(Calls, OfDifferentPlansAreRefusedAndLeaveThemUsable) {
  Plan twin(rank_device(), MPI_COMM_WORLD, kSquare);
  Filter filter(rank_device(), MPI_COMM_WORLD, kGain);
  Redistribute move(rank_device(), MPI_COMM_WORLD,
                    {kSquare.shape, cf32, rows_of(world().rank()), rows_of(world().rank() + 1)});
  const std::vector<std::function<void()>> others{[&] { twin.forward(data.input, data.output); },
                                                  [&] { filter.apply(data.input, data.output); },
                                                  [&] { move.run(data.input, data.output); }};
  for (const auto& other : others) {
    for (const bool is_first : {true, false}) {
      expect_error<UsageError>("different orders", [&] {
        is_rank(1) == is_first ? other() : plan.forward(data.input, data.output);
      });
    }
  }
  data.expect_spectrum(plan);
  data.expect_spectrum(twin);
  data.expect_gain(filter, 1);
  move.run(data.input, data.output);
  EXPECT_EQ(data.output.download()[0], Complex(is_rank(2) ? data.value : 0));
}

TEST_F(Calls, OfAFilterNeedOneDirectionAndEqualParameters) {
  Filter filter(rank_device(), MPI_COMM_WORLD, kGain);
  expect_error<UsageError>("called apply() and others adjoint(), among them rank 2", [&] {
    is_rank(2) ? filter.adjoint(data.input, data.output) : filter.apply(data.input, data.output);
  });
  filter.set("b", is_rank(2) ? 0.5 : 2);
  expect_error<UsageError>("Rank 0 has a = 1, b = 2; rank 2 has a = 1, b = 0.5",
                           [&] { filter.apply(data.input, data.output); });
  if (is_rank(2)) filter.set("b", 2);
  data.expect_gain(filter, 3);
}

TEST_F(Calls, MayPassFromThreadToThread) {
  for (int round = 0; round < 3; ++round) {
    on_threads(1, [&](int) {
      data.expect_spectrum(plan);
      data.expect_spectrum(plan);
    });
    if (round == 1) data.expect_spectrum(plan);
  }
}

TEST_F(Calls, FromThreadsThatRaceAreRefusedForGood) {
  std::latch ready(2);
  on_threads(2, [&](int number) {
    Impulse own(static_cast<float>(number));
    ready.arrive_and_wait();
    expect_error<UsageError>("Several threads", [&] { own.expect_spectrum(plan); });
  });
  expect_error<UsageError>("Make a plan for each thread", [&] { data.expect_spectrum(plan); });
}

// A lock of the caller's would put such threads in another order on each rank.
TEST_F(Calls, FromASecondWorkerThatLivedBesideTheFirstAreRefused) {
  std::latch started(1);
  std::latch first_has_called(1);
  on_threads(2, [&](int number) {
    if (number == 0) {
      started.wait();
      data.expect_spectrum(plan);
      return first_has_called.count_down();
    }
    started.count_down();
    first_has_called.wait();
    expect_error<UsageError>("Several threads", [&] { data.expect_spectrum(plan); });
  });
}

TEST_F(Calls, FromTheMakerOnOneRankAndAWorkerOnOthersAreRefused) {
  const auto call = [&](int) {
    expect_error<UsageError>("Several threads", [&] { data.expect_spectrum(plan); });
  };
  is_rank(0) ? call(0) : on_threads(1, call);
}

TEST_F(Calls, OfAPlanForEachThreadMayComeInAnyOrder) {
  const Communicator other(MPI_COMM_WORLD);
  std::array plans{Plan(rank_device(), MPI_COMM_WORLD, kSquare, kByMpi),
                   Plan(rank_device(), MPI_COMM_WORLD, kSquare, kByMpi),
                   Plan(rank_device(), other.handle(), kSquare, kByMpi)};
  on_threads(3, [&](int number) {
    Impulse own(static_cast<float>(number + 1));
    for (int call = 0; call < 6; ++call) {
      std::this_thread::sleep_for((number + call + world().rank()) % 3 * 3ms);
      own.expect_spectrum(plans.at(number));
    }
  });
}

TEST_F(Calls, OnOneRankTakeTurns) {
  Plan alone(rank_device(), MPI_COMM_SELF, {{12}});
  Filter shift(rank_device(), {{12}, {Kind::c2c}, cf32, Formula{"exp(-2 * pi * i * f0)"}});
  on_threads(2, [&](int number) {
    Impulse own(static_cast<float>(number + 1));
    own.values[0] = own.value;
    own.input.upload(own.values);
    for (int call = 0; call < 50; ++call) {
      own.expect_spectrum(alone);
      number == 0 ? shift.apply(own.input, own.output) : shift.adjoint(own.input, own.output);
      EXPECT_NEAR(own.output.download()[number == 0 ? 1 : 11].real(), own.value, 1e-5);
    }
  });
}

TEST_F(Calls, OfTwoThreadsThatShareAWorkspaceAreRefused) {
  const Options options{.workspace = Workspace(rank_device(), 4_MiB), .transport = Transport::mpi};
  const Communicator other(MPI_COMM_WORLD);
  std::array plans{Plan(rank_device(), MPI_COMM_WORLD, kSquare, options),
                   Plan(rank_device(), other.handle(), kSquare, options)};
  // Each rank's early thread holds the workspace while it waits for a late one of another rank.
  std::atomic<int> refusals = 0;
  std::latch ready(2);
  on_threads(2, [&](int number) {
    Impulse own(1);
    ready.arrive_and_wait();
    if (is_rank(0) == (number == 0)) std::this_thread::sleep_for(200ms);
    try {
      own.expect_spectrum(plans.at(number));
    } catch (const UsageError& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("share a workspace"));
      ++refusals;
    }
  });
  EXPECT_GT(refusals, 0);
}

class FailingDownloads final : public ForwardingDriver {
 public:
  using ForwardingDriver::ForwardingDriver;
  void download(Stream stream, void* to, Address from, Bytes bytes) override {
    if (is_rank(1)) throw DeviceError("planted");
    ForwardingDriver::download(stream, to, from, bytes);
  }
};

TEST_F(Calls, ThatFailPartWaySpoilASharedWorkspace) {
  const Device device = device_on(std::make_shared<FailingDownloads>(driver_of(rank_device())));
  const Options options{.workspace = Workspace(device, 4_MiB), .transport = Transport::mpi};
  Plan first(device, MPI_COMM_WORLD, kSquare, options);
  const Communicator other(MPI_COMM_WORLD);
  Plan second(device, other.handle(), kSquare, options);
  expect_error<DeviceError>("planted", [&] { data.expect_spectrum(first); });
  expect_error<DeviceError>("Make a new Workspace", [&] { second.forward(data.input, data.output); });
  expect_error<DeviceError>("Make a new Workspace", [&] { Plan(device, MPI_COMM_WORLD, kSquare, options); });
}

TEST(CallOrder, WaitsOnlySoLongForAnotherThread) {
  CallOrder order(MPI_COMM_WORLD, 50ms);
  std::int64_t largest = -1;
  const auto keep = [&](const CallOrder::Words& words) { largest = words[0]; };
  on_threads(1, [&](int) {
    expect_error<UsageError>("rank 0 called plan 1 (a), and rank 2 called plan 2 (a)",
                             [&] { order.meet(is_rank(2) ? 2 : 1, "a", {}, keep); });
    order.meet(1, "a", {world().rank()}, keep);
    EXPECT_EQ(largest, 2);
  });
}

TEST_F(Calls, TakeAnyViewForAnEmptyBox) {
  std::array<Complex, 4> junk{1, 2, 3, 4};
  const auto view = [&](Array<Complex>& array) {
    return array.size() > 0 ? array.view() : View::host(junk.data(), 0);
  };
  const Box box = is_rank(0) ? whole(kSquare.shape) : Box{{0, 0}, {0, 6}};
  std::vector<Complex> values(box.size());
  if (is_rank(0)) values[0] = 2;
  Array<Complex> input(rank_device(), box);
  Array<Complex> output(rank_device(), box);
  input.upload(values);

  Plan lopsided(rank_device(), MPI_COMM_WORLD, kSquare, {.input_box = box, .output_box = box});
  lopsided.forward(view(input), view(output));
  EXPECT_THAT(output.download(), testing::Each(Complex(2)));

  Redistribute gather(rank_device(), MPI_COMM_WORLD, {kSquare.shape, cf32, rows_of(world().rank()), box});
  gather.run(data.input, view(output));
  EXPECT_EQ(output.download(), values);

  // With two rows and two columns, the third rank has no part of the spectrum either.
  Filter filter(rank_device(), MPI_COMM_WORLD, {{2, 2}, {Kind::c2c}, cf32, MultiplierArray::complex});
  Array<Complex> weights(rank_device(), filter.spectrum_box());
  Array<Complex> ones(rank_device(), filter.box());
  Array<Complex> result(rank_device(), filter.box());
  weights.upload(std::vector<Complex>(weights.size(), 3));
  ones.upload(std::vector<Complex>(ones.size(), 1));
  filter.set_multiplier(view(weights));
  filter.apply(view(ones), view(result));
  EXPECT_THAT(result.download(), testing::Each(Complex(3)));
}

TEST_F(Calls, WithAHostPointerOnOneRankAreRefused) {
  const View disguised = rank_device().info().backend == Backend::cuda
                             ? View::cuda(data.values.data(), 12)
                             : View::opencl<Complex>(data.values.data(), 12);
  expect_error<UsageError>("host pointer",
                           [&] { plan.forward(is_rank(1) ? disguised : data.input.view(), data.output); });
  data.expect_spectrum(plan);
}

TEST_F(Calls, InAForkedChildReachNoOtherRank) {
  std::optional<Plan> inherited(std::move(plan));
  if (is_rank(1)) {
    expect_in_child([&] {
      expect_error<DeviceError>("`spawn`", [&] { inherited->forward(data.input, data.output); });
      expect_error<DeviceError>("`spawn`", [] { Plan(rank_device(), MPI_COMM_WORLD, kSquare); });
      inherited.reset();
    });
  }
  data.expect_spectrum(*inherited);
}

TEST(Ulimit, OfOneRankIsNamedOnAll) {
  const Device& device = rank_device();
  std::optional<LoweredLimit> limit;
  if (is_rank(1)) limit.emplace(RLIMIT_AS, 400_MiB);
  expect_error<MemoryError>(
      "ulimit -v", [&] { Plan(device, MPI_COMM_WORLD, {{256, 512, 512}}, {.residence = Residence::host}); });
}

}  // namespace
}  // namespace weft
