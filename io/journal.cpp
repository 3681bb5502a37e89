#include "io/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/fail.hpp"
#include "core/number_text.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kJournalFormat = "weftfft resume 1";
constexpr std::string_view kOutput = "the output";
// It ends each line of entries, so one that was cut short is known by its absence.
constexpr std::string_view kEnd = "end";

std::string line_of(const Entries& entries) {
  std::string line;
  for (const auto& [name, value] : entries) line += fmt::format("{}\t{}\t", name, value);
  return fmt::format("{}{}\n", line, kEnd);
}

std::optional<Entries> entries_in(const std::string& line) {
  std::istringstream fields(line);
  Entries entries;
  for (std::string name; std::getline(fields, name, '\t');) {
    if (name == kEnd && fields.eof()) return entries;
    std::getline(fields, entries[name], '\t');
  }
  return {};
}

Entries with_output(Entries terms, const Destination& destination) {
  terms[std::string(kOutput)] = fmt::format("{:?}", target_of(destination).filename().string());
  return terms;
}

std::string first_difference(Entries earlier, Entries now) {
  for (const auto& entry : now) earlier.try_emplace(entry.first, "not given");
  for (const auto& [name, value] : earlier) {
    const std::string& present = now.try_emplace(name, "not given").first->second;
    if (present != value) return fmt::format("{} was {}, and is now {}", name, value, present);
  }
  return {};
}

}  // namespace

Journal::Journal(const fs::path& unfinished, Destination destination, int flags)
    : unfinished_(unfinished),
      destination_(std::move(destination)),
      file_(open(path().c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW | flags, DEFFILEMODE)) {}

Journal::Journal(const fs::path& unfinished, Destination destination, Entries terms)
    : Journal(unfinished, std::move(destination), O_CREAT | O_EXCL) {
  if (!file_.is_open() || !try_lock()) fail_to_write(destination_, errno);
  terms_ = with_output(std::move(terms), destination_);
}

fs::path Journal::path() const { return fs::path(unfinished_).replace_extension(kJournalEnding); }

// Some file systems have no locks.
bool Journal::try_lock() const {
  return flock(file_.number(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void Journal::read() {
  std::ifstream lines(path());
  std::string line;
  if (!std::getline(lines, line) || line != kJournalFormat || !std::getline(lines, line)) return;
  terms_ = entries_in(line).value_or(Entries());
  while (std::getline(lines, line)) state_ = entries_in(line).value_or(state_);
}

std::optional<Journal> Journal::find(const Destination& destination, const Entries& terms,
                                     std::string_view progress) {
  const Entries wanted = with_output(terms, destination);
  const auto progress_of = [&](Journal& journal) {
    return read_number<Index>(journal.state_[std::string(progress)]).value_or(0);
  };
  std::optional<Journal> best;
  std::string refusal;
  for (const PartialFile& file : partial_files_in(target_of(destination).parent_path())) {
    if (!file.has_journal) continue;
    Journal journal(file.path, destination, 0);
    const int problem = errno;
    journal.read();
    if (journal.terms_[std::string(kOutput)] != wanted.at(std::string(kOutput)) || journal.state_.empty())
      continue;
    if (!journal.file_.is_open()) fail_to_write({journal.path()}, problem);
    if (!journal.try_lock())
      fail<UsageError>("Another job is still making {}, in {}.", destination.path.string(),
                       file.path.string());
    if (journal.terms_ != wanted) {
      refusal = fmt::format("Cannot resume {} from {}: {}. Leave out --resume to start anew.",
                            destination.path.string(), file.path.string(),
                            first_difference(journal.terms_, wanted));
    } else if (!best || progress_of(journal) > progress_of(*best)) {
      best = std::move(journal);
    }
  }
  if (!best && !refusal.empty()) throw UsageError(refusal);
  return best;
}

void Journal::append(const std::string& lines) const {
  if (!write_all(file_.number(), lines) || fdatasync(file_.number()) != 0) fail_to_write(destination_, errno);
}

// A state starts a new line, since the one before may have been cut short.
void Journal::record(const Entries& state) {
  append((state_.empty() ? fmt::format("{}\n{}", kJournalFormat, line_of(terms_)) : "\n") + line_of(state));
  state_ = state;
}

void Journal::remove() const {
  if (unlink(path().c_str()) != 0 && errno != ENOENT) fail_to_write(destination_, errno);
}

}  // namespace weft
