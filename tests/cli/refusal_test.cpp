#include <fcntl.h>
#include <sys/file.h>

#include "core/descriptor.hpp"
#include "tests/cli/process.hpp"

namespace weft {
namespace {

class Refusal : public ProgramTest {
 protected:
  void SetUp() override {
    SampleFile file(path("in.h5"));
    file.add("/x", {4, 6, 8});
    file.add("/y", {4, 6});
    file.declare("/words", H5T_C_S1, {4, 4});
    file.declare("/vast", H5T_IEEE_F32LE, {100'000, 100'000, 100'000}, gzip_chunks({8, 8, 8}).id());
    file.declare("/absurd", H5T_IEEE_F32LE, Shape(3, 1'000'000), gzip_chunks({8, 8, 8}).id());
  }

  void expect_bad_usage(int ranks, Arguments arguments, const std::string& words) const {
    arguments.insert(arguments.begin(), "transform");
    expect_refusal(ranks, arguments, 2, words);
  }
};

TEST_F(Refusal, OfBadInput) {
  expect_bad_usage(4, {"absent.h5::/x", "out.h5"}, "absent.h5: No such file");
  expect_bad_usage(4, {"in.h5::/absent", "out.h5"}, "There is no dataset /absent in in.h5");
  expect_bad_usage(4, {"in.h5::/words", "out.h5"}, "in.h5::/words holds strings");
  expect_bad_usage(kNoMpirun, {"in.h5", "out.h5"}, "/x  4x6x8");
}

TEST_F(Refusal, OfBadFlags) {
  expect_bad_usage(4, {"in.h5::/x", "out.h5", "--grid", "3x2"}, "3x2");
  expect_bad_usage(4, {"in.h5::/x", "out.h5", "--kind", "fft"}, "Unknown kind 'fft'");
  expect_refusal(kNoMpirun, {"bench", "--shape", "8x0"}, 2, "8x0");
}

TEST_F(Refusal, OfBadOutput) {
  write_text(path("taken"), "earlier");
  std::filesystem::create_hard_link(path("in.h5"), path("alias.h5"));
  expect_bad_usage(2, {"in.h5::/x", "taken"}, "taken exists already");
  expect_bad_usage(kNoMpirun, {"in.h5::/x", "out.h5", "--preview", "taken"}, "taken exists already");
  expect_bad_usage(kNoMpirun, {"in.h5::/x", "absent/out.h5"}, "absent/out.h5: No such file");
  expect_bad_usage(kNoMpirun, {"in.h5::/x", "out.h5", "--preview", "./out.h5"}, "are both out.h5");
  expect_bad_usage(kNoMpirun, {"in.h5::/x", "./in.h5::/new", "--force"}, "is the input file");
  expect_bad_usage(kNoMpirun, {"in.h5::/x", "out.h5", "--preview", "alias.h5", "--force"},
                   "is the input file");
}

TEST_F(Refusal, ToReplaceAFileThatTheInputDependsOn) {
  SampleFile(path("view.h5")).add_virtual("/stack", {{"in.h5", "/y"}}, 4, 6);
  expect_bad_usage(kNoMpirun, {"view.h5", "in.h5", "--force"}, "is the input file");
}

// With HDF5's own locks, which fail on Lustre and NFS, the message would be HDF5's.
TEST_F(Refusal, OfAFileThatIsBeingWritten) {
  const Descriptor writer(open(path("in.h5").c_str(), O_RDWR | O_CLOEXEC));
  ASSERT_EQ(flock(writer.number(), LOCK_EX | LOCK_NB), 0);
  for (const char* command : {"transform", "plan"})
    expect_refusal(kNoMpirun, {command, "in.h5::/x", "out.h5"}, 2, "has in.h5 open for writing");
}

TEST_F(Refusal, OfWhatExceedsTheBudget) {
  expect_refusal(4, {"transform", "in.h5::/x", "out.h5", "--memory-budget", "100"}, 3, "100 B");
  expect_refusal(kNoMpirun, {"bench", "--shape", "256x256x256", "--memory-budget", "1MiB", "--mode", "fast"},
                 3, "1 MiB");
  for (const char* command : {"transform", "plan"})
    expect_refusal(kNoMpirun, {command, "in.h5::/absurd", "out.h5", "--sparse"}, 3, "needs 7105 PiB");
  expect_refusal(kNoMpirun, {"transform", "in.h5::/vast", "out.h5", "--sparse"}, 3, "100000x100000x100000");
}

TEST_F(Refusal, OfAFileThatOneRankCannotRead) {
  const ScratchFolder other_node;
  const Arguments arguments =
      with_one_more_rank({"transform", "in.h5::/x", path("out.h5")}, {"-wdir", other_node.path()});
  const auto expect_refusal_from_last_rank = [&](const std::string& words) {
    const Outcome outcome = Process(folder.path(), 2, WEFTFFT_PROGRAM, arguments).wait();
    EXPECT_EQ(outcome.status, 2);
    expect_one_message(outcome, "On rank 2: ");
    expect_one_message(outcome, words);
    EXPECT_EQ(names_in(folder.path()), std::vector<std::string>{"in.h5"});
  };
  expect_refusal_from_last_rank("in.h5: No such file");
  write_text(other_node.path() / "in.h5", "damaged");
  expect_refusal_from_last_rank("in.h5");
}

TEST_F(Refusal, OfRanksWithDifferentArguments) {
  const Outcome outcome =
      Process(folder.path(), 1, WEFTFFT_PROGRAM, {"devices", ":", "-n", "1", WEFTFFT_PROGRAM, "--help"})
          .wait();
  EXPECT_EQ(outcome.status, 2);
  expect_one_message(outcome, "the same arguments");
}

}  // namespace
}  // namespace weft
