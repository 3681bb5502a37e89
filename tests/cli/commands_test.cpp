#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "device/digest.hpp"
#include "tests/cli/comparison.hpp"
#include "tests/cli/process.hpp"
#include "tests/support/test_device.hpp"

namespace weft {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using enum Kind;

class Commands : public ProgramTest {
 protected:
  Json json_from(int ranks, Arguments arguments) const {
    arguments.emplace_back("--json");
    return Json::parse(succeed(ranks, arguments));
  }

  Values make_input(const Shape& shape, Element precision) {
    Values values = random_values(product(shape), precision, 7);
    SampleFile(path("in.h5"))
        .add("/x", precision == f32 ? H5T_IEEE_F32LE : H5T_IEEE_F64BE, shape, real_parts(values));
    return values;
  }

  void expect_spectrum(const Location& location, const Transform& unchecked, const Values& input) {
    const Transform transform = checked(unchecked);
    const StoredArray found = read_stored(location);
    ASSERT_EQ(found.shape, output_shape(transform));
    EXPECT_EQ(found.element, output_element(transform));
    EXPECT_LT(error_of(found, reference_transform(transform, Direction::forward, input)),
              error_bound(transform));
  }

  void expect_input_back(const Transform& transform, const Values& input) {
    const StoredArray back = read_stored({path("back.h5"), "/data"});
    ASSERT_EQ(back.shape, transform.shape);
    EXPECT_EQ(back.element, real_of(transform.element));
    EXPECT_LT(error_of(back, input), 2 * error_bound(checked(transform)));
  }
};

TEST_F(Commands, HelpAndVersionArePrintedOnce) {
  EXPECT_THAT(succeed(3, {"--version"}), testing::MatchesRegex("weftfft [0-9.]+\n"));
  const std::string help = succeed(3, {"--help"});
  EXPECT_THAT(help, HasSubstr("Usage:"));
  EXPECT_EQ(help.find("Usage:"), help.rfind("Usage:"));
}

TEST_F(Commands, HelpAndMistakesNeedNoMpi) {
  const auto without_mpi = [&](const std::string& flag) {
    return Process(folder.path(), kNoMpirun, "env", {"OMPI_MCA_pml=none", WEFTFFT_PROGRAM, "transform", flag})
        .wait();
  };
  EXPECT_THAT(without_mpi("--help").out, HasSubstr("--inverse"));
  const Outcome mistake = without_mpi("--kind=fft");
  EXPECT_EQ(mistake.status, 2);
  expect_one_message(mistake, "Unknown kind 'fft'");
}

TEST_F(Commands, DevicesTellsOfEachRankAndBackend) {
  const Json json = json_from(3, {"devices"});
  ASSERT_EQ(json.at("ranks").size(), 3);
  EXPECT_EQ(json["ranks"][2].at("rank"), 2);
  EXPECT_GT(json["ranks"][2].at("device").at("memory_bytes"), 0);
  ASSERT_EQ(json.at("backends").size(), 2);
  for (const Json& backend : json["backends"])
    EXPECT_EQ(backend.at("devices").empty(), backend.at("problem").is_string());
  EXPECT_THAT(succeed(kNoMpirun, {"devices"}), HasSubstr("rank 0 on "));
}

TEST_F(Commands, CheckSavesAFileThatPlansAsThisMachineDoes) {
  const Json check = json_from(4, {"check", "--save", "machine.json"});
  EXPECT_EQ(check.at("version"), 1);
  EXPECT_EQ(check.at("transports").at("default").at("status"), "works");
  EXPECT_EQ(check.at("warnings").dump().find("shared-device") != std::string::npos,
            check.at("node").at("devices") < 4);
  EXPECT_EQ(Json::parse(content_of(path("machine.json"))), check);

  const Json here = json_from(kNoMpirun, {"plan", "--shape", "96x100x8192", "--ranks", "1"});
  const Json there =
      json_from(kNoMpirun, {"plan", "--shape", "96x100x8192", "--ranks", "1", "--machine", "machine.json"});
  EXPECT_EQ(there.at("forward_steps"), here.at("forward_steps"));
}

TEST_F(Commands, ACheckThatFailsPrintsItsReportAndEndsWithStatus1) {
  if (test_device().info().is_gpu) GTEST_SKIP() << "Only PoCL can be made to refuse all kernels.";
  const Outcome outcome =
      Process(folder.path(), 2, "env",
              {"POCL_EXTRA_BUILD_FLAGS=-no-such-flag", "WEFTFFT_CACHE_DIR=cache", WEFTFFT_PROGRAM, "check"})
          .wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("verdict    FAILED"));
  expect_one_message(outcome, "The check failed. The transport mpi met a fault.");
}

TEST_F(Commands, CheckSavesOverNoOtherFile) {
  write_text(path("notes.json"), "{}");
  expect_refusal(2, {"check", "--save", "notes.json"}, 2, "'notes.json' exists and is no result of a check");
  expect_refusal(kNoMpirun, {"check", "--save", "absent/machine.json"}, 2, "Cannot create");
}

TEST_F(Commands, ByDefaultRealDataGoesThroughC2cAndComesBackReal) {
  const Transform transform{.shape = {9, 15}};
  const Values input = make_input(transform.shape, f32);
  EXPECT_THAT(succeed(kNoMpirun, {"transform", "in.h5", "out.h5"}), HasSubstr("out.h5::/data (9x15 cf32)"));
  expect_spectrum({path("out.h5"), "/data"}, transform, input);

  write_text(path("back.h5"), "earlier");
  succeed(kNoMpirun, {"transform", "out.h5", "back.h5", "--inverse", "--force", "--preview", "back.png"});
  expect_input_back(transform, input);
  EXPECT_EQ(decode_png(content_of(path("back.png"))).width % 15, 0);
  EXPECT_THAT(names_in(folder.path()), ElementsAre("back.h5", "back.png", "in.h5", "out.h5"));
}

TEST_F(Commands, MixedKindsWithAnOddRealAxisComeBack) {
  const Transform transform{
      .shape = {6, 5, 9}, .kinds = {dct2, c2c, r2c}, .element = f64, .norm = Norm::ortho};
  const Values input = make_input(transform.shape, f64);
  const Json json = json_from(3, {"transform", "in.h5", "out.h5::/a/b", "--kind", "dct2,c2c,r2c", "--norm",
                                  "ortho", "--transport", "mpi", "--preview", "out.png"});
  expect_spectrum({path("out.h5"), "/a/b"}, transform, input);
  EXPECT_EQ(json.at("input"), Json::parse(R"({"file": "in.h5", "dataset": "/x"})"));
  EXPECT_EQ(json.at("output"),
            Json::parse(R"({"file": "out.h5", "dataset": "/a/b", "shape": [6, 5, 5], "element": "cf64"})"));
  EXPECT_EQ(json.at("kinds"), Json::parse(R"(["dct2", "c2c", "r2c"])"));
  EXPECT_EQ(json.at("placement"), "overwrite-input");
  EXPECT_EQ(json.at("preview"), "out.png");
  EXPECT_GT(json.at("transform_seconds"), 0);

  succeed(3, {"transform", "out.h5", "back.h5", "--inverse"});
  expect_input_back(transform, input);
}

TEST_F(Commands, ATightBudgetIsMetInPlace) {
  const Transform transform{.shape = {32, 16, 63}};
  const Values input = make_input(transform.shape, f32);
  const Json roomy = json_from(kNoMpirun, {"transform", "in.h5", "roomy.h5"});
  const std::string budget = std::to_string(roomy.at("device_bytes_per_rank").get<Bytes>() - 1);

  const Json tight = json_from(kNoMpirun, {"transform", "in.h5", "out.h5", "--memory-budget", budget});
  EXPECT_EQ(tight.at("placement"), "in-place");
  expect_spectrum({path("out.h5"), "/data"}, transform, input);
  succeed(kNoMpirun, {"transform", "out.h5", "back.h5", "--inverse", "--memory-budget", budget});
  expect_input_back(transform, input);
}

TEST_F(Commands, BenchTimesAndChecks) {
  const Json json =
      json_from(2, {"bench", "--shape", "8x6x10", "--kind", "r2c", "--grid", "1x2", "--repeats", "3"});
  EXPECT_EQ(json.at("shape"), Json::parse("[8, 6, 10]"));
  EXPECT_EQ(json.at("grid"), Json::parse("[1, 2]"));
  EXPECT_EQ(json.at("placement"), "out-of-place");
  EXPECT_EQ(json.at("repeats"), 3);
  EXPECT_GT(json.at("plan_seconds"), 0);
  for (const char* direction : {"forward_seconds", "inverse_seconds"}) {
    EXPECT_GT(json.at(direction).at("min"), 0);
    EXPECT_GE(json[direction].at("median"), json[direction]["min"]);
    EXPECT_GE(json[direction].at("max"), json[direction]["median"]);
  }
  EXPECT_GT(json.at("round_trip_error"), 0);
  EXPECT_LT(json["round_trip_error"], json.at("error_bound"));

  const std::string text = succeed(kNoMpirun, {"bench", "--shape", "20", "--kind", "dst4", "--precision",
                                               "f64", "--placement", "in-place"});
  EXPECT_THAT(text,
              testing::AllOf(HasSubstr("20 dst4 f64"), HasSubstr("in-place"), HasSubstr("median of 10")));
}

TEST_F(Commands, BenchChecksModesAndATolerance) {
  const Json json = json_from(2, {"bench", "--shape", "8x6", "--kind", "r2c", "--modes", "4x6", "--tolerance",
                                  "1e-3", "--repeats", "2"});
  EXPECT_GT(json.at("forward_seconds").at("min"), 0);
  EXPECT_EQ(json.at("error_norm"), "l2");
  EXPECT_EQ(json.at("error_bound"), 2e-3);
  EXPECT_GT(json.at("round_trip_error"), 0);
  EXPECT_LT(json["round_trip_error"], 2e-3);
}

TEST_F(Commands, BenchShowsEachStep) {
  const Arguments bench{"bench",       "--shape", "8x6x10",    "--grid", "2x1",
                        "--transport", "mpi",     "--repeats", "3"};
  const Json json = json_from(2, bench);
  constexpr Bytes kSlab = Bytes{4} * 6 * 10 * 8;
  for (const char* direction : {"forward_steps", "inverse_steps"}) {
    std::vector<Bytes> passes;
    std::vector<Bytes> exchanges;
    for (const Json& step : json.at(direction)) {
      (step.at("is_exchange").get<bool>() ? exchanges : passes).push_back(step.at("bytes"));
      EXPECT_GT(step.at("seconds"), 0) << step;
    }
    EXPECT_THAT(passes, ElementsAre(2 * kSlab, 2 * kSlab, 2 * kSlab));
    EXPECT_THAT(exchanges, ElementsAre(kSlab / 2));
  }
  EXPECT_EQ(json.at("bytes_sent"), kSlab);
  EXPECT_TRUE(json.at("tolerance").is_null());
  EXPECT_THAT(succeed(2, bench), testing::AllOf(HasSubstr("transport  mpi\n"),
                                                HasSubstr("inverse steps of rank 0 (median of 3)"),
                                                HasSubstr("960 B  exchange among 2 ranks")));
}

TEST_F(Commands, BenchGivesTheBitsAndTheBytesOfATolerance) {
  const Json json = json_from(
      2, {"bench", "--shape", "32x32x32", "--grid", "2x1", "--tolerance", "1e-3", "--repeats", "1"});
  EXPECT_EQ(json.at("tolerance"), 1e-3);
  EXPECT_EQ(json.at("wire_bits"), 16);
  EXPECT_EQ(json.at("bytes_sent"), 128_KiB * 17 / 32);
}

TEST_F(Commands, BenchProfilesInPlaceAndWithEmptyRanks) {
  const Json json = json_from(3, {"bench", "--shape", "2x5", "--kind", "r2c", "--placement", "in-place"});
  EXPECT_THAT(json.at("forward_steps").at(0).at("name").get<std::string>(), HasSubstr("axis 1: r2c"));
}

TEST_F(Commands, BenchSaysWhyBetterTransportsWerePassedOver) {
  const Arguments bench{"bench", "--shape", "8x6x10", "--grid", "2x1", "--backend", "opencl"};
  const Json json = json_from(2, bench);
  EXPECT_EQ(json.at("transport"), "mpi");
  EXPECT_TRUE(json.at("transport_between_nodes").is_null());
  EXPECT_THAT(json.at("transport_reasons").get<std::vector<std::string>>(),
              ElementsAre(HasSubstr("not peer: "), HasSubstr("not nccl: "), HasSubstr("not mpi-device: ")));
  EXPECT_THAT(succeed(2, bench), HasSubstr("not mpi-device: MPI cannot send OpenCL buffers"));
}

// The first rank waits within NCCL for the last, which has no such network interface.
TEST_F(Commands, NcclThatStartsOnOneRankOnlyIsPassedOver) {
  const auto on_host = [](const std::string& name, const std::string& interface) {
    return Arguments{"env", "WEFTFFT_NODE=" + name, "NCCL_HOSTID=" + name, "NCCL_IB_DISABLE=1",
                     "NCCL_SOCKET_IFNAME=" + interface};
  };
  const auto bench_with = [&](const std::string& last_interface, Arguments bench) {
    bench.insert(bench.begin(), {"bench", "--shape", "8x8", "--backend", "cuda", "--json"});
    Arguments words = on_host("0", "lo");
    words.emplace_back(WEFTFFT_PROGRAM);
    std::ranges::copy(with_one_more_rank(bench, on_host("1", last_interface)), std::back_inserter(words));
    return Process(folder.path(), 1, "env", words).wait();
  };
  const Arguments by_nccl{"--transport", "nccl"};
  const Outcome sound = bench_with("lo", by_nccl);
  ASSERT_THAT(sound.err, testing::Not(testing::ContainsRegex("(nccl[A-Za-z]+|NCCL transfer) failed")));
  const auto says = [&](const char* words) { return sound.err.find(words) != std::string::npos; };
  if (says("There is no device to run on") || says("The transport nccl is not available"))
    GTEST_SKIP() << sound.err;
  ASSERT_EQ(sound.status, 0) << sound.err;

  const Outcome fallen_back = bench_with("absent", {});
  ASSERT_EQ(fallen_back.status, 0) << fallen_back.err;
  EXPECT_THAT(Json::parse(fallen_back.out).at("transport_reasons").dump(),
              HasSubstr("not nccl: On rank 1: ncclCommInitRank failed"));
  const Outcome refused = bench_with("absent", by_nccl);
  EXPECT_EQ(refused.status, 2);
  expect_one_message(refused, "nccl is not available: On rank 1: ncclCommInitRank failed");
}

TEST_F(Commands, TransformUsesWhatBenchHasTuned) {
  const ScratchFolder cache;
  const auto tuned = [&](Arguments arguments) {
    arguments.insert(arguments.begin(), {"WEFTFFT_CACHE_DIR=" + cache.path().string(), WEFTFFT_PROGRAM});
    arguments.insert(arguments.end(), {"--tune", "--json"});
    const Outcome outcome = Process(folder.path(), 2, "env", on_test_backend(arguments)).wait();
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return Json::parse(outcome.out);
  };
  const Transform transform{.shape = {8, 6}};
  const Values input = make_input(transform.shape, f32);
  const Json timed = tuned({"bench", "--shape", "8x6", "--placement", "overwrite-input"});
  EXPECT_THAT(timed.at("report").get<std::string>(), HasSubstr("tuning: timed now"));

  const Json recalled = tuned({"transform", "in.h5", "out.h5"});
  EXPECT_THAT(recalled.at("report").get<std::string>(), HasSubstr("tuning: remembered"));
  expect_spectrum({path("out.h5"), "/data"}, transform, input);
}

TEST_F(Commands, ATuningFileOfTheReleaseIsRemembered) {
  const std::string name = "f8bb985e1a02cbcb38c36d66393ee168.tuning";
  std::string text = content_of(std::filesystem::path(WEFTFFT_STORED) / "a1c3133" / name);
  const auto name_of_file = [&] {
    const std::size_t subject = text.find('\n') + 1;
    return digest(text.substr(subject, text.find('\n', subject) - subject)) + ".tuning";
  };
  ASSERT_EQ(name_of_file(), name);
  // A file holds for one kind of device, so it gets the name of the one that is here.
  const std::string theirs = "opencl pthread-haswell-AMD EPYC";
  const Json device = json_from(kNoMpirun, {"plan", "--shape", "8x6"}).at("device");
  text.replace(text.find(theirs), theirs.size(),
               device.at("backend").get<std::string>() + ' ' + device.at("name").get<std::string>());
  write_text(path(name_of_file()), text);

  const Arguments bench{"WEFTFFT_CACHE_DIR=" + folder.path().string(),
                        WEFTFFT_PROGRAM,
                        "bench",
                        "--shape",
                        "8x6",
                        "--placement",
                        "overwrite-input",
                        "--tune",
                        "--json"};
  const Outcome outcome = Process(folder.path(), 2, "env", on_test_backend(bench)).wait();
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json json = Json::parse(outcome.out);
  EXPECT_THAT(json.at("report").get<std::string>(), HasSubstr("tuning: remembered"));
  EXPECT_EQ(json.at("grid"), Json::parse("[2, 1]"));
}

}  // namespace
}  // namespace weft
