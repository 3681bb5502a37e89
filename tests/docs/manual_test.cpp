#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <iterator>
#include <sstream>

#include "cli/arguments.hpp"
#include "tests/docs/pages.hpp"
#include "verify/request.hpp"

namespace weft::manual {
namespace {

std::string squeezed(const std::string& text) {
  std::string joined;
  for (const std::string& word : words_of(text)) joined += word;
  return joined;
}

// The tests of the Python package run the blocks of its two pages.
TEST(Manual, QuotesOnlyCodeThatIsBuilt) {
  std::string built;
  for (const char* folder : {"examples", "tests/docs", "tests/fortran", "tests/install"}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(kRoot / folder)) {
      if (entry.is_regular_file()) built += squeezed(text_of(entry));
    }
  }
  int count = 0;
  for (const fs::path& page : pages()) {
    for (const std::string language : {"c", "cpp", "cmake", "fortran", "python"}) {
      if (language == "python" && (page.stem() == "python" || page.stem() == "gradients")) continue;
      for (const std::string& block : blocks(page, language)) {
        ++count;
        EXPECT_NE(built.find(squeezed(block)), std::string::npos) << page << ":\n" << block;
      }
    }
  }
  EXPECT_GT(count, 10);
}

/// Whether the line runs one of our two programs. It throws if that would refuse the arguments.
bool parse_command(const std::string& line) {
  const Words words = words_of(line.substr(0, line.find_first_of("#>")));
  const auto program = std::ranges::find_if(words, [](const std::string& word) {
    return word == "weftfft" || word == "weftfft-verify" || word.ends_with("bin/weftfft");
  });
  // To a package manager, the word is the name of the package.
  if (program == words.end() || words.front() == "micromamba" || words.front() == "spack") return false;
  if (*program == "weftfft-verify") {
    std::vector<const char*> arguments;
    std::transform(program, words.end(), std::back_inserter(arguments),
                   [](const auto& word) { return word.c_str(); });
    verify::parse_request(arguments, {}, std::cout);
  } else {
    cli::parse_arguments({program + 1, words.end()});
  }
  return true;
}

// commands_test.cpp runs them, but with smaller sizes.
TEST(Manual, ShowsOnlyCommandsThatParse) {
  int count = 0;
  for (const fs::path& page : pages()) {
    for (const std::string& line : commands_of(page))
      EXPECT_NO_THROW(count += parse_command(line) ? 1 : 0) << page << ": " << line;
  }
  EXPECT_GT(count, 10);
}

Words anchors_of(const fs::path& page) {
  Words anchors;
  std::istringstream lines(text_of(page));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("##")) continue;
    std::string& anchor = anchors.emplace_back();
    for (const unsigned char letter : line.substr(line.find(' ') + 1)) {
      if (letter == ' ' || letter == '-') anchor += '-';
      if (std::isalnum(letter) != 0 || letter == '_') anchor += static_cast<char>(std::tolower(letter));
    }
  }
  return anchors;
}

TEST(Manual, LinksOnlyToWhatIsThere) {
  int count = 0;
  for (const fs::path& page : pages()) {
    for (const std::string& link : spans(text_of(page), "](", ")")) {
      if (link.starts_with("http")) continue;
      ++count;
      const std::size_t hash = link.find('#');
      const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      EXPECT_TRUE(fs::exists(target)) << page << ": " << link;
      if (hash == std::string::npos) continue;
      EXPECT_EQ(std::ranges::count(anchors_of(target), link.substr(hash + 1)), 1) << page << ": " << link;
    }
  }
  EXPECT_GT(count, 10);
}

}  // namespace
}  // namespace weft::manual
