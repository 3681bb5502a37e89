#include "core/system_files.hpp"

#include <fstream>
#include <string>

#include "core/number_text.hpp"

namespace weft {
namespace {

// A stream would read the number by the global locale, whose thousands separator may be a space.
std::optional<Index> next_number(std::istream& words) {
  std::string word;
  words >> word;
  return read_number<Index>(word);
}

}  // namespace

std::optional<Index> number_in(const std::filesystem::path& file) {
  std::ifstream words(file);
  return next_number(words);
}

std::optional<Index> number_after(std::string_view key, const std::filesystem::path& file) {
  std::ifstream words(file);
  for (std::string word; words >> word;) {
    if (word == key) return next_number(words);
  }
  return {};
}

}  // namespace weft
