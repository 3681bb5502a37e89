#include "device/tuning_record.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "core/text.hpp"
#include "device/digest.hpp"
#include "device/kernel_cache.hpp"

namespace weft {
namespace {

std::string without_trailing_spaces(const std::string& line) {
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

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
    return without_trailing_spaces(line);
  };
  TuningRecord record{without_byte_order_mark(next_line())};
  // A subject may end with a device's name, and some drivers pad those.
  if (next_line() != without_trailing_spaces(subject)) return {};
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
