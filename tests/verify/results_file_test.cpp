#include "verify/results_file.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/expect_error.hpp"
#include "tests/verify/folder.hpp"
#include "verify/json_lines.hpp"

namespace weft::verify {
namespace {

// Format 1 is a promise: these lines must always be read, and written just so but for added fields.
const std::string kRunLine =
    R"({"format":1,"type":"run","started":"2026-01-02T03:04:05Z","command":"weftfft-verify","weftfft":"0.1.0",)"
    R"("fftw":"fftw-3.3.10","mpi":"Open MPI v4.1.4","machines":[{"host":"n1","backend":"cuda","index":0,)"
    R"("device":"H100","driver":"CUDA 13.0","is_gpu":true,"memory_bytes":80,"free_memory_bytes":79,)"
    R"("shared_memory_bytes":227,)"
    R"("devices":4}]})";
const std::string kCaseLine =
    R"({"format":1,"type":"case","shape":[1,1],"kinds":["c2c","r2c"],"precision":"f32","placement":"in-place",)"
    R"("norm":"ortho","data":"outer","ranks":2,"grid":[2,1],"transport":"mpi","backend":"cuda",)"
    R"("shared_memory_bytes":1024,"memory_budget_bytes":2048,"guard_bands":true,)"
    R"("device":"H100","status":"failed",)"
    R"("cause":"Why.","forward":{"l2":0.25,"linf":0.5,"seconds":1.5},"inverse":{"l2":null,"linf":null,)"
    R"("seconds":2.5},"plan_seconds":3.5,"seconds":8.5,"bound":2e-06,"repeat":"again"})";

std::string line_for(Index length, Status status) {
  return to_line(Record{.what = {checked({.shape = {length}})}, .outcome = {.status = status}}) + '\n';
}

class Files : public testing::Test {
 protected:
  Folder folder_;
  std::string path_ = folder_.path("r.jsonl");
};

TEST_F(Files, FormatOneStaysAsItIs) {
  folder_.append("r.jsonl", kRunLine + '\n' + kCaseLine + '\n');
  const Results results = read_results({path_});
  EXPECT_EQ(to_line(results.runs.at(0)), kRunLine);
  EXPECT_EQ(to_line(results.records.at(0)), kCaseLine);
  EXPECT_EQ(results.records.at(0).outcome.inverse.value_or(Measurement{}).errors.largest, INFINITY);
}

TEST_F(Files, FormatTwoStaysAsItIs) {
  const std::string line =
      R"({"format":2,"type":"case","shape":[6,8],"kinds":["c2c","r2c"],"precision":"f32","placement":"in-place",)"
      R"("norm":"ortho","data":"spike","modes":[4,5],"tolerance":0.001,"ranks":2,"guard_bands":true,)"
      R"("device":"H100","status":"passed","plan_seconds":3.5,"seconds":8.5,"bound":0.001,"repeat":"again"})";
  folder_.append("r.jsonl", kCaseLine + '\n' + line + '\n');
  const Record record = read_results({path_}).records.at(1);
  EXPECT_EQ(record.what.transform.modes, (Shape{4, 5}));
  EXPECT_EQ(to_line(record), line);
}

TEST_F(Files, LaterFieldsAndTypesArePassedOver) {
  folder_.append("r.jsonl", "{\"format\":1,\"type\":\"new\"}\n{\"new\":1," + kCaseLine.substr(1));
  EXPECT_EQ(read_results({path_}).records.size(), 1);
}

TEST_F(Files, ALastLineCutAnywhereIsDroppedAndTheRestKept) {
  const std::string first = line_for(1, Status::passed);
  const std::string second = line_for(2, Status::passed);
  for (std::size_t kept = 0; kept < second.size(); ++kept) {
    std::filesystem::remove(path_);
    folder_.append("r.jsonl", first + second.substr(0, kept));
    ResultsFile(path_).append(kCaseLine);
    const bool only_newline_lost = kept + 1 == second.size();
    ASSERT_EQ(folder_.read("r.jsonl"), first + (only_newline_lost ? second : "") + kCaseLine + '\n');
  }
}

TEST_F(Files, TheLastRecordCountsButASkipHidesNothing) {
  folder_.append("r.jsonl", line_for(1, Status::failed) + line_for(2, Status::failed) +
                                line_for(1, Status::passed) + line_for(2, Status::skipped));
  const std::vector<Record> records = read_results({path_}).records;
  ASSERT_EQ(records.size(), 2);
  EXPECT_EQ(records[0].outcome.status, Status::passed);
  EXPECT_EQ(records[1].outcome.status, Status::failed);
}

TEST_F(Files, OtherFilesAreRefusedAndLeftAlone) {
  for (const std::string text : {"my notes", "{\"a\":1}\n", "{\"format\":3,\"type\":\"case\"}\n"}) {
    std::filesystem::remove(path_);
    folder_.append("r.jsonl", text);
    expect_error<UsageError>("Cannot read line 1 of", [&] { ResultsFile{path_}; });
    EXPECT_EQ(folder_.read("r.jsonl"), text);
  }
}

TEST_F(Files, TwoRunsCannotShareOne) {
  const ResultsFile first(path_);
  expect_error<UsageError>("Another run", [&] { ResultsFile{path_}; });
}

TEST_F(Files, ACauseMayHoldAnyBytes) {
  ResultsFile(path_).append(
      to_line(Record{.what = {checked({.shape = {4}})}, .outcome = {.cause = "a\n\xff\"b"}}));
  EXPECT_EQ(read_results({path_}).records.at(0).outcome.cause, "a\n\uFFFD\"b");
}

}  // namespace
}  // namespace weft::verify
