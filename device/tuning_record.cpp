#include "device/tuning_record.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "device/digest.hpp"
#include "device/kernel_cache.hpp"

namespace weft {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::filesystem::path file_for(const std::filesystem::path& folder, const std::string& subject) {
  return folder / (digest(subject) + ".tuning");
}

}  // namespace

TuningRecord read_tuning(const std::filesystem::path& folder, const std::string& subject, int lines) {
  if (folder.empty()) return {};
  std::ifstream file(file_for(folder, subject));
  const auto next_line = [&] {
    std::string line;
    std::getline(file, line);
    return line.substr(0, line.find_last_not_of(" \t\r") + 1);
  };
  TuningRecord record{next_line()};
  if (record.heading.starts_with(kByteOrderMark)) record.heading.erase(0, kByteOrderMark.size());
  if (next_line() != subject) return {};
  while (std::ssize(record.lines) < lines) record.lines.push_back(next_line());
  return record;
}

void write_tuning(const std::filesystem::path& folder, const std::string& subject,
                  const TuningRecord& record) {
  if (folder.empty()) return;
  write_cache_file(file_for(folder, subject),
                   fmt::format("{}\n{}\n{}\n", record.heading, subject, fmt::join(record.lines, "\n")));
}

}  // namespace weft
