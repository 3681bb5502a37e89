#include "verify/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <unordered_map>

#include "verify/json_lines.hpp"

namespace weft::verify {
namespace {

constexpr int kRecordTag = 1;
constexpr char kSettled = 's';
constexpr char kPending = 'p';

std::optional<Record> receive_record(const Communicator& comm) {
  int waiting = 0;
  MPI_Status status;
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, kRecordTag, comm.handle(), &waiting, &status), "MPI_Iprobe");
  if (waiting == 0) return {};
  int length = 0;
  check_mpi(MPI_Get_count(&status, MPI_CHAR, &length), "MPI_Get_count");
  std::string line(length, ' ');
  check_mpi(MPI_Recv(line.data(), length, MPI_CHAR, status.MPI_SOURCE, kRecordTag, comm.handle(), &status),
            "MPI_Recv");
  return parse_message<Record>(line);
}

}  // namespace

Ledger::Ledger(const Team& world, const std::string& path, bool verbose) : world_(world), verbose_(verbose) {
  world.together([&] {
    if (world.rank() == 0 && !path.empty()) file_.emplace(path);
  });
}

void Ledger::resume(std::vector<Batch>& batches, const Setup& setup, const std::string& build,
                    bool retry_failed) {
  const std::vector<std::string> builds = world_.gather(build);
  const std::string marks =
      world_.broadcast(world_.rank() == 0 ? mark_settled(batches, setup, builds, retry_failed) : "");
  std::size_t position = 0;
  for (Batch& batch : batches) {
    Batch pending;
    for (Case& what : batch) {
      if (marks[position++] == kPending) pending.push_back(std::move(what));
    }
    batch = std::move(pending);
  }
  std::erase_if(batches, [](const Batch& batch) { return batch.empty(); });
  selected_ = std::ssize(marks);
  running_ = since_progress_ = {};
}

std::string Ledger::mark_settled(const std::vector<Batch>& batches, const Setup& setup,
                                 const std::vector<std::string>& builds, bool retry_failed) {
  std::unordered_map<std::string, const Record*> settled;
  if (file_) {
    for (const Record& record : file_->earlier().records) {
      const Status status = record.outcome.status;
      // A pass says nothing of another build, device or driver.
      const bool still_passes = status == Status::passed && std::ranges::count(builds, record.build) > 0;
      if (still_passes || (status == Status::failed && !retry_failed)) {
        settled[flags_of(record.what, record.setup)] = &record;
      }
    }
  }
  std::string marks;
  for (const Batch& batch : batches) {
    for (const Case& what : batch) {
      const auto found = settled.empty() ? settled.end() : settled.find(flags_of(what, setup));
      marks += found == settled.end() ? kPending : kSettled;
      if (found == settled.end()) continue;
      const Record& record = *found->second;
      tally_.add(record.outcome.status);
      if (record.outcome.status == Status::failed) std::cout << format_record(record);
    }
  }
  return marks;
}

void Ledger::add(const Run& run) {
  if (file_) file_->append(to_line(run));
  results_.runs.push_back(run);
}

void Ledger::add(const Record& record) {
  if (world_.rank() != 0) {
    // Synchronous, so that rank 0 has every record once all ranks have come to rest.
    const std::string line = to_message(record);
    check_mpi(MPI_Ssend(line.data(), static_cast<int>(line.size()), MPI_CHAR, 0, kRecordTag,
                        world_.comm()->handle()),
              "MPI_Ssend");
    return;
  }
  if (file_) file_->append(to_line(record));
  results_.records.push_back(record);
  tally_.add(record.outcome.status);
  if (verbose_ || record.outcome.status != Status::passed) std::cout << format_record(record) << std::flush;
}

void Ledger::attend() {
  if (world_.rank() != 0) return;
  if (const Communicator* comm = world_.comm()) {
    while (const std::optional<Record> record = receive_record(*comm)) add(*record);
  }
  constexpr double kSecondsBetweenReports = 10;
  if (since_progress_.seconds() < kSecondsBetweenReports) return;
  since_progress_ = {};
  std::cerr << fmt::format("{:.0f} s: {}, {} to go\n", running_.seconds(), format_tally(tally_),
                           unfinished());
}

std::string Ledger::summary() const {
  const Index fresh = std::ssize(results_.records);
  const double seconds = running_.seconds();
  std::string text = format_tally(tally_);
  if (unfinished() > 0) text += fmt::format(", {} not reached", unfinished());
  text += fmt::format(". This run did {} in {:.1f} s, {:.1f} a second", fresh, seconds,
                      static_cast<double>(fresh) / seconds);
  if (tally_.total() > fresh) text += fmt::format("; {} came from the results file", tally_.total() - fresh);
  return text + '.';
}

}  // namespace weft::verify
