#include "transpose/timed_wait.hpp"

#include <gtest/gtest.h>

#include <future>
#include <thread>

#include "tests/dist/team.hpp"
#include "tests/support/expect_error.hpp"

// For four ranks.
namespace weft {
namespace {

using namespace std::chrono_literals;

TEST(TimedWait, WaitsForTheSlowestRankAndKeepsNothingOfTheWork) {
  const auto result = std::make_shared<int>(0);
  TimedWait(world(), "Work", 1h).run([result, rank = world().rank()] {
    std::this_thread::sleep_for(rank == 2 ? 300ms : 0ms);
    *result = 7;
  });
  EXPECT_EQ(*result, 7);
  EXPECT_EQ(result.use_count(), 1);
}

TEST(TimedWait, AFailureFreesTheRanksThatAreStuck) {
  std::promise<void> release;
  const auto owned = std::make_shared<int>();
  expect_error<DeviceError>("On rank 1: planted", [&] {
    TimedWait(world(), "Work", 1h)
        .run([owned, released = release.get_future().share(), rank = world().rank()] {
          if (rank == 1) throw DeviceError("planted");
          released.wait();
        });
  });
  EXPECT_EQ(owned.use_count(), world().rank() == 1 ? 1 : 2);
  release.set_value();
}

TEST(TimedWait, SoDoesItsTimeLimit) {
  expect_error<CommunicationError>("On rank 3: Work did not finish within 0.25 s.", [] {
    TimedWait(world(), "Work", 250ms).wait([](std::chrono::milliseconds) { return world().rank() != 3; });
  });
}

}  // namespace
}  // namespace weft
