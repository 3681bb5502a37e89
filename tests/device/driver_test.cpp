#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <thread>
#include <weftfft/error.hpp>

#include "device/device_state.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_device.hpp"

// What every back end promises.
namespace weft {
namespace {

class DriverTest : public testing::Test {
 protected:
  Driver& driver = driver_of(test_device());
};

TEST_F(DriverTest, CopiesThroughPinnedMemoryAndWithinTheDevice) {
  constexpr Bytes kBytes = 200;
  const auto pinned = driver.allocate_pinned(2 * kBytes);
  const std::span sent(pinned->data(), kBytes);
  const std::span received(pinned->data() + kBytes, kBytes);
  std::ranges::generate(sent, [next = 0]() mutable { return static_cast<std::byte>(++next); });
  std::ranges::fill(received, std::byte{0});
  const auto buffer = driver.allocate(1_KiB);

  driver.upload({}, buffer->address() + 3, sent.data(), kBytes);
  driver.copy({}, buffer->address() + 501, buffer->address() + 3, kBytes);
  driver.download({}, received.data(), buffer->address() + 501, kBytes);
  driver.finish({});
  EXPECT_TRUE(std::ranges::equal(sent, received));
}

TEST_F(DriverTest, ABufferOnTheHostServesAsOneOnTheDevice) {
  const std::vector<char> sent{1, 2, 3, 4, 5};
  std::vector<char> received(sent.size());
  const auto bytes = std::ssize(sent);
  const auto on_device = driver.allocate(1_KiB);
  const auto on_host = driver.allocate_on_host(1_KiB);

  driver.upload({}, on_host->address() + 3, sent.data(), bytes);
  driver.copy({}, on_device->address(), on_host->address() + 3, bytes);
  driver.copy({}, on_host->address() + 501, on_device->address(), bytes);
  driver.download({}, received.data(), on_host->address() + 501, bytes);
  driver.finish({});
  EXPECT_EQ(received, sent);
}

// The device's rows start many pitches in, cross the pitch's multiples, and end with their buffer.
TEST_F(DriverTest, CopiesRowsOfPinnedAndPlainMemory) {
  constexpr Rows kRows{.count = 70'000, .bytes = 12, .host_pitch = 20, .device_pitch = 16};
  constexpr Bytes kStart = 264;
  constexpr Bytes kHostBytes = (kRows.count - 1) * kRows.host_pitch + kRows.bytes;
  const auto buffer = driver.allocate(kStart + (kRows.count - 1) * kRows.device_pitch + kRows.bytes);
  const auto side = driver.make_side_stream();
  for (const bool is_pinned : {false, true}) {
    std::vector<std::byte> host(2 * kHostBytes);
    const auto pin = is_pinned ? driver.pin(host) : nullptr;
    const std::span sent = std::span(host).first(kHostBytes);
    const std::span received = std::span(host).last(kHostBytes);
    for (Bytes i = 0; i < kHostBytes; ++i) sent[i] = static_cast<std::byte>(1 + i % (is_pinned ? 251 : 241));
    driver.upload_rows(side->stream(), buffer->address() + kStart, sent.data(), kRows);
    driver.download_rows(side->stream(), received.data(), buffer->address() + kStart, kRows);
    driver.finish(side->stream());
    Index wrong = 0;
    for (Bytes i = 0; i < kHostBytes; ++i)
      wrong += received[i] == (i % kRows.host_pitch < kRows.bytes ? sent[i] : std::byte{0}) ? 0 : 1;
    EXPECT_EQ(wrong, 0) << (is_pinned ? "pinned" : "plain");
  }
}

TEST_F(DriverTest, NoBytesAreNoError) {
  const Address nowhere = driver.allocate(0)->address();
  EXPECT_EQ(nowhere.handle, nullptr);
  EXPECT_EQ(driver.allocate_pinned(0)->data(), nullptr);
  EXPECT_EQ(driver.allocate_on_host(0)->address().handle, nullptr);
  driver.upload({}, nowhere, nullptr, 0);
  driver.download({}, nullptr, nowhere, 0);
  driver.copy({}, nowhere, nowhere, 0);
  EXPECT_EQ(driver.locate(nowhere, 0).start, 0);
}

TEST_F(DriverTest, TooMuchMemoryFailsAtOnceAndHarmsNothing) {
  expect_error<MemoryError>("of device memory",
                            [&] { std::ignore = driver.allocate(2 * driver.info().memory); });
  EXPECT_NE(driver.allocate(1_KiB)->address().handle, nullptr);
  EXPECT_GT(driver.free_memory(), 0);
  EXPECT_LE(driver.free_memory(), driver.info().memory);
}

TEST_F(DriverTest, LocatesViewsWithinTheirAllocation) {
  const auto buffer = driver.allocate(4_MiB);
  const Region whole = driver.locate(buffer->address(), 4_MiB);
  const Region tail = driver.locate(buffer->address() + 1_MiB, 3_MiB);
  EXPECT_EQ(tail.allocation, whole.allocation);
  EXPECT_EQ(tail.start, whole.start + 1_MiB);
  expect_error<UsageError>("runs past",
                           [&] { std::ignore = driver.locate(buffer->address() + 1_MiB, 4_MiB); });
  expect_error<UsageError>("is null", [&] { std::ignore = driver.locate({}, 8); });
}

TEST_F(DriverTest, RefusesTheOtherBackEndsStream) {
  driver.check_stream({});
  driver.check_stream(driver.own_stream());
  const Stream other =
      driver.info().backend == Backend::cuda ? Stream::opencl(nullptr) : Stream::cuda(nullptr);
  expect_error<UsageError>("The stream is", [&] { driver.check_stream(other); });
}

TEST_F(DriverTest, AnEventThatWasNeverRecordedIsReached) {
  const auto event = driver.make_event(Timing::off);
  event->hold({});
  event->wait();
  EXPECT_TRUE(event->reached());
}

TEST_F(DriverTest, EventsTimeTheWorkBetweenThem) {
  const auto buffer = driver.allocate(32_MiB);
  const auto start = driver.make_event(Timing::on);
  const auto end = driver.make_event(Timing::on);
  const auto host_start = std::chrono::steady_clock::now();
  start->record({});
  driver.copy({}, buffer->address() + 16_MiB, buffer->address(), 16_MiB);
  end->record({});
  end->wait();
  const std::chrono::duration<double> host_time = std::chrono::steady_clock::now() - host_start;
  EXPECT_TRUE(start->reached());
  EXPECT_GT(end->seconds_since(*start), 1e-6);
  EXPECT_LT(end->seconds_since(*start), 2 * host_time.count());
}

TEST_F(DriverTest, ServesAThreadThatNeverSawIt) {
  Array<float> array(test_device(), 2);
  std::jthread([&] { array.upload(std::vector<float>{1, 2}); }).join();
  EXPECT_THAT(array.download(), testing::ElementsAre(1, 2));
}

}  // namespace
}  // namespace weft
