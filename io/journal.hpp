#pragma once

#include <map>
#include <optional>
#include <string>

#include "io/pending_file.hpp"

namespace weft {

/// Names with their values. Neither has a tab or a line's end.
using Entries = std::map<std::string, std::string, std::less<>>;

/// The small file beside an unfinished volume that tells what it is to become, and how much of it is on the
/// disk. Its lines are the format, the job's terms, and then a line for each state. Lines are only ever
/// added, so a job that is killed leaves the last whole one. One rank uses it, and locks it for as long as it
/// does.
class Journal {
 public:
  /// Starts one for that temporary file.
  Journal(const std::filesystem::path& unfinished, Destination destination, Entries terms);
  /// Opens that of the job with these terms which has come furthest by its entry `progress`. Nothing if no
  /// job for the destination has left one. Throws UsageError if those that have differ in their terms, or
  /// still run.
  static std::optional<Journal> find(const Destination& destination, const Entries& terms,
                                     std::string_view progress);

  [[nodiscard]] const std::filesystem::path& unfinished() const { return unfinished_; }
  [[nodiscard]] const Entries& state() const { return state_; }
  /// Returns once it is on the disk.
  void record(const Entries& state);
  void remove() const;

 private:
  Journal(const std::filesystem::path& unfinished, Destination destination, int flags);
  [[nodiscard]] std::filesystem::path path() const;
  [[nodiscard]] bool try_lock() const;
  void read();
  void append(const std::string& lines) const;

  std::filesystem::path unfinished_;
  Destination destination_;
  Descriptor file_;
  Entries terms_;
  Entries state_;
};

}  // namespace weft
