#include "io/frame_files.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <functional>

#include "core/fail.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

struct NumberedName {
  fs::path path;
  /// The name without its ending, with a '/' for each number.
  std::string words;
  std::vector<std::uint64_t> numbers;
};

NumberedName take_apart(const fs::path& path) {
  NumberedName name{path, {}, {}};
  const std::string stem = path.stem();
  const char* const end = stem.data() + stem.size();
  for (const char* at = stem.data(); at != end;) {
    std::uint64_t number = 0;
    const auto [after, problem] = std::from_chars(at, end, number);
    if (problem == std::errc()) {
      name.numbers.push_back(number);
      name.words += '/';
      at = after;
    } else {
      name.words += *at++;
    }
  }
  return name;
}

// Hidden files are left out, since macOS puts one beside each file that it copies.
std::vector<NumberedName> names_in(const fs::path& folder, const std::string& pattern) {
  std::vector<NumberedName> names;
  std::error_code problem;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, problem);
       entry != fs::directory_iterator(); entry.increment(problem)) {
    const fs::path name = entry->path().filename();
    if (has_tiff_ending(name) && fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0)
      names.push_back(take_apart(folder / name));
  }
  if (problem) fail<UsageError>("Cannot list {}: {}.", folder.string(), problem.message());
  return names;
}

[[noreturn]] void refuse_two_series(const NumberedName& one, const NumberedName& other) {
  fail<UsageError>(
      "{} and {} are not of one numbered series. Name one series by a pattern, such as 'proj_*.tif'.",
      one.path.string(), other.path.string());
}

// The first number that differs counts the frames. Later ones, such as angles or times, may be anything.
void require_no_gap(const std::vector<NumberedName>& names) {
  if (names.size() < 2) return;
  const std::vector<std::uint64_t>& first = names.front().numbers;
  const auto counter =
      static_cast<std::size_t>(std::ranges::mismatch(first, names.back().numbers).in1 - first.begin());
  std::vector<std::uint64_t> steps;
  for (std::size_t i = 1; i < names.size(); ++i) {
    steps.push_back(counter < first.size() ? names[i].numbers[counter] - names[i - 1].numbers[counter] : 0);
    if (steps.back() == 0) refuse_two_series(names[i - 1], names[i]);
  }
  const std::uint64_t step = std::ranges::min(steps);
  // Uneven numbers, such as time stamps, cannot show a gap.
  if (step > 1 && std::ranges::any_of(steps, [&](std::uint64_t other) { return other % step != 0; })) return;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i] == step) continue;
    fail<UsageError>("The frame numbered {} is missing, between {} and {}.", names[i].numbers[counter] + step,
                     names[i].path.string(), names[i + 1].path.string());
  }
}

}  // namespace

std::string ending_of(const fs::path& path) {
  std::string ending = path.extension();
  for (char& letter : ending) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return ending;
}

bool has_tiff_ending(const fs::path& path) { return ending_of(path) == ".tif" || ending_of(path) == ".tiff"; }

bool names_tiff(const fs::path& path) {
  std::error_code absent;
  return has_tiff_ending(path) || fs::is_directory(path, absent) ||
         (path.filename().native().find('*') != std::string::npos && !fs::exists(path, absent));
}

std::vector<fs::path> frame_files(const fs::path& path) {
  std::error_code absent;
  const bool is_folder = fs::is_directory(path, absent);
  const std::string pattern = is_folder ? "*" : path.filename();
  if (!is_folder && (fs::exists(path, absent) || pattern.find_first_of("*?[") == std::string::npos))
    return {path};

  std::vector<NumberedName> names = names_in(is_folder ? path : path.parent_path(), pattern);
  if (names.empty() && is_folder) fail<UsageError>("{} is a folder with no TIFF files.", path.string());
  if (names.empty()) fail<UsageError>("No TIFF file matches {}.", path.string());
  std::ranges::sort(names, {}, &NumberedName::numbers);
  if (const auto other = std::ranges::adjacent_find(names, std::not_equal_to(), &NumberedName::words);
      other != names.end())
    refuse_two_series(other[0], other[1]);
  require_no_gap(names);

  std::vector<fs::path> files;
  for (const NumberedName& name : names) files.push_back(name.path);
  return files;
}

}  // namespace weft
