#include <gmock/gmock.h>

#include <csignal>

#include "tests/cli/process.hpp"

namespace weft {
namespace {

/// Whatever happens, the earlier file is all that is left.
class Mishap : public ProgramTest {
 protected:
  void SetUp() override { write_text(path("out.h5"), "earlier"); }
  void TearDown() override {
    EXPECT_THAT(names_in(folder.path()), testing::ElementsAre("out.h5"));
    EXPECT_EQ(content_of(path("out.h5")), "earlier");
  }

  [[nodiscard]] Process start(int ranks, const std::string& mishap) const {
    return {folder.path(), ranks, WEFTFFT_TROUBLED_PROGRAM, {mishap}};
  }

  int status_after_signal(int ranks, int signal) {
    Process process = start(ranks, "stall");
    process.wait_for_output("stalled");
    EXPECT_THAT(names_in(folder.path()), testing::ElementsAre("out.h5", testing::EndsWith(".partial")));
    process.send(signal);
    return process.wait().status;
  }
};

TEST_F(Mishap, AFaultOnOneRankIsOneMessage) {
  const Outcome outcome = start(3, "fault").wait();
  EXPECT_EQ(outcome.status, 1);
  expect_one_message(outcome, "On rank 2: The device was lost.");
}

TEST_F(Mishap, ARankThatLeavesTheOthersWaitingEndsTheJob) {
  const Outcome outcome = start(3, "fault-alone").wait();
  EXPECT_EQ(outcome.status, 3);
  expect_one_message(outcome, "On rank 2: Only this rank is out of memory.");
}

TEST_F(Mishap, ADeviceThatTheOthersWaitForEndsTheJob) {
  const Outcome outcome = start(3, "one-device").wait();
  EXPECT_EQ(outcome.status, 1);
  expect_one_message(outcome, "On rank 2: The device was lost.");
}

TEST_F(Mishap, AFaultOnAllDevicesIsOneMessage) {
  const Outcome outcome = start(3, "all-devices").wait();
  EXPECT_EQ(outcome.status, 1);
  expect_one_message(outcome, "weftfft: The device was lost.");
}

TEST_F(Mishap, ARankOfARealTransformIsKilled) {
  const ScratchFolder elsewhere;
  const std::string input = elsewhere.path() / "in.h5";
  SampleFile(input).declare("/x", H5T_IEEE_F32LE, {256, 256, 256});
  const Arguments transform = on_test_backend({"transform", input, "out.h5", "--force", "--sparse"});
  const std::string id_file = elsewhere.path() / "id";
  const auto untouched = std::filesystem::last_write_time(folder.path());
  Process job(folder.path(), 2, WEFTFFT_PROGRAM,
              with_one_more_rank(transform, {"sh", "-c", R"(echo $$ >"$0" && exec "$@")", id_file}));

  // The output is created after planning, with all of the reading, transforming and writing still to come.
  ASSERT_TRUE(comes_true([&] { return std::filesystem::last_write_time(folder.path()) != untouched; }));
  ASSERT_EQ(kill(std::stoi(content_of(id_file)), SIGKILL), 0);
  const Outcome outcome = job.wait();
  EXPECT_NE(outcome.status, 0);
  EXPECT_EQ(outcome.out, "");
}

// The disk holds the result or the room for a picture, but not both.
TEST_F(Mishap, TheDiskFillsUp) {
  if (Process(folder.path(), kNoMpirun, "unshare", {"-rm", "true"}).wait().status != 0)
    GTEST_SKIP() << "This system lets no test mount a small disk.";
  const ScratchFolder disk;
  const ScratchFolder elsewhere;
  const std::string input = elsewhere.path() / "in.h5";
  SampleFile(input).declare("/x", H5T_IEEE_F32LE, {48, 48, 48});
  const std::string script = R"(mount -t tmpfs -o size=1200k tmpfs "$0" && cp out.h5 "$0" && cd "$0" &&
                                { "$@"; echo "$?"; ls -A; cat out.h5; })";
  const Arguments arguments =
      on_test_backend({"-rm", "sh", "-c", script, disk.path(), WEFTFFT_PROGRAM, "transform", input, "out.h5",
                       "--force", "--sparse", "--preview", "out.png"});
  const Outcome outcome = Process(folder.path(), kNoMpirun, "unshare", arguments).wait();
  EXPECT_EQ(outcome.out, "1\nout.h5\nearlier");
  expect_one_message(outcome, "Cannot write out.png");
}

TEST_F(Mishap, OneRankIsKilled) { EXPECT_NE(start(3, "kill").wait().status, 0); }

TEST_F(Mishap, TheNextRunTellsHowToRemoveWhatAKilledJobLeft) {
  const std::filesystem::path odd = path("it's $(touch harm)\n*");
  std::filesystem::create_directory(odd);
  Process killed(odd, kNoMpirun, WEFTFFT_TROUBLED_PROGRAM, {"kill"});
  ASSERT_EQ(killed.wait().status, 128 + SIGKILL);
  const std::string partial = *names_in(odd).begin();

  SampleFile(odd / "in.h5").add("/x", {4, 6});
  const Outcome next = weftfft(2, {"transform", odd / "in.h5", odd / "next.h5"});
  EXPECT_EQ(next.status, 0);
  EXPECT_THAT(names_in(odd), testing::ElementsAre("in.h5", "next.h5", partial));
  const std::size_t start = next.err.find("rm -- ");
  ASSERT_NE(start, std::string::npos) << next.err;
  EXPECT_EQ(start, next.err.rfind("rm -- "));

  const std::string command = next.err.substr(start, next.err.find('\n', start) - start);
  EXPECT_EQ(Process(folder.path(), kNoMpirun, "bash", {"-c", command}).wait().status, 0);
  EXPECT_THAT(names_in(odd), testing::ElementsAre("in.h5", "next.h5"));
  std::filesystem::remove_all(odd);
}

TEST_F(Mishap, TheJobIsTerminated) { EXPECT_NE(status_after_signal(3, SIGTERM), 0); }

TEST_F(Mishap, ALoneProcessIsTerminated) {
  EXPECT_EQ(status_after_signal(kNoMpirun, SIGTERM), 128 + SIGTERM);
}

}  // namespace
}  // namespace weft
