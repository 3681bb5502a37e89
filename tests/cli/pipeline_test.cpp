#include <atomic>
#include <sstream>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "core/text.hpp"
#include "tests/cli/sample_scan.hpp"
#include "tests/cli/watched_peers.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/forwarding_driver.hpp"
#include "tests/support/test_device.hpp"
#include "tests/tomo/tilted_scans.hpp"

namespace weft::cli {
namespace {

/// Keeps the most that was allocated at once, and fills new memory with NaN.
class MeteringDriver final : public ForwardingDriver {
 public:
  explicit MeteringDriver(const Device& device) : ForwardingDriver(driver_of(device)), device_(device) {}

  std::unique_ptr<Buffer> allocate(Bytes bytes) override {
    auto buffer = std::make_unique<Metered>(ForwardingDriver::allocate(bytes), bytes, held_);
    peak.device = std::max<Bytes>(peak.device, held_);
    const std::vector<std::byte> poison(bytes, std::byte{0xff});
    upload({}, buffer->address(), poison.data(), bytes);
    finish({});
    return buffer;
  }

  std::unique_ptr<Buffer> allocate_pinned(Bytes bytes) override {
    peak.host += bytes;
    return ForwardingDriver::allocate_pinned(bytes);
  }

  tomo::Footprint peak;

 private:
  struct Metered final : Buffer {
    Metered(std::unique_ptr<Buffer> buffer, Bytes size, std::atomic<Bytes>& sum)
        : real(std::move(buffer)), bytes(size), held(sum) {
      held += bytes;
    }
    ~Metered() override { held -= bytes; }
    [[nodiscard]] Address address() const override { return real->address(); }

    std::unique_ptr<Buffer> real;
    Bytes bytes;
    std::atomic<Bytes>& held;
  };

  Device device_;
  std::atomic<Bytes> held_ = 0;
};

class Reconstruction : public SharedFolderTest {
 protected:
  struct Outcome {
    ReconstructResult result;
    StoredArray slices;
  };

  void make_scan(const SampleScan& scan) {
    on_first_rank([&] { scan.write(folder / "scan.nx"); });
  }

  /// On all ranks, or on one alone. What it takes must be within what it reports.
  Outcome run(const Communicator& team, const std::string& flags, const Device& device = test_device()) {
    const std::string out = folder / "out.h5";
    std::vector<std::string> arguments{"reconstruct", folder / "scan.nx", out, "--force"};
    std::istringstream words(flags);
    for (std::string word; words >> word;) arguments.push_back(word);
    const auto driver = std::make_shared<MeteringDriver>(device);
    const ReconstructResult result = reconstruct(
        team, device_on(driver), std::get<ReconstructRequest>(parse_arguments(arguments).request));
    EXPECT_LE(driver->peak.device, result.footprint.device) << flags;
    EXPECT_LE(driver->peak.host, result.footprint.host) << flags;
    Outcome outcome{result, read_stored({out, "/data"})};
    team.barrier();
    return outcome;
  }

  /// As the refusal states it.
  Bytes least_budget(const Communicator& team, const std::string& flags) {
    try {
      run(team, flags + " 1");
    } catch (const MemoryError& error) {
      const std::string message = error.what();
      const std::size_t start = message.find("at least ") + 9;
      return parse_bytes(message.substr(start, message.find(" on a rank") - start));
    }
    ADD_FAILURE() << "One byte was enough for " << flags;
    return 0;
  }

  static double center_of(const Outcome& outcome) {
    return std::get<double>(outcome.result.parameters.at("center"));
  }
};

TEST_F(Reconstruction, GivesTheObjectFromHalfAndWholeTurns) {
  constexpr Index kWidth = SampleScan::kWidth;
  constexpr Index kHeight = 4;
  StoredArray object{.shape = {kHeight, kWidth, kWidth}, .values = {}};
  for (Index i = 0; i < kHeight * kWidth * kWidth; ++i)
    object.values.emplace_back(SampleScan::density(i / kWidth / kWidth, i / kWidth % kWidth, i % kWidth));

  constexpr double kTurn = 2 * std::numbers::pi;
  for (const SampleScan& scan : {SampleScan{.height = kHeight}, SampleScan{kHeight, 180},
                                 SampleScan{kHeight, 360}, SampleScan{kHeight, -kTurn * 60 / 61, "rad"}}) {
    SCOPED_TRACE(scan.last_angle);
    make_scan(scan);
    EXPECT_NEAR(center_of(run(comm, "")), SampleScan::kCenter, 0.25);
    const Outcome outcome = run(comm, "--center 23.25");
    ASSERT_EQ(outcome.slices.shape, object.shape);
    EXPECT_LT(difference_of(outcome.slices, object), 0.02);
  }
}

TEST_F(Reconstruction, IsTheSameWhenRanksStoreIntoEachOther) {
  if (test_device().info().is_gpu) GTEST_SKIP() << "On a GPU the other tests use peers where they can.";
  make_scan({.height = 4});
  const Device device = device_on(
      std::make_shared<WatchedPeers>(with_host_peers(driver_of(test_device())), folder, comm.rank()));
  const Outcome stored = run(comm, "--center 23.25", device);
  EXPECT_EQ(stored.result.transport, Transport::peer);
  EXPECT_EQ(stored.slices.values, run(comm, "--center 23.25").slices.values);
}

TEST_F(Reconstruction, DoesNotDependOnTheSlicesTheBudgetsOrTheRanks) {
  // The margin is 74 rows, so the block starts just outside that of slices 100 and 101.
  make_scan({.dense_from = 176, .has_noise = true});
  const std::string flags = "--paganin 250 --unsharp 1,3 --rings ";
  const Outcome full = run(comm, flags);
  EXPECT_EQ(full.result.chunking.bands(), 1);
  EXPECT_EQ(full.result.chunking.extents.margin, 74);

  StoredArray last;
  for (const Index first : {0, 100, 198}) {
    const Outcome part = run(comm, flags + fmt::format("--slices {}-{}", first, first + 1));
    EXPECT_EQ(part.slices.shape[0], 2);
    EXPECT_EQ(center_of(part), center_of(full));
    EXPECT_EQ(part.result.chunking.window_rows(), first == 100 ? 150 : 76);
    EXPECT_LT(difference_of(part.slices, full.slices, first), 1e-3) << first;
    last = part.slices;
  }

  const Bytes on_device = least_budget(comm, flags + "--memory-budget") + 200_KiB;
  const Outcome banded = run(comm, flags + fmt::format("--memory-budget {}", on_device));
  EXPECT_GT(banded.result.chunking.bands(), 2);
  EXPECT_LE(banded.result.footprint.device, on_device);
  EXPECT_LT(difference_of(banded.slices, full.slices), 1e-3);

  const Communicator alone = comm.split(comm.rank());
  on_first_rank([&] {
    const std::string tight =
        flags + "--slices 198-199 --center " + fmt::format("{} --host-budget", center_of(full));
    const Bytes on_host = least_budget(alone, tight) + 60_KiB;
    const Outcome batched = run(alone, fmt::format("{} {}", tight, on_host));
    EXPECT_LT(batched.result.chunking.batch, 8);
    EXPECT_LE(batched.result.footprint.host, on_host);
    EXPECT_LT(difference_of(batched.slices, last), 1e-5);
  });
}

TEST_F(Reconstruction, WithATiltIsThatOfTheOperatorsOnAnyRanksAndBudgets) {
  const tomo::Geometry geometry{tomo::even_angles(90, 2 * tomo::pi), 27, 40, 20.3, {}, {}, tomo::pi / 6, 14};
  const tomo::Values scan = tomo::gaussian_projections(geometry, {{9, -5, 2}, {-11, 3, -3}, {2, 10, 0}}, 1.8);
  on_first_rank([&] {
    SampleFile(folder / "scan.nx")
        .add("/exchange/data", H5T_IEEE_F32LE, {90, 27, 40}, {scan.begin(), scan.end()});
  });
  tomo::Projector projector(test_device(), geometry);
  const tomo::Values volume =
      tomo::back_projection_of(projector, tomo::applied(tomo::RampFilter(test_device(), geometry), scan));
  const StoredArray expected{.shape = {14, 40, 40}, .values = {volume.begin(), volume.end()}};

  const std::string plain = "--attenuation --sweep 360 ";
  for (const std::string center : {"", "--center 20.3"})
    expect_error<UsageError>("Give the angle with --tilt", [&] { run(comm, plain + center); });
  EXPECT_EQ(run(comm, plain + "--tilt 0 --center 20.3").slices.shape, (Shape{27, 40, 40}));
  expect_error<UsageError>("whole turn that a tilt needs",
                           [&] { run(comm, "--attenuation --sweep 180 --tilt 30"); });
  expect_error<UsageError>("--height goes with --tilt", [&] { run(comm, plain + "--height 3"); });
  const Outcome found = run(comm, plain + "--tilt 30");
  EXPECT_NEAR(center_of(found), 20.3, 0.1);
  EXPECT_EQ(found.slices.shape, (Shape{27, 40, 40}));

  const std::string flags = plain + "--tilt 30 --height 14 --center 20.3 ";
  const Outcome full = run(comm, flags);
  ASSERT_EQ(full.slices.shape, expected.shape);
  EXPECT_LT(difference_of(full.slices, expected), 1e-5);
  expect_error<MemoryError>("its share of the projections and of the volume",
                            [&] { run(comm, plain + "--tilt 30 --height 900000 --host-budget 1GiB"); });
  const Communicator alone = comm.split(comm.rank());
  on_first_rank([&] {
    const Bytes budget = tomo::driver_room(test_device().info()) + 400_KiB;
    const Outcome part = run(alone, flags + fmt::format("--slices 5-6 --memory-budget {}", budget));
    EXPECT_GT(part.result.chunking.bands(), 1);
    EXPECT_LE(part.result.footprint.device, budget);
    EXPECT_EQ(part.slices.shape[0], 2);
    EXPECT_LT(difference_of(part.slices, expected, 5), 1e-5);
  });
}

}  // namespace
}  // namespace weft::cli
