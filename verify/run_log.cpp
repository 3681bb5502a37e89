#include "verify/run_log.hpp"

#include <fmt/chrono.h>

#include <fstream>
#include <iostream>
#include <unordered_map>

#include "core/fail.hpp"
#include "device/device_state.hpp"
#include "verify/line_transform.hpp"
#include "verify/plot.hpp"
#include "verify/report.hpp"

namespace weft::verify {
namespace {

std::string mpi_version() {
  const std::string version = mpi_library();
  return version.substr(0, version.find_first_of(",\n"));
}

void count_earlier(const Record& record, Tally& tally) {
  tally.add(record.outcome.status);
  if (record.outcome.status == Status::failed) std::cout << format_record(record);
}

void write_file(const std::string& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) fail<IoError>("Writing {} failed: {}.", path, system_message());
}

void write_outputs(const Request& request, const Results& results) {
  if (!request.report_path.empty()) write_file(request.report_path, html_report(results));
  if (!request.plot_path.empty()) write_file(request.plot_path, error_plots(results.records));
}

int exit_status(const Tally& tally, Index unfinished) {
  if (tally.failed > 0) return kFailed;
  if (unfinished > 0) return kStoppedEarly;
  return tally.passed > 0 ? kDone : kAllSkipped;
}

}  // namespace

RunLog::RunLog(const RunContext& context) : request_(context.request), jobs_(context.capacity.jobs) {
  if (!request_.results_path.empty()) file_.emplace(request_.results_path);
}

std::vector<char> RunLog::resume(const std::vector<Batch>& batches, const std::vector<std::string>& builds) {
  std::unordered_map<std::string, const Record*> settled;
  if (file_) {
    for (const Record& record : file_->earlier().records) {
      const Status status = record.outcome.status;
      // A pass says nothing of another build, device or driver.
      const bool still_passes = status == Status::passed && std::ranges::count(builds, record.build) > 0;
      if (still_passes || (status == Status::failed && !request_.retry_failed)) {
        settled[flags_of(record.what, record.setup)] = &record;
      }
    }
  }
  std::vector<char> is_pending;
  for (const Batch& batch : batches) {
    for (const Case& what : batch) {
      const auto found = settled.empty() ? settled.end() : settled.find(flags_of(what, request_.setup));
      is_pending.push_back(found == settled.end());
      if (found != settled.end()) count_earlier(*found->second, tally_);
    }
  }
  selected_ = std::ssize(is_pending);
  return is_pending;
}

std::vector<char> RunLog::start(const std::vector<Batch>& batches, const std::vector<Machine>& machines,
                                const std::vector<std::string>& builds) {
  std::vector<char> is_pending = resume(batches, builds);
  const std::string now = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
  results_.runs.push_back({now, request_.command, version(), fftw_version_text(), mpi_version(), machines});
  if (file_) file_->append(to_line(results_.runs.back()));
  const DeviceInfo& device = machines.front().device;
  std::cerr << fmt::format("Cases to run: {}. Device: {} ({}). Ranks: {}. Workers for each: {}.\n",
                           unfinished(), device.name, name_of(device.backend), machines.size(), jobs_);
  running_ = since_progress_ = {};
  return is_pending;
}

void RunLog::add(const std::vector<Record>& records) {
  for (const Record& record : records) {
    if (file_) file_->append(to_line(record));
    results_.records.push_back(record);
    tally_.add(record.outcome.status);
    if (request_.verbose || record.outcome.status != Status::passed) {
      std::cout << format_record(record) << std::flush;
    }
  }
  constexpr double kSecondsBetweenReports = 10;
  if (since_progress_.seconds() < kSecondsBetweenReports) return;
  since_progress_ = {};
  std::cerr << fmt::format("{:.0f} s: {}, {} to go\n", running_.seconds(), format_tally(tally_),
                           unfinished());
}

int RunLog::conclude() const {
  const Index fresh = std::ssize(results_.records);
  const double seconds = running_.seconds();
  std::string text = format_tally(tally_);
  if (unfinished() > 0) text += fmt::format(", {} not reached", unfinished());
  text += fmt::format(". This run did {} in {:.1f} s, {:.1f} a second", fresh, seconds,
                      static_cast<double>(fresh) / seconds);
  if (tally_.total() > fresh) text += fmt::format("; {} came from the results file", tally_.total() - fresh);
  std::cout << text << ".\n";
  if (file_) {
    std::cerr << "The results are in " << request_.results_path
              << (unfinished() > 0 ? ", from which the same command resumes.\n" : ".\n");
  }
  if (!request_.report_path.empty() || !request_.plot_path.empty()) {
    write_outputs(request_, file_ ? read_results({request_.results_path}) : results_);
  }
  return exit_status(tally_, unfinished());
}

std::vector<Batch> pending_batches(std::vector<Batch> batches, const std::vector<char>& is_pending) {
  std::size_t position = 0;
  for (Batch& batch : batches) {
    for (Case& what : std::exchange(batch, {})) {
      if (is_pending[position++]) batch.push_back(std::move(what));
    }
  }
  std::erase_if(batches, [](const Batch& batch) { return batch.empty(); });
  return batches;
}

int report_on_earlier_results(const Request& request) {
  const Results results = read_results(request.earlier_results);
  Tally tally;
  for (const Record& record : results.records) count_earlier(record, tally);
  std::cout << format_tally(tally) << ".\n";
  write_outputs(request, results);
  return exit_status(tally, 0);
}

int list_cases(const std::vector<Batch>& batches) {
  for (const Batch& batch : batches) {
    for (const Case& what : batch) std::cout << title_of(what) << '\n';
  }
  return kDone;
}

}  // namespace weft::verify
