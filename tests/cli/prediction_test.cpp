#include <nlohmann/json.hpp>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "tests/io/sample_files.hpp"
#include "tests/support/expect_error.hpp"

// The dry run's time, against times that were measured.
namespace weft::cli {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;
using testing::Not;

// The shape, and then the flags.
PlanResult plan(const std::string& line) {
  std::istringstream text("plan --shape " + line);
  const std::vector<std::string> words{std::istream_iterator<std::string>(text), {}};
  return run(std::get<PlanRequest>(parse_arguments(words).request));
}

double milliseconds(const std::string& line) { return 1e3 * plan(line).predicted.seconds(); }

using Times = std::vector<std::pair<std::string, double>>;

void expect_near(const std::string& flags, const Times& times, double least = 0.8, double most = 1.2) {
  for (const auto& [line, measured] : times)
    EXPECT_THAT(milliseconds(line + ' ' + flags) / measured, AllOf(Ge(least), Le(most))) << line;
}

// The measured times are those of docs/performance.md.
TEST(Prediction, OfCubesOnOneGpu) {
  expect_near("--gpu h100 --ranks 1", {{"256x256x256", 0.219},
                                       {"512x512x512", 1.709},
                                       {"1024x1024x1024", 14.581},
                                       {"512x512x512 --precision f64", 3.439},
                                       {"540x540x540", 2.250},
                                       {"512x512x512 --kind r2c", 0.938},
                                       {"1024x1024x1024 --kind r2c", 8.018},
                                       {"512x512x512 --kind r2c --precision f64", 1.819}});
  expect_near("--gpu h200 --ranks 1", {{"512x512x512", 1.398}});
}

TEST(Prediction, OfVolumesThatFillAGpu) {
  expect_near("--gpu h100 --ranks 1 --placement in-place", {{"256x2048x2048", 14.225},
                                                            {"1536x1536x1536 --kind r2c", 29.095},
                                                            {"768x768x768 --precision f64", 13.714}});
}

TEST(Prediction, OfPlanesAndLines) {
  expect_near("--gpu h100 --ranks 1", {{"128x1024x1024 --kind none,c2c,c2c", 1.037},
                                       {"32x2048x2048 --kind none,c2c,c2c", 1.400},
                                       {"8x4096x4096 --kind none,c2c,c2c", 1.569},
                                       {"16384x16384", 3.823},
                                       {"64x2160x2560 --kind none,c2c,r2c", 2.124},
                                       {"32768x4096 --kind none,c2c", 0.726},
                                       {"65536x4096 --kind none,r2c", 0.731},
                                       {"128x1048576 --kind none,c2c", 1.487}});
}

TEST(Prediction, OfPrimesAndRealKinds) {
  expect_near("--gpu h100 --ranks 1", {{"523x523x523", 3.194},
                                       {"538x538x538", 4.719},
                                       {"340x340x340 --precision f64", 1.043},
                                       {"191x191x191 --kind r2c --precision f64", 0.157},
                                       {"131072x1009 --kind none,c2c", 1.035},
                                       {"512x512x512 --kind dct2", 0.908},
                                       {"512x512x512 --kind dct2 --precision f64", 1.790},
                                       {"16x4096x4096 --kind none,dct2,dct2", 1.660},
                                       {"511x511x511 --kind dst1", 1.429},
                                       {"523x523x523 --kind dst1", 3.005},
                                       {"538x538x538 --kind dst1", 1.908},
                                       {"16x3960x3960 --kind none,dst2,dst2", 1.660},
                                       {"16x3718x3718 --kind none,dst2,dst2", 1.628},
                                       {"512x512x512 --kind dct4", 0.933}});
}

TEST(Prediction, OfRanksThatShareAGpu) {
  expect_near("--gpu h200 --gpus-per-node 1 --ranks-per-node 8 --transport mpi",
              {{"1024x512x512 --ranks 2", 25.5}, {"1024x512x512 --ranks 8", 57.2}});
  expect_near("--gpu h100 --gpus-per-node 1 --ranks-per-node 4",
              {{"512x512x512 --grid 2x1", 2.238},
               {"512x512x512 --grid 4x1", 2.879},
               {"512x512x512 --grid 2x2", 3.190},
               {"1024x1024x1024 --ranks 4 --placement in-place", 18.4},
               {"1024x1024x1024 --ranks 4 --placement in-place --memory-budget 3.1GiB", 30.3},
               {"1024x1024x1024 --ranks 4 --placement in-place --memory-budget 2.25GiB", 39.5},
               {"1024x1024x1024 --ranks 4 --placement in-place --memory-budget 2.1GiB", 58.5},
               {"1024x1024x1024 --ranks 1 --mode streamed --memory-budget 2GiB", 530}});
}

// From jaxDecomp's paper in JOSS, the repository ASKabalan/jaxdecomp-benchmarks, and for heFFTe the
// documentation of dtFFT. Each machine's network is worked out from these same times.
TEST(Prediction, LiesNearOtherLibrariesPublishedTimes) {
  expect_near("--gpu h100 --node-bandwidth 450 --network-bandwidth 150",
              {{"2048x2048x2048 --ranks 8", 147},
               {"2048x2048x2048 --ranks 64", 26},
               {"4096x4096x4096 --ranks 64", 210}},
              0.6, 1.25);
  expect_near(
      "--ranks 16",
      {{"2048x2048x2048 --gpu a100-80 --ranks-per-node 8 --node-bandwidth 300 --network-bandwidth 12", 1482},
       {"1024x1024x1024 --precision f64 --gpu v100 --node-bandwidth 10 --network-bandwidth 2.3", 1382}},
      0.6, 1.25);
}

TEST(Prediction, HidesPassesBehindASlowLinkAndAFastLinkBehindPasses) {
  const std::string job = "2048x2048x2048 --gpu h100 --ranks 8 --ranks-per-node 1 --network-bandwidth ";
  // Each rank sends 7 GiB in 16 chunks.
  const Prediction slow = plan(job + "100").predicted;
  EXPECT_NEAR(slow.seconds(), 7_GiB / 100e9 + slow.passes / 16, 1e-4);
  const Prediction fast = plan(job + "1000").predicted;
  EXPECT_NEAR(fast.exposed_exchange, 7_GiB / 1000e9 / 16, 1e-5);
  EXPECT_EQ(plan(job + "100 --placement in-place").predicted.seconds(), slow.seconds());
}

TEST(Prediction, UnderMpiTheNodesBandwidthIsThatToTheHost) {
  const std::string job = "2048x2048x2048 --gpu h100 --ranks 8 --network-bandwidth 1000 --node-bandwidth 10";
  // All 7 GiB of a rank cross it, where peers send only 3 GiB within their node.
  EXPECT_NEAR(milliseconds(job + " --grid 8x1 --transport mpi") / (7_GiB / 10e6), 17.0 / 16, 0.01);
  EXPECT_NEAR(milliseconds(job + " --grid 8x1") / (3_GiB / 10e6), 1, 0.01);
  const PlanResult streamed = plan("2048x2048x2048 --gpu v100 --ranks 2 --node-bandwidth 450");
  EXPECT_EQ(streamed.setup.mode, Mode::streamed);
  EXPECT_EQ(streamed.rates.host_link, 12e9);
}

TEST(Prediction, CountsOnlyTheModesThatAreKept) {
  const std::string job = "768x768x768 --kind r2c --gpu h200 --ranks 2 --transport mpi";
  const PlanResult all = plan(job);
  const PlanResult kept = plan(job + " --modes 512x512x512");
  EXPECT_EQ(kept.setup.bytes_sent, Bytes{768} * 512 * 257 * 8 / 2);
  EXPECT_NEAR(kept.predicted.transfers / all.predicted.transfers, 512.0 * 257 / (768 * 385), 1e-9);
  // The three passes have all lines, two thirds of them, and four ninths.
  EXPECT_NEAR(milliseconds(job + " --modes 512x512x512 --node-bandwidth 1e5") /
                  milliseconds(job + " --node-bandwidth 1e5"),
              0.7, 0.1);
  EXPECT_EQ(Json::parse(as_json(kept)).at("modes"), Json::array({512, 512, 512}));
  EXPECT_TRUE(Json::parse(as_json(all)).at("modes").is_null());
}

TEST(Prediction, CountsTheBitsThatAToleranceLeaves) {
  const std::string job = " --gpu h200 --ranks 2 --transport mpi";
  for (const auto& [array, tolerance, bits] :
       {std::tuple("1024x512x512", "1e-3", 16), std::tuple("512x512x512 --precision f64", "1e-7", 32)}) {
    const PlanResult exact = plan(array + job);
    const PlanResult packed = plan(array + job + " --tolerance " + tolerance);
    // Half the bits, and an exponent for each 16 values.
    EXPECT_DOUBLE_EQ(packed.predicted.transfers, exact.predicted.transfers * 17 / 32);
    const Json json = Json::parse(as_json(packed));
    EXPECT_EQ(json.at("bytes_sent"), 1_GiB * 17 / 32);
    EXPECT_EQ(json.at("wire_bits"), bits);
    EXPECT_EQ(json.at("tolerance"), std::stod(tolerance));
    EXPECT_THAT(as_text(packed),
                HasSubstr(fmt::format("544 MiB in one forward transform, with mantissas of {} bits", bits)));
  }
  const std::string streamed = "1024x512x512 --mode streamed" + job;
  EXPECT_EQ(milliseconds(streamed + " --tolerance 1e-3"), milliseconds(streamed));
  EXPECT_EQ(plan(streamed + " --tolerance 1e-3").setup.wire_bits, 0);
}

TEST(Prediction, IsWhatTheChooserRanksBy) {
  const std::string job = "1024x1024x1024 --gpu h100 --ranks 64 --placement out-of-place ";
  std::vector<Grid> chosen;
  for (const std::string rates : {"--node-bandwidth 450 --network-bandwidth 20", "--node-bandwidth 2"}) {
    const PlanResult open = plan(job + rates);
    chosen.push_back(open.setup.grid);
    EXPECT_FLOAT_EQ(open.estimate.seconds, open.predicted.seconds());
    for (int q = 1; q <= 64; q *= 2)
      EXPECT_LE(1e3 * open.predicted.seconds(),
                milliseconds(fmt::format("{}{} --grid {}x{}", job, rates, 64 / q, q)));
  }
  EXPECT_NE(chosen.front(), chosen.back());
}

TEST(Prediction, IsMarkedAndNamesWhatItAssumes) {
  const PlanResult result = plan("2048x2048x2048 --gpu b200 --ranks 8 --node-bandwidth 700");
  EXPECT_THAT(as_text(result),
              AllOf(HasSubstr("\npredicted  "), HasSubstr("100 GB/s from a node"),
                    HasSubstr("between nodes is assumed"), Not(HasSubstr("within nodes is assumed"))));
  const Json json = Json::parse(as_json(result));
  EXPECT_EQ(json.at("predicted_seconds"), result.predicted.seconds());
  EXPECT_EQ(json.at("predicted_pass_seconds"), result.predicted.passes);
  EXPECT_EQ(json.at("predicted_exposed_exchange_seconds"), result.predicted.exposed_exchange);
  EXPECT_EQ(json.at("assumed_rates"), Json::array({"network"}));
  EXPECT_TRUE(json.at("exchange_seconds").is_null());
}

TEST(Presets, TakeAnotherMemory) {
  EXPECT_EQ(plan("2048x2048x2048 --gpu h100 --gpu-memory 140GiB --ranks 1").setup.placement,
            Placement::out_of_place);
  EXPECT_EQ(plan("64x64 --gpu gh200 --gpu-memory 10GiB").device_budget, 10_GiB - kContextBytes);
}

TEST(Presets, TheirFlagsStayOutOfAJobScript) {
  EXPECT_THAT(
      as_text(plan("64x64 --gpu h100 --gpu-memory 94GiB --gpus-per-node 2 --ranks 4 --node-bandwidth 300 "
                   "--network-bandwidth 50 --sbatch")),
      AllOf(HasSubstr("--nodes=2\n"), HasSubstr("--gpus-per-node=2\n"), HasSubstr(" bench --shape 64x64\n")));
}

std::vector<int> nodes_of(const std::string& line) {
  std::vector<int> nodes;
  for (const ScalingRow& row : plan(line + " --gpu h100 --scaling").scaling) nodes.push_back(row.nodes);
  return nodes;
}

TEST(Scaling, GoesFromTheFewestNodesThroughPowersOfTwo) {
  EXPECT_THAT(nodes_of("4096x4096x4096"), ElementsAre(2, 4, 8, 16, 32, 64));
  EXPECT_THAT(nodes_of("4096x4096x6144 --ranks 40"), ElementsAre(3, 4, 8, 10));
  EXPECT_THAT(nodes_of("64x64x64 --ranks 2"), ElementsAre(1));
}

TEST(Scaling, ARowIsTheDryRunOfItsSize) {
  const PlanResult all = plan("4096x4096x4096 --gpu h100 --scaling");
  EXPECT_THAT(as_text(all), HasSubstr("Predicted, not measured"));
  const Json row = Json::parse(as_json(all)).at("scaling").at(2);
  const Json alone = Json::parse(as_json(plan("4096x4096x4096 --gpu h100 --ranks 32")));
  EXPECT_THAT(as_text(all), HasSubstr("peer+nccl"));
  EXPECT_EQ(row.size(), 12);
  for (const auto& [key, value] : row.items()) EXPECT_EQ(value, alone.at(key)) << key;
}

TEST(Scaling, ItsPlotReplacesOnlyAnEarlierOne) {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "plot.svg";
  const auto dots_for = [&](int ranks) {
    plan(fmt::format("512x512x512 --gpu h100 --scaling --ranks {} --plot {}", ranks, file.string()));
    const std::string picture = content_of(file);
    EXPECT_THAT(picture, AllOf(HasSubstr("Predicted, not measured"), Not(HasSubstr("nan"))));
    int dots = 0;
    for (auto at = picture.find("<circle"); at != std::string::npos; at = picture.find("<circle", at + 1))
      ++dots;
    return dots;
  };
  EXPECT_EQ(dots_for(1), 3);
  EXPECT_EQ(dots_for(16), 9);
  write_text(file, "<svg/>");
  expect_error<UsageError>("is no earlier plot", [&] { dots_for(1); });
  EXPECT_EQ(content_of(file), "<svg/>");
}

TEST(Prediction, MistakesAreNamed) {
  const auto expect_refusal = [](const std::string& flags, const std::string& words) {
    expect_error<UsageError>(words, [&] { plan("64x64 " + flags); });
  };
  for (const std::string value : {"0", "-5", "nan", "inf", "50GB/s", "450e9"}) {
    expect_refusal("--gpu h100 --node-bandwidth=" + value, "for --node-bandwidth. Write the GB/s");
    expect_refusal("--gpu h100 --network-bandwidth=" + value, "for --network-bandwidth. Write the GB/s");
  }
  expect_refusal("--gpu h100 --gpu-memory 80", "--gpu-memory is 80 B");
  expect_refusal("--gpu h100 --gpu-memory 50%", "as a size");
  expect_refusal("--gpu-memory 80GiB", "go with --gpu");
  expect_refusal("--gpus-per-node 2", "go with --gpu");
  expect_refusal("--gpu h100 --scaling --grid 2x2", "does not go with --grid");
  expect_refusal("--gpu h100 --scaling --sbatch", "or --sbatch");
  expect_refusal("--gpu h100 --plot a.svg", "Give both");
  expect_refusal("--gpu h100 --scaling --plot a.png", "Name it a.svg");
  expect_refusal("--gpu h100 --scaling --plot absent/a.svg", "Cannot create");
}

}  // namespace
}  // namespace weft::cli
