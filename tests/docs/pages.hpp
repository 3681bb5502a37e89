#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

// The text of the manual.
namespace weft::manual {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

inline const fs::path kRoot = WEFTFFT_SOURCE;

inline std::string text_of(const fs::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline Words words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

inline std::vector<fs::path> pages() {
  std::vector<fs::path> all{kRoot / "README.md", kRoot / "CHANGELOG.md", kRoot / "CONTRIBUTING.md"};
  std::ranges::copy_if(fs::directory_iterator(kRoot / "docs"), std::back_inserter(all),
                       [](const fs::path& path) { return path.extension() == ".md"; });
  std::ranges::sort(all);
  return all;
}

/// What lies between each `open` and the next `close`.
inline Words spans(const std::string& text, const std::string& open, const std::string& close) {
  Words found;
  for (std::size_t at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
    at += open.size();
    found.push_back(text.substr(at, text.find(close, at) - at));
  }
  return found;
}

inline Words blocks(const fs::path& page, const std::string& language) {
  return spans(text_of(page), "```" + language + '\n', "```");
}

/// The lines of a page's shell blocks, without the empty ones.
inline Words commands_of(const fs::path& page) {
  Words commands;
  for (const std::string& block : blocks(page, "sh")) {
    std::istringstream lines(block);
    for (std::string line, rest; std::getline(lines, line);) {
      while (line.ends_with('\\') && std::getline(lines, rest)) line.replace(line.size() - 1, 1, rest);
      if (!line.empty()) commands.push_back(line);
    }
  }
  return commands;
}

}  // namespace weft::manual
