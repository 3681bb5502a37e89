#include <fstream>

#include "io/pending_file.hpp"
#include "tests/cli/rod_test.hpp"

namespace weft::tomo {
namespace {

namespace fs = std::filesystem;

class Resuming : public RodTest {
 protected:
  /// Ends the call when three quarters of its counted work are done.
  void interrupt(ReconstructOptions options) {
    options.progress = [](std::string_view stage, Index done, Index total) {
      if (stage != "reading" && 4 * done > 3 * total) throw Error("The time is up.");
    };
    expect_error<Error>("The time is up.", [&] { run(scan, options); });
    comm.barrier();
  }

  /// Returns the work that was left.
  Index resume(ReconstructOptions options, bool is_alone = false) {
    Index work = 0;
    options.progress = [&](std::string_view stage, Index /*done*/, Index total) {
      work = stage == "reading" ? work : std::max(work, total);
    };
    options.resume = true;
    if (!is_alone) run(scan, options);
    if (is_alone) on_first_rank([&] { last = reconstruct(test_device(), scan, options); });
    return work;
  }

  static std::vector<float> values_in(const std::string& path) {
    const ScanReader reader({.path = path});
    const Shape shape = reader.shape(FrameKind::projection);
    std::vector<float> values(whole(shape).size());
    reader.read(FrameKind::projection, {0, shape[0]}, {0, shape[1]}, values);
    return values;
  }

  [[nodiscard]] Index entries() const {
    comm.barrier();
    const Index count = std::ranges::distance(fs::directory_iterator(folder));
    comm.barrier();
    return count;
  }

  GrainRod rod{40, 60};
  ScanArrays scan = rod.expose();
  // Peers would need a larger budget.
  ReconstructOptions banded{.center = rod.center,
                            .lean = 0,
                            .memory_budget = driver_room(test_device().info()) + 768_KiB,
                            .transport = Transport::mpi};
};

TEST_F(Resuming, GivesTheBitsOfAnUnbrokenRunInEachFormat) {
  for (const std::string name : {"out.h5", "out.tif", "slices"}) {
    ReconstructOptions options = banded;
    options.uint16 = name != "out.h5";
    if (name == "slices") options.format = Format::tiff;
    if (name == "slices") options.range = {0, 0.02};
    const std::string dataset = name == "out.h5" ? "::/data" : "";
    options.output = folder / ("whole-" + name);
    const Index all_work = resume(options);
    const auto parameters = last.parameters;
    const std::vector<float> expected = values_in(options.output + dataset);

    const Index before = entries();
    options.output = folder / name;
    interrupt(options);
    EXPECT_FALSE(fs::exists(options.output));
    ASSERT_EQ(partial_files_in(folder).size(), 1);
    EXPECT_THROW(ScanReader({partial_files_in(folder).front().path.string() + dataset}), UsageError);
    comm.barrier();
    // The band that was under way is lost, and perhaps the one before, which was on its way to the disk.
    EXPECT_LT(3 * resume(options), 2 * all_work);
    EXPECT_TRUE(values_in(options.output + dataset) == expected) << name;
    EXPECT_EQ(last.parameters, parameters);
    EXPECT_EQ(entries(), before + 1);
  }
}

TEST_F(Resuming, GoesOnWithOtherRanksAndAfterALineThatWasCutShort) {
  const std::vector<float> expected = run(scan, banded).volume;
  banded.output = folder / "out.h5";
  interrupt(banded);
  on_first_rank([&] {
    std::ofstream(fs::path(partial_files_in(folder).front().path).replace_extension(kJournalEnding),
                  std::ios::app)
        << "slices\t59\tzing";
  });
  banded.memory_budget.reset();
  banded.transport.reset();
  resume(banded, true);
  EXPECT_LT(difference(values_in(banded.output + "::/data"), expected), 1e-4);
}

TEST_F(Resuming, RefusesAFileThatHasLostItsSlices) {
  banded.output = folder / "out.h5";
  interrupt(banded);
  on_first_rank([&] { fs::resize_file(partial_files_in(folder).front().path, 5000); });
  expect_error<UsageError>("has lost slices that were finished", [&] { resume(banded); });
  EXPECT_FALSE(fs::exists(banded.output));
}

TEST_F(Resuming, KeepsTheBlocksOfAnIterativeMethod) {
  ReconstructOptions options{.slices = Range{0, 8},
                             .slice_step = 8,
                             .center = rod.center,
                             .lean = 0,
                             .method = Method::cgls,
                             .iterations = 3};
  const std::vector<float> expected = run(scan, options).volume;
  options.output = folder / "out.h5";
  interrupt(options);
  EXPECT_EQ(resume(options), 2 * 3);
  EXPECT_TRUE(values_in(options.output + "::/data") == expected);
}

TEST_F(Resuming, RefusesOtherOptionsAndAnotherScanAndLosesNothing) {
  banded.output = folder / "out.h5";
  interrupt(banded);
  ReconstructOptions other = banded;
  other.window = Window::hann;
  expect_error<UsageError>("--window was none, and is now hann", [&] { resume(other); });
  const ScanArrays same = scan;
  const auto counts = std::get<std::span<const std::uint16_t>>(scan.projections);
  std::vector<std::uint16_t> changed(counts.begin(), counts.end());
  ++changed.back();
  scan.projections = changed;
  expect_error<UsageError>("the digest of the arrays was", [&] { resume(banded); });
  scan = same;
  EXPECT_EQ(entries(), 2);
  resume(banded);
  EXPECT_EQ(entries(), 1);
}

}  // namespace
}  // namespace weft::tomo
