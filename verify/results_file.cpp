#include "verify/results_file.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <unordered_map>

#include "core/fail.hpp"
#include "verify/json_lines.hpp"

namespace weft::verify {
namespace {

struct Contents {
  Results results;
  /// Up to the end of the last line that is whole.
  Bytes sound_bytes = 0;
  bool lacks_last_newline = false;
};

// A dying run can leave a line half-written, and a node that loses power can leave zeros.
bool is_half_written(std::string_view line) {
  return kLineStart.starts_with(line.substr(0, std::min(kLineStart.size(), line.find('\0'))));
}

std::vector<Record> one_for_each_case(std::vector<Record> all) {
  std::vector<Record> kept;
  std::unordered_map<std::string, std::size_t> positions;
  for (Record& record : all) {
    const auto [known, is_new] =
        positions.emplace(flags_of(record.what, record.setup) + record.device, kept.size());
    if (is_new) {
      kept.push_back(std::move(record));
    } else if (record.outcome.status != Status::skipped ||
               kept[known->second].outcome.status == Status::skipped) {
      kept[known->second] = std::move(record);
    }
  }
  return kept;
}

Contents read_contents(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail<UsageError>("Cannot open {}: {}.", path, system_message());
  if (!std::filesystem::is_regular_file(path)) fail<UsageError>("{} is not a regular file.", path);
  Contents contents;
  Bytes bytes = 0;
  std::string line;
  for (Index number = 1; std::getline(file, line); ++number) {
    bytes += std::ssize(line) + (file.eof() ? 0 : 1);
    try {
      if (!read_results_line(line, contents.results)) {
        if (is_half_written(line)) continue;
        throw UsageError("It is not a result of weftfft-verify.");
      }
    } catch (const UsageError& error) {
      fail<UsageError>("Cannot read line {} of {}. {}", number, path, error.what());
    }
    contents.sound_bytes = bytes;
    contents.lacks_last_newline = file.eof();
  }
  if (file.bad()) fail<IoError>("Reading {} failed: {}.", path, system_message());
  contents.results.records = one_for_each_case(std::move(contents.results.records));
  return contents;
}

}  // namespace

Results read_results(const std::vector<std::string>& paths) {
  Results all;
  for (const std::string& path : paths) {
    Results results = read_contents(path).results;
    std::ranges::move(results.runs, std::back_inserter(all.runs));
    std::ranges::move(results.records, std::back_inserter(all.records));
  }
  return all;
}

ResultsFile::ResultsFile(std::string path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666)) {
  if (!file_.is_open()) fail<UsageError>("Cannot write to {}: {}.", path_, system_message());
  // Some cluster file systems have no locks, and that must not stop a run.
  if (flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail<UsageError>("Another run is writing to {}. Give this one its own --results.", path_);
  }
  Contents contents = read_contents(path_);
  if (ftruncate(file_.number(), contents.sound_bytes) != 0) {
    fail<IoError>("Cannot cut the half-written line off {}: {}.", path_, system_message());
  }
  if (contents.lacks_last_newline) append("");
  earlier_ = std::move(contents.results);
}

void ResultsFile::append(std::string_view line) {
  if (!write_all(file_.number(), std::string(line) + '\n')) {
    fail<IoError>("Writing to {} failed: {}.", path_, system_message());
  }
}

}  // namespace weft::verify
