#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include "tests/support/test_device.hpp"
#include "tests/verify/folder.hpp"
#include "verify/json_lines.hpp"
#include "verify/results_file.hpp"

// The whole program, as people run it. The norms share their kernels, so they give many cases for one
// compile.
namespace weft::verify {

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) { return out << to_message(outcome); }

namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kBackend = [] {
  const std::optional<Backend> backend = test_backend();
  return backend ? fmt::format(" --backend {}", name_of(*backend)) : "";
}();
const std::string kVerify = WEFTFFT_VERIFY + kBackend;
const std::string kFourCases = " --shape 360 --norm backward,ortho,forward,none --results r.jsonl";
const std::string kFourOnRanks = " --shape 6x10 --norm backward,ortho,forward,none --results r.jsonl";

std::string faulty(const std::string& faults, const std::string& launcher = "") {
  return fmt::format("PLANTED_FAULTS='{}' {}{}", faults, launcher, FAULTY_VERIFY + kBackend);
}

std::string on_ranks(int ranks) { return fmt::format("{} -n {} ", MPI_LAUNCHER, ranks); }

auto passed() { return testing::Field(&Outcome::status, Status::passed); }

auto ended(Status status, const std::string& words) {
  return AllOf(testing::Field(&Outcome::status, status), testing::Field(&Outcome::cause, HasSubstr(words)));
}

auto failed(const std::string& words) { return ended(Status::failed, words); }

class Program : public testing::Test {
 protected:
  int run(const std::string& command) {
    const int status = std::system(fmt::format("cd {} && ({}) >out 2>err", folder_.path(), command).c_str());
    out_ = folder_.read("out");
    err_ = folder_.read("err");
    return WEXITSTATUS(status);
  }

  void TearDown() override {
    if (HasFailure()) std::cerr << "The last run printed:\n" << out_ << err_;
  }

  [[nodiscard]] std::vector<Record> records() const {
    return read_results({folder_.path("r.jsonl")}).records;
  }

  [[nodiscard]] std::vector<Outcome> outcomes() const {
    std::vector<Outcome> all;
    for (const Record& record : records()) all.push_back(record.outcome);
    return all;
  }

  Folder folder_;
  std::string out_;
  std::string err_;
};

TEST_F(Program, PassesRightTransformsOnBothSortsOfData) {
  const std::string padded = " --shape 12x10 --kind r2c --placement in-place,out-of-place --results r.jsonl";
  EXPECT_EQ(run(kVerify + padded), 0);
  EXPECT_EQ(run(kVerify + padded + " --data outer --report r.html --plot r.svg"), 0);
  EXPECT_THAT(outcomes(), AllOf(testing::SizeIs(4), testing::Each(passed())));
  for (const Outcome& outcome : outcomes()) {
    for (const auto& direction : {outcome.forward, outcome.inverse}) {
      EXPECT_THAT(direction.value_or(Measurement{}).errors.l2, AllOf(testing::Gt(1e-8), testing::Lt(4e-7)));
    }
  }
  EXPECT_THAT(folder_.read("r.html"), HasSubstr("4 passed, 0 failed, 0 skipped"));
  EXPECT_THAT(folder_.read("r.svg"), testing::StartsWith("<svg"));
}

TEST_F(Program, ReportsAWrongTwiddleAndAWritePastTheEnd) {
  for (const std::string data : {"random", "outer"}) {
    EXPECT_EQ(
        run("rm -f r.jsonl; " + faulty("twiddle=backward;overrun=forward") + kFourCases + " --data " + data),
        1);
    EXPECT_THAT(outcomes(), ElementsAre(failed("is off by"), passed(),
                                        failed("wrote 0 bytes past the end of the output"), passed()));
  }
}

TEST_F(Program, ReportsOtherStrayAndMissingWrites) {
  for (const std::string data : {"random", "outer"}) {
    EXPECT_EQ(run("rm -f r.jsonl; " + faulty("underrun=backward;spoil-source=ortho;idle=forward") +
                  kFourCases + " --data " + data),
              1);
    EXPECT_THAT(outcomes(), ElementsAre(failed("wrote 8 bytes before the start"),
                                        failed("changed its source"), failed("unwritten"), passed()));
  }
}

TEST_F(Program, GoesOnAfterACrashARuinedDeviceAndAHang) {
  ASSERT_EQ(run(kVerify + " --shape 360"), 0);  // compiles, so that the short timeout is enough
  EXPECT_EQ(run(faulty("crash=backward;ruin=ortho;hang=forward") + kFourCases + " --timeout 5"), 1);
  EXPECT_THAT(outcomes(), ElementsAre(failed("signal 6"), failed("illegal memory access"),
                                      failed("within 5 s"), passed()));

  const std::string repeat = records().at(0).repeat;
  EXPECT_THAT(out_, AllOf(HasSubstr(repeat), HasSubstr("1 passed, 3 failed, 0 skipped")));
  EXPECT_EQ(run("PLANTED_FAULTS=crash=backward " + repeat), 1);
  EXPECT_EQ(run(repeat), 0);
}

TEST_F(Program, SkipsWhatDoesNotFitEvenAlone) {
  EXPECT_EQ(run(faulty("full-once=backward;full=ortho") + kFourCases), 0);
  EXPECT_THAT(outcomes(), ElementsAre(passed(), passed(), passed(), ended(Status::skipped, "is free")));
  EXPECT_EQ(records().at(2).what.transform.norm, Norm::backward);

  EXPECT_EQ(run(kVerify + " --shape 100000x100000x100"), 3);
  EXPECT_THAT(out_, HasSubstr("0 passed, 0 failed, 1 skipped"));
}

TEST_F(Program, ResumesAfterAStop) {
  // The shell asks the run to stop once two cases are in the file and the third hangs.
  EXPECT_EQ(
      run(faulty("hang=forward") + kFourCases +
          " & until grep -qs '\"ortho\"' r.jsonl || ! kill -0 $!; do sleep 0.05; done; kill $!; wait $!"),
      4);
  EXPECT_THAT(out_, HasSubstr("2 passed, 0 failed, 0 skipped, 2 not reached"));
  folder_.append("r.jsonl", R"({"format":1,"type":"ca)");

  EXPECT_EQ(run(faulty("hang=forward") + kFourCases + " --time-limit 1"), 4);
  EXPECT_EQ(run(faulty("crash=backward;crash=ortho") + kFourCases), 0);
  EXPECT_THAT(out_, AllOf(HasSubstr("4 passed"), HasSubstr("2 came from the results file")));
}

TEST_F(Program, APassOfAnotherBuildDoesNotCount) {
  EXPECT_EQ(run(kVerify + kFourCases), 0);
  EXPECT_EQ(run(faulty("crash=none") + kFourCases), 1);
  EXPECT_THAT(out_, HasSubstr("3 passed, 1 failed, 0 skipped. This run did 4"));
}

TEST_F(Program, ReportsOnTheResultsOfTheReleaseAndAddsToThem) {
  std::filesystem::copy_file(WEFTFFT_STORED "/a1c3133/accuracy.jsonl", folder_.path("r.jsonl"));
  const std::string stored = folder_.read("r.jsonl");
  const Results results = read_results({folder_.path("r.jsonl")});
  ASSERT_EQ(results.records.size(), 2);
  EXPECT_EQ(results.records[1].what.transform, checked({.shape = {360}, .norm = Norm::ortho}));
  EXPECT_EQ(results.records[1].outcome.inverse.value_or(Measurement{}).errors.l2, 1.080548454966487e-07);
  EXPECT_EQ(fmt::format("{}\n{}\n{}\n", to_line(results.runs.at(0)), to_line(results.records[0]),
                        to_line(results.records[1])),
            stored);
  EXPECT_EQ(run(WEFTFFT_VERIFY " r.jsonl --report r.html"), 0);
  EXPECT_THAT(folder_.read("r.html"), AllOf(HasSubstr("2 passed, 0 failed"), HasSubstr("AMD EPYC")));

  EXPECT_EQ(run(kVerify + kFourCases), 0);
  EXPECT_THAT(out_, HasSubstr("This run did 4"));
  EXPECT_THAT(folder_.read("r.jsonl"), testing::StartsWith(stored));
}

TEST_F(Program, RemembersAFailureUntilAskedToRetry) {
  EXPECT_EQ(run(faulty("crash=none") + kFourCases), 1);
  EXPECT_EQ(run(kVerify + kFourCases), 1);
  EXPECT_EQ(run(WEFTFFT_VERIFY " r.jsonl r.jsonl --report r.html"), 1);
  EXPECT_THAT(folder_.read("r.html"), HasSubstr("6 passed, 2 failed"));
  EXPECT_EQ(run(kVerify + kFourCases + " --retry-failed"), 0);
  EXPECT_EQ(run(WEFTFFT_VERIFY " r.jsonl"), 0);
}

TEST_F(Program, ListsCasesAndRefusesToRunNone) {
  EXPECT_EQ(run(kVerify + " --shape 4x4 --kind dct2 --precision f32,f64 --list"), 0);
  EXPECT_EQ(out_, "4x4 dct2 f32 out-of-place backward\n4x4 dct2 f64 out-of-place backward\n");
  EXPECT_EQ(run(kVerify + " --suite hard --dims 7"), 2);
  EXPECT_THAT(err_, HasSubstr("No case"));
  EXPECT_EQ(run(kVerify + " --shape 4 --device 999"), 2);
}

TEST_F(Program, RanksShareOutTheCasesAndSurviveACrash) {
  EXPECT_EQ(run(faulty("crash=f64 out-of-place ortho", on_ranks(2)) + kFourCases + " --precision f32,f64"),
            1);
  EXPECT_THAT(out_, HasSubstr("7 passed, 1 failed, 0 skipped"));
  EXPECT_EQ(records().size(), 8);
}

TEST_F(Program, DistributedRunsEveryGrid) {
  EXPECT_EQ(run(on_ranks(2) + kVerify + " --distributed --shape 5x4x6 --kind r2c --data outer"), 0);
  EXPECT_THAT(out_,
              AllOf(HasSubstr("passed 5x4x6 r2c f32 out-of-place backward ranks=2 grid=2x1 transport=mpi"),
                    HasSubstr("passed 5x4x6 r2c f32 out-of-place backward ranks=2 grid=1x2 transport=mpi")));
}

TEST_F(Program, ChecksLeanAndStreamedPlans) {
  const std::string slabs = on_ranks(2) + kVerify + " --shape 6x10 --grid 2x1 --results r.jsonl";
  EXPECT_EQ(run(slabs + " --placement in-place --mode lean"), 0);
  EXPECT_EQ(run(slabs + " --data outer --mode streamed --memory-budget 64MiB"), 0);
  ASSERT_THAT(records(), testing::SizeIs(2));
  EXPECT_EQ(records().back().setup.mode, Mode::streamed);
}

TEST_F(Program, HoldsACaseToItsTolerance) {
  const std::string slabs = " --ranks 2 --results r.jsonl";
  EXPECT_EQ(run(kVerify + slabs + " --shape 6x10 --modes 4x7 --tolerance 1e-3 --data huge"), 0);
  // Shorter lines have no table of twiddles.
  EXPECT_EQ(run(faulty("twiddle=tolerance") + slabs + " --shape 2x360 --kind none,c2c --tolerance 1e-6"), 1);
  ASSERT_THAT(outcomes(), ElementsAre(passed(), failed("in the L2 norm, and the tolerance is 1.00e-06")));
  // The error of 16 bits, far above that of an exact exchange, shows that the plan was given the tolerance.
  EXPECT_GT(worst_errors(outcomes().front()).value_or(Errors{}).l2, 2e-6);
}

TEST_F(Program, ATeamThatItStartsIsReplacedAfterAFault) {
  EXPECT_EQ(run(faulty("overrun=backward;crash=forward") + kFourOnRanks + " --ranks 2"), 1);
  EXPECT_THAT(outcomes(), ElementsAre(failed("past the end of the output on rank 1"), passed(),
                                      failed("Abort"), passed()));
  EXPECT_THAT(records().at(0).repeat, testing::StartsWith("mpirun -n 2 "));
}

TEST_F(Program, ALaunchedRankRecordsItsOwnCrashForTheNextStart) {
  const std::string command = faulty("crash=ortho", on_ranks(2)) + kFourOnRanks + " --ranks 2";
  EXPECT_NE(run(command), 0);
  EXPECT_THAT(outcomes(), ElementsAre(passed(), failed("Rank 1 was killed by signal 6")));
  EXPECT_EQ(run(command), 1);
  EXPECT_THAT(out_, HasSubstr("3 passed, 1 failed, 0 skipped"));
}

TEST_F(Program, ALaunchedRankThatIsKilledRuinedOrHungIsRecorded) {
  ASSERT_EQ(run(on_ranks(2) + kVerify + " --shape 6x10 --ranks 2"), 0);  // compiles, for the short timeout
  const std::string command =
      faulty("kill=backward;ruin=ortho;hang=forward", on_ranks(2)) + kFourOnRanks + " --ranks 2 --timeout 5";
  for (int start = 0; start < 4; ++start) EXPECT_NE(run(command), 0);
  EXPECT_THAT(outcomes(), ElementsAre(failed("Rank 1 was killed by signal 9"),
                                      failed("illegal memory access"), failed("within 5 s"), passed()));
}

TEST_F(Program, LaunchedRanksStopAtTheTimeLimitAndSpeakOnce) {
  EXPECT_EQ(run(faulty("hang=forward", on_ranks(2)) + kFourCases + " --time-limit 1"), 4);
  EXPECT_THAT(out_, AllOf(HasSubstr("0 failed"), HasSubstr("not reached")));
  EXPECT_EQ(run(on_ranks(2) + kVerify + " --shape 4 --list"), 0);
  EXPECT_EQ(out_, "4 c2c f32 out-of-place backward\n");
  EXPECT_EQ(run(on_ranks(2) + kVerify + " --suite slow"), 2);
  EXPECT_THAT(err_, HasSubstr("Unknown suite"));
}

TEST_F(Program, CasesForRanksThatAreNotThereAreSkipped) {
  const std::string row = " --suite hard --range 98 --norm none --placement in-place --results r.jsonl";
  EXPECT_EQ(run(kVerify + row + " --launcher 'false {}'"), 3);
  EXPECT_THAT(outcomes(), ElementsAre(ended(Status::skipped, "Cannot start 2 ranks")));
  EXPECT_EQ(run(on_ranks(1) + kVerify + row), 3);
  EXPECT_THAT(outcomes(), ElementsAre(ended(Status::skipped, "needs 2 ranks")));
  EXPECT_THAT(out_, HasSubstr("Repeat with: mpirun -n 2 "));
}

}  // namespace
}  // namespace weft::verify
