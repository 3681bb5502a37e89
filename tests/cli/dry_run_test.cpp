#include "cli/dry_run.hpp"

#include <cstring>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "dist/cost.hpp"
#include "io/outputs.hpp"
#include "tests/support/expect_error.hpp"

namespace weft::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;

PlanResult plan(const std::string& shape, std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"plan", "--shape", shape});
  return run(std::get<PlanRequest>(parse_arguments(flags).request));
}

// 2048^3 takes 64 GiB.
Setup on_gpus(const std::string& gpu, int ranks) {
  return plan("2048x2048x2048", {"--gpu", gpu, "--ranks", std::to_string(ranks)}).setup;
}

TEST(DryRun, TakesTheFastestCandidateThatFits) {
  const auto way = [](const cli::Setup& setup) { return std::pair(setup.mode, setup.placement); };
  EXPECT_EQ(way(on_gpus("h200", 1)), std::pair(Mode::fast, Placement::out_of_place));
  EXPECT_EQ(way(on_gpus("h100", 1)), std::pair(Mode::fast, Placement::in_place));
  EXPECT_EQ(way(on_gpus("a40", 2)), std::pair(Mode::lean, Placement::in_place));
  EXPECT_EQ(way(on_gpus("v100", 2)), std::pair(Mode::streamed, Placement::in_place));
  EXPECT_GT(on_gpus("v100", 2).host_bytes, 32_GiB);
}

TEST(DryRun, FindsTheFewestRanksThatHoldTheVolume) {
  for (const char* gpu : {"v100", "a40", "a100-40", "a100-80", "h100", "h200", "gh200", "b200"}) {
    const PlanResult fewest = plan("2048x2048x2048", {"--gpu", gpu});
    EXPECT_NE(fewest.setup.mode, Mode::streamed) << gpu;
    EXPECT_LE(fewest.setup.memory.device_total(), fewest.device_budget) << gpu;
    if (fewest.setup.ranks == 1) continue;
    // Past one node of four, jobs take whole nodes.
    const cli::Setup smaller = on_gpus(gpu, fewest.setup.ranks - (fewest.setup.ranks > 4 ? 4 : 1));
    EXPECT_TRUE(smaller.topology.is_staged()) << gpu;
  }
  EXPECT_EQ(plan("2048x2048x2048", {"--gpu", "v100", "--mode", "streamed"}).setup.ranks, 1);
  EXPECT_EQ(plan("2048x2048x2048", {"--gpu", "v100", "--grid", "3x4"}).setup.ranks, 12);
}

TEST(DryRun, ComparesGridsAsAJobOnThisMachineWould) {
  const PlanResult result = plan("153x125x127", {"--ranks", "16", "--ranks-per-node", "16"});
  const Problem problem = request_for(result.transform, {}).problem;
  const Machine shared{.ranks_on_device = result.setup.ranks_on_device};
  EXPECT_GT(shared.ranks_on_device, 1);
  EXPECT_EQ(result.estimate.decomposition.seconds,
            rank_decompositions(problem, result.estimate.topology, {}, shared).front().seconds);
}

TEST(DryRun, AStreamedJobComparesGridsOnTheHostsLinks) {
  const PlanResult result = plan("512x512x512", {"--gpu", "h100", "--ranks", "8", "--mode", "streamed"});
  const PlanResult by_host =
      plan("512x512x512", {"--gpu", "h100", "--ranks", "8", "--mode", "streamed", "--transport", "mpi"});
  EXPECT_EQ(result.estimate.decomposition.seconds, by_host.estimate.decomposition.seconds);
}

TEST(DryRun, PencilsTakeOneNcclCommunicator) {
  const cli::Setup setup =
      plan("512x512x512", {"--gpu", "h100", "--ranks", "512", "--memory-budget", "1000MiB"}).setup;
  EXPECT_EQ(setup.grid, plan("512x512x512", {"--gpu", "h100", "--ranks", "512"}).setup.grid);
  EXPECT_EQ(setup.mode, Mode::fast);
  EXPECT_EQ(setup.memory.reserve, 32_MiB + 512_MiB);
  EXPECT_EQ(setup.transport_between_nodes(), Transport::nccl);
}

PlanResult in_f64_on_nodes_of_8(const std::string& shape, std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--precision", "f64", "--gpu", "h100", "--ranks-per-node", "8"});
  return plan(shape, flags);
}

TEST(DryRun, SpreadsAVectorFieldOverAllItsGpus) {
  const auto field = [](std::vector<std::string> flags) {
    flags.insert(flags.end(), {"--kind", "none,c2c,c2c,r2c"});
    return in_f64_on_nodes_of_8("3x4096x4096x4096", flags);
  };
  // The field has 1.5 TiB, so a 128th of it has 12 GiB.
  for (const PlanResult& run : {field({"--ranks", "128"}), field({"--ranks", "128", "--mode", "fast"}),
                                field({"--ranks", "128", "--whole-axes", "0"})}) {
    EXPECT_EQ(run.setup.mode, Mode::fast);
    EXPECT_EQ(run.setup.placement, Placement::out_of_place);
    EXPECT_LT(run.setup.memory.arrays, 2 * 13_GiB);
  }
  EXPECT_EQ(field({"--mode", "fast"}).setup.ranks, 40);
}

TEST(DryRun, KeepsRowsWithinNodes) {
  const auto between_nodes = [](std::vector<std::string> flags) {
    flags.insert(flags.end(), {"--kind", "r2c", "--ranks", "56"});
    return in_f64_on_nodes_of_8("8192x8192x8192", flags).estimate.bytes_between_nodes;
  };
  EXPECT_LE(between_nodes({}), between_nodes({"--grid", "7x8"}) * 101 / 100);
  EXPECT_GT(between_nodes({"--grid", "8x7"}), between_nodes({"--grid", "7x8"}) * 5 / 4);
}

TEST(DryRun, SuggestsWholeNodesThatFitAndThatRunFast) {
  const PlanResult result = plan("4096x4096x4096", {"--gpu", "h100"});
  EXPECT_EQ(result.setup.ranks, 8);
  EXPECT_THAT(as_text(result), HasSubstr("fits on 8 ranks, and runs in the fast mode on 16"));
  for (const char* shape : {"10000x10000x10000", "21000x21000x21000"}) {
    const JobSizes sizes = plan(shape, {"--gpu", "h100", "--ranks-per-node", "8"}).sizes.value_or(JobSizes{});
    EXPECT_EQ(sizes.fitting % 8, 0);
    EXPECT_EQ(sizes.fast.value_or(1) % 8, 0);
    EXPECT_GT(sizes.fast, sizes.fitting);
  }
}

TEST(DryRun, SizesAJobScript) {
  const PlanResult result =
      plan("2048x2048x2048", {"--gpu", "v100", "--ranks", "3", "--ranks-per-node", "2", "--mode", "streamed",
                              "--memory-budget", "50%", "--sbatch"});
  const Bytes mebibytes = (2 * (result.setup.host_bytes + 2_GiB) - 1) / 1_MiB + 1;
  EXPECT_THAT(as_text(result),
              AllOf(HasSubstr("--nodes=2\n"), HasSubstr("--ntasks=3\n"), HasSubstr("--gpus-per-node=2\n"),
                    HasSubstr(fmt::format("--mem={}M\n", mebibytes)),
                    HasSubstr(" bench --shape 2048x2048x2048 --memory-budget '50%' --mode streamed\n")));
}

int minutes_of(const std::string& shape, std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--gpu", "h100", "--sbatch"});
  const std::string script = as_text(plan(shape, flags));
  return std::stoi(script.substr(script.find("--time=") + std::strlen("--time=")));
}

TEST(DryRun, AJobScriptsTimeFollowsTheWork) {
  EXPECT_EQ(minutes_of("64x64x64", {}), 6);
  const std::string large = "4096x4096x4096";
  const int minutes = minutes_of(large, {"--ranks", "16"});
  EXPECT_THAT(minutes, AllOf(testing::Gt(10), testing::Lt(90)));
  EXPECT_LT(minutes_of(large, {"--ranks", "128"}), minutes / 2);
  EXPECT_GT(minutes_of(large, {"--ranks", "16", "--tune"}), minutes);
  EXPECT_GT(minutes_of(large, {"--ranks", "16", "--mode", "streamed"}), minutes);
}

TEST(Outputs, ANoticeNamesAFewPartialFiles) {
  using std::chrono::hours;
  EXPECT_EQ(notice_of({}), "");
  std::vector<PartialFile> files(12, {"/a/new", 0, hours(-1)});
  files[0] = {"/a b/old", 3_GiB, hours(80)};
  files[1] = {"/a/young", 1_MiB, hours(5)};
  EXPECT_THAT(notice_of(files), AllOf(HasSubstr("  rm -- '/a b/old'  # 3 GiB, last written 3 days ago\n"),
                                      HasSubstr("5 h ago\n"), HasSubstr(" 0 min ago\n  # and 2 more\n")));
}

TEST(DryRun, AJobScriptPassesFlagsOnAsTyped) {
  const PlanResult result = plan("64x64", {"--tune", "--sbatch", "--host-budget=1.5gb", "--gpu", "h100",
                                           "--memory-budget", "20 G", "--whole-axes", "1"});
  EXPECT_THAT(
      as_text(result),
      HasSubstr(" bench --shape 64x64 --whole-axes 1 --memory-budget '20 G' --host-budget 1.5gb --tune\n"));
  EXPECT_THAT(as_text(plan("64x64", {"--sbatch", "--host-budget", "50%"})), HasSubstr(" --shape 64x64\n"));
}

TEST(DryRun, BuffersShrinkToTheRoomThatIsLeft) {
  const Work work{.transform = checked({.shape = {1024, 1024, 1024}}),
                  .files = FileWork{.chunk_bytes = 1_MiB}};
  EXPECT_EQ(buffers_within(1_GiB, work, 4).total, 3 * 64_MiB + 5_MiB);
  EXPECT_EQ(buffers_within(1_GiB, work, 1).total, 2 * 64_MiB + 5_MiB);
  EXPECT_EQ(buffers_within(8_MiB, work, 4).piece, 1_MiB);
  expect_error<MemoryError>("buffers alone", [&] { options_for(work, {}, {.host = 5_MiB}, 4); });
}

TEST(DryRun, MistakesAreNamed) {
  const auto expect_refusal = [](const std::vector<std::string>& flags, const std::string& words) {
    expect_error<UsageError>(words, [&] { plan("64x64", flags); });
  };
  expect_refusal({"--gpu", "h1000"}, "Choose from: v100, a40, a100-40, a100-80, h100, h200, gh200, b200.");
  expect_refusal({"--gpu", "h100", "in.h5"}, "either a file or --shape");
  expect_refusal({"--gpu", "h100", "--inverse"}, "go with a file");
  expect_refusal({"--gpu", "h100", "--ranks", "1000000"}, "the most is 65536");
  expect_refusal({"--gpu", "h100", "--ranks", "5", "--grid", "2x2"}, "2x2");
  expect_refusal({"--gpu", "h100", "--whole-axes", "2"}, "axes are 0 to 1");
  expect_refusal({"--gpu", "h100", "--whole-axes", "x"}, "as axes");
  expect_refusal({"--gpu", "h100", "--host-budget", "50%"}, "as a size");
  expect_refusal({"--backend", "opencl", "--ranks", "2", "--transport", "mpi-device"}, "not available");
  expect_error<MemoryError>("no number of", [] { plan("100000x100000x100000", {"--gpu", "h100"}); });
}

TEST(DryRun, SizesATiltedReconstruction) {
  const auto tilted = [](std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"plan", "--shape", "4096x4096x4096", "--tilt", "30", "--gpu", "h100"});
    return run_tilted(std::get<PlanRequest>(parse_arguments(flags).request));
  };
  const TiltedPlanResult least = tilted({});
  EXPECT_FALSE(least.are_planes_on_host);
  EXPECT_GT(least.footprint.device, least.planes * 128_MiB / least.ranks);
  EXPECT_LE(least.footprint.device, least.device_budget);
  EXPECT_GT(least.footprint.host, 512_GiB / least.ranks);
  EXPECT_TRUE(tilted({"--ranks", std::to_string(least.ranks - 4)}).are_planes_on_host);
  EXPECT_LT(tilted({"--height", "512"}).planes, least.planes);
  expect_error<MemoryError>("More nodes", [&] { tilted({"--ranks", "8", "--host-budget", "50GiB"}); });
  expect_error<MemoryError>("on a rank's device", [&] { tilted({"--memory-budget", "200MiB"}); });
  expect_error<UsageError>("--sbatch does not go with --tilt", [&] { tilted({"--sbatch"}); });
}

TEST(DryRun, CountsThePointsOfANonuniformTransform) {
  const auto with = [](const std::string& points, std::vector<std::string> flags) {
    flags.insert(flags.end(), {"--gpu", "h100", "--tolerance", "1e-3", "--points", points});
    return plan("1024x1024x1024", flags).setup;
  };
  // A point has its value, its place in the sorted lists, and its ways to its owner and back.
  EXPECT_EQ((with("2008000000", {"--ranks", "8"}).memory.device_total() -
             with("2000000000", {"--ranks", "8"}).memory.device_total()) /
                1'000'000,
            8 + 28 + 36 + 24);
  EXPECT_LT(with("2000000000", {"--ranks", "16"}).memory.device_total(),
            with("2000000000", {"--ranks", "8"}).memory.device_total() * 55 / 100);
  EXPECT_GT(with("20000000000", {}).ranks, with("2000000000", {}).ranks);
  expect_error<UsageError>("A rank may hold", [&] { with("2200000000", {"--ranks", "1"}); });
  EXPECT_GT(plan("1000000", {"--gpu", "h100", "--points", "1000000000", "--ranks", "16"})
                .setup.memory.device_total(),
            30_GiB);
  expect_error<UsageError>("--kind does not go with --points", [&] { with("5", {"--kind", "r2c"}); });
}

}  // namespace
}  // namespace weft::cli
