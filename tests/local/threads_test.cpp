#include <gmock/gmock.h>

#include <future>
#include <numeric>
#include <weftfft/local_plan.hpp>

#include "tests/local/trial.hpp"
#include "tests/support/test_device.hpp"

// Plans on several threads, and things that end while their work is still queued.
namespace weft {
namespace {

constexpr int kThreads = 4;
constexpr int kCalls = 25;

// Its long lines pass through scratch memory, in many launches.
const Transform kTransform{{4, 118}, {Kind::r2c}};

Device small_device() { return with_limits(test_device(), tiny_limits()); }

/// An input that no other number gives, and room for its spectrum.
struct Arrays {
  Arrays(const LocalPlan& plan, int number)
      : input(test_device(), plan.input_box()), output(test_device(), plan.output_box()) {
    std::vector<float> values(input.size());
    std::iota(values.begin(), values.end(), static_cast<float>(1000 * number));
    input.upload(values);
  }

  Array<float> input;
  Array<std::complex<float>> output;
};

class Threads : public testing::Test {
 protected:
  void SetUp() override {
    for (int number = 0; number < kThreads; ++number) {
      Arrays arrays(plan, number);
      plan.forward(arrays.input, arrays.output);
      spectra.push_back(arrays.output.download());
    }
  }

  static void on_all_threads(const std::function<void(int number)>& work) {
    std::array<std::future<void>, kThreads> threads;
    for (int number = 0; number < kThreads; ++number)
      threads.at(number) = std::async(std::launch::async, work, number);
    for (std::future<void>& thread : threads) thread.get();
  }

  // Half of the threads share the device's own stream.
  void expect_spectra(LocalPlan& used, int number) const {
    const auto side = driver_of(test_device()).make_side_stream();
    const Stream stream = number % 2 == 0 ? side->stream() : Stream();
    Arrays arrays(used, number);
    int wrong = 0;
    for (int call = 0; call < kCalls; ++call) {
      used.forward(arrays.input, arrays.output, stream);
      used.synchronize();
      wrong += arrays.output.download(stream) == spectra.at(number) ? 0 : 1;
    }
    EXPECT_EQ(wrong, 0) << "thread " << number;
  }

  LocalPlan plan{small_device(), kTransform};
  std::vector<std::vector<std::complex<float>>> spectra;
};

TEST_F(Threads, PlanAndRunAtOnce) {
  on_all_threads([&](int number) {
    LocalPlan own(with_limits(Device(test_backend()), tiny_limits()), kTransform);
    expect_spectra(own, number);
  });
}

TEST_F(Threads, MayShareAPlan) {
  on_all_threads([&](int number) { expect_spectra(plan, number); });
}

TEST_F(Threads, MayShareAWorkspace) {
  const Workspace workspace(test_device(), 64_KiB);
  on_all_threads([&](int number) {
    LocalPlan own(small_device(), kTransform, {.workspace = workspace});
    expect_spectra(own, number);
  });
}

using Lifetimes = Threads;

TEST_F(Lifetimes, QueuedWorkOutlivesItsStreamItsInputAndItsPlan) {
  Array<std::complex<float>> output(test_device(), plan.output_box());
  {
    LocalPlan temporary(small_device(), kTransform, {.workspace = Workspace(test_device(), 64_KiB)});
    const Arrays arrays(temporary, 1);
    const auto side = driver_of(test_device()).make_side_stream();
    for (int call = 0; call < kCalls; ++call) temporary.forward(arrays.input, output, side->stream());
  }
  EXPECT_EQ(output.download(), spectra.at(1));
}

TEST_F(Lifetimes, APlanGoesOnAfterItsLastStreamIsGone) {
  Arrays arrays(plan, 1);
  plan.forward(arrays.input, arrays.output, driver_of(test_device()).make_side_stream()->stream());
  expect_spectra(plan, 3);
  EXPECT_EQ(arrays.output.download(), spectra.at(1));
}

// These are made before any driver is loaded, and so destroyed after it has shut down.
std::optional<LocalPlan> global_plan;
std::optional<AnyArray> global_array;

[[noreturn]] void exit_with_work_queued() {
  const Device device(test_backend());
  global_plan.emplace(device, Transform{{8}});
  global_array.emplace(device, cf32, 16);
  const View both = global_array->view();
  global_plan->forward(both.part(0, 8), both.part(8, 8));
  std::exit(0);
}

TEST(Exit, GlobalsMayHoldAPlanAndArrays) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_work_queued(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace weft
