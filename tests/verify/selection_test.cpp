#include "verify/selection.hpp"

#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "tests/support/expect_error.hpp"
#include "verify/request.hpp"

namespace weft::verify {
namespace {

using testing::ElementsAre;
using Titles = std::vector<std::string>;

Request request_of(const std::string& flags, std::optional<int> launched_ranks = {}) {
  std::istringstream stream("weftfft-verify " + flags);
  const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  std::vector<const char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), &std::string::c_str);
  std::ostringstream help;
  return parse_request(arguments, launched_ranks, help).value_or(Request{});
}

std::vector<Case> cases_of(const std::string& flags) {
  std::vector<Case> cases;
  for (const Batch& batch : select_batches(request_of(flags).selection)) {
    cases.insert(cases.end(), batch.begin(), batch.end());
  }
  return cases;
}

Titles titles_of(const std::string& flags) {
  Titles titles;
  for (const Case& what : cases_of(flags)) titles.push_back(title_of(what));
  return titles;
}

std::set<Index> lengths_of(const std::string& flags) {
  std::set<Index> lengths;
  for (const Case& what : cases_of(flags)) lengths.insert(what.transform.shape[0]);
  return lengths;
}

TEST(Suites, FullHasEverySquareAndCubeOfEveryKind) {
  std::map<std::size_t, Index> by_axes;
  std::map<Norm, Index> by_norm;
  Index all = 0;
  for_each_case(Suite::full, [&](const Case& what) {
    ++by_axes[what.transform.shape.size()];
    ++by_norm[what.transform.norm];
    ++all;
  });
  // A dct1 of length 1 does not exist.
  EXPECT_EQ(by_axes[2], (4500 * 10 - 1) * 4);
  EXPECT_EQ(by_axes[3], (550 * 10 - 1) * 4);
  EXPECT_EQ(by_norm.size(), 4);
  for (const auto& [norm, count] : by_norm)
    EXPECT_NEAR(static_cast<double>(count) / static_cast<double>(all), 0.25, 0.01);
}

TEST(Suites, FullKeepsLongLinesOnlyWhenSmoothOrNextToOneForTypeOne) {
  EXPECT_THAT(lengths_of("--suite full --kind dct2 --range 9998-10012"),
              ElementsAre(9998, 9999, 10000, 10010));
  EXPECT_THAT(lengths_of("--suite full --kind dst1 --range 99990-200000"),
              ElementsAre(99999, 100000, 100001));
}

TEST(Suites, HardRunsEachTransformFourWaysOnRandomData) {
  EXPECT_EQ(hard_transforms().size(), 61);
  EXPECT_THAT(
      titles_of("--suite hard --range 523"),
      ElementsAre("523x523x523 dst1 f32 out-of-place backward", "523x523x523 dst1 f32 in-place backward",
                  "523x523x523 dst1 f32 out-of-place none", "523x523x523 dst1 f32 in-place none"));
  for (const Case& what : cases_of("--suite hard")) EXPECT_EQ(what.data, Data::random);
}

TEST(Suites, HardTriesEveryGridOfItsRanks) {
  EXPECT_THAT(titles_of("--suite hard --range 32 --norm none --placement in-place"),
              ElementsAre("32x32x1 c2c f32 in-place none ranks=4 grid=4x1",
                          "32x32x1 c2c f32 in-place none ranks=4 grid=2x2",
                          "32x32x1 c2c f32 in-place none ranks=4 grid=1x4"));
}

TEST(Selection, FiltersCombine) {
  const std::string lines = "--suite full --kind c2c --precision f64 --dims 1 ";
  EXPECT_THAT(lengths_of(lines + "--range 16-20 --smooth"), ElementsAre(16, 18, 20));
  EXPECT_THAT(lengths_of(lines + "--range 16-20 --non-smooth"), ElementsAre(17, 19));
  EXPECT_THAT(lengths_of(lines + "--min-size 1MiB --max-size 1MiB"), ElementsAre(65536));
}

TEST(Selection, ASampleDependsOnItsSeedAlone) {
  const Titles sample = titles_of("--sample 50 --seed 3");
  EXPECT_EQ(std::set(sample.begin(), sample.end()).size(), 50);
  EXPECT_EQ(titles_of("--sample 50 --seed 3"), sample);
  EXPECT_NE(titles_of("--sample 50 --seed 4"), sample);
  EXPECT_THAT(titles_of("--sample 100000"), testing::UnorderedElementsAreArray(titles_of("")));
}

TEST(Selection, ShardsCoverEachCaseOnceCountedFromZeroOrOne) {
  for (const int first : {0, 1}) {
    Titles all;
    for (int shard = first; shard < first + 3; ++shard) {
      const Titles part = titles_of("--sample 40 --shard " + std::to_string(shard) + "/3");
      EXPECT_GE(part.size(), 13);
      all.insert(all.end(), part.begin(), part.end());
    }
    EXPECT_THAT(all, testing::UnorderedElementsAreArray(titles_of("--sample 40")));
  }
}

TEST(Selection, DistributedMeansEveryGridAndTransport) {
  Selection selection = request_of("--shape 8x8x8 --distributed", 2).selection;
  selection.transports = {Transport::mpi, Transport::nccl};
  Titles titles;
  const std::vector<Batch> batches = select_batches(selection);
  for (const Case& what : batches.at(0))
    titles.push_back(title_of(what).substr(title_of(what).find("ranks")));
  EXPECT_THAT(titles, ElementsAre("ranks=2 grid=2x1 transport=mpi", "ranks=2 grid=2x1 transport=nccl",
                                  "ranks=2 grid=1x2 transport=mpi", "ranks=2 grid=1x2 transport=nccl"));
}

TEST(Selection, TheRepeatFlagsSelectExactlyTheirCase) {
  const verify::Setup setup{Backend::opencl, 99_KiB, 3_GiB, Mode::lean, false};
  std::vector<Case> cases = cases_of("--suite wire");
  std::ranges::copy(cases_of("--suite hard --norm none --placement in-place"), std::back_inserter(cases));
  for (const Case& what : cases) {
    const std::string flags = flags_of(what, setup);
    const std::vector<Case> again = cases_of(flags);
    ASSERT_EQ(again.size(), 1) << flags;
    EXPECT_EQ(again[0].transform, what.transform);
    EXPECT_EQ(again[0].data, what.data);
    EXPECT_EQ(again[0].tolerance, what.tolerance);
    EXPECT_EQ(flags_of(again[0], request_of(flags).setup), flags);
  }
}

TEST(Request, EachShardHasItsOwnResultsAndOneShapeHasNone) {
  EXPECT_EQ(request_of("").results_path, "weftfft-verify.jsonl");
  EXPECT_EQ(request_of("--shard 2/8").results_path, "weftfft-verify-2-of-8.jsonl");
  EXPECT_EQ(request_of("--shape 8").results_path, "");
}

TEST(Request, RefusesMistakesAndSaysWhy) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"--suite slow", "--suite: Unknown suite 'slow'"},
      {"--shape 8 --suite hard", "excludes"},
      {"--shape 0x4", "extent below 1"},
      {"--shape 1 --kind dct1", "at least 2 points"},
      {"--modes 4", "requires --shape"},
      {"--shape 8 --modes 9", "1 to 8 modes"},
      {"--shape 8x8 --tolerance 1e-3", "only to cases across ranks"},
      {"--shape 8x8 --ranks 2 --tolerance 1e-9", "Use f64"},
      {"--range 9-3", "as a range"},
      {"--shard 5/4", "as a shard"},
      {"--sample 0", "--sample: '0' is not a whole number from 1"},
      {"--timeout nan", "--timeout"},
      {"--distributed", "no ranks to run across"},
      {"--ranks 4 --grid 3x1", "does not have 4 ranks"},
      {"--launcher srun", "has no {}"},
      {"--report old.jsonl", "would replace results"},
      {"--report a.html --results ./a.html", "would replace results"},
      {"--report no/such/folder/a.html", "folder that exists"},
      {"--suite hard old.jsonl", "--suite is for a run"}};
  for (const auto& mistake : mistakes)
    expect_error<UsageError>(mistake.second, [&] { cases_of(mistake.first); });
  expect_error<UsageError>("need 4 ranks, and this job has 2", [] { request_of("--ranks 4", 2); });
}

}  // namespace
}  // namespace weft::verify
