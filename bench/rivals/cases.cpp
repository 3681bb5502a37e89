#include "bench/rivals/cases.hpp"

#include <algorithm>
#include <iterator>
#include <random>
#include <sstream>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"

namespace weft::bench {
namespace {

SpeedCase case_from(const std::vector<std::string>& words) {
  if (words.size() < 5)
    fail<UsageError>(
        "It needs five columns, with tabs between them: group, kind, precision, batch and shape.");
  const std::vector<Kind> kinds = parse_kinds(words[1]);
  if (kinds.size() != 1 || kinds.front() == Kind::none)
    fail<UsageError>("It needs one kind for all axes, not '{}'.", words[1]);
  const Shape batch = parse_shape(words[3]);
  if (batch.size() != 1) fail<UsageError>("The batch is one number, not '{}'.", words[3]);
  SpeedCase what{words[0], kinds.front(), parse_precision(words[2]), batch.front(), parse_shape(words[4])};
  checked(what.transform());
  return what;
}

// Any of the three line ends will do. Quotes and semicolons, as spreadsheets write them, become spaces.
bool read_line(std::istream& text, std::string& line) {
  line.clear();
  for (char letter = 0; text.get(letter);) {
    if (letter == '\r' && text.peek() == '\n') continue;
    if (letter == '\r' || letter == '\n') return true;
    line += letter == '"' || letter == ';' ? ' ' : letter;
  }
  return !line.empty();
}

}  // namespace

Transform SpeedCase::transform() const {
  Transform transform = checked({shape, {kind}, precision, Norm::none});
  transform.shape.insert(transform.shape.begin(), batch);
  transform.kinds.insert(transform.kinds.begin(), Kind::none);
  return transform;
}

std::vector<SpeedCase> read_cases(std::istream& text) {
  std::vector<SpeedCase> cases;
  int number = 0;
  for (std::string line; read_line(text, line);) {
    if (++number == 1) line = without_byte_order_mark(line);
    std::istringstream columns(line);
    const std::vector<std::string> words(std::istream_iterator<std::string>{columns}, {});
    const bool is_header =
        words.size() > 1 && (words[1] == "kind" || words[1] == "Kind" || words[1] == "KIND");
    if (words.empty() || words.front().starts_with('#') || is_header) continue;
    try {
      cases.push_back(case_from(words));
    } catch (const Error& error) {
      fail<UsageError>("Line {} of the table: {}", number, error.what());
    }
  }
  if (cases.empty()) fail<UsageError>("The table has no cases.");
  return cases;
}

std::string format_case(const SpeedCase& what) {
  return fmt::format("{}\t{}\t{}\t{}\t{}", what.group, name_of(what.kind), name_of(what.precision),
                     what.batch, format_shape(what.shape));
}

std::vector<SpeedCase> draw_cases(std::uint64_t seed) {
  constexpr std::size_t kCount = 30;
  constexpr std::size_t kSmooth = 20;
  // Not the standard's distributions, whose values differ between libraries.
  std::mt19937_64 engine(seed);
  const auto between = [&](Index low, Index high) {
    return low + static_cast<Index>(engine() % (high - low + 1));
  };
  std::vector<SpeedCase> cases;
  while (cases.size() < kCount) {
    const bool smooth = cases.size() < kSmooth;
    const bool is_volume = cases.size() % 2 == 0;
    SpeedCase what{smooth ? "smooth" : "rough", between(0, 1) == 0 ? Kind::c2c : Kind::r2c,
                   between(0, 2) == 0 ? f64 : f32, is_volume ? 1 : between(1, 32)};
    while (std::ssize(what.shape) < (is_volume ? 3 : 2)) {
      const Index length = is_volume ? between(128, 1024) : between(512, 8192);
      if (is_smooth(length, 13) == smooth) what.shape.push_back(length);
    }
    const Bytes bytes = what.batch * product(what.shape) * bytes_of(what.transform().element);
    if (bytes >= 64_MiB && bytes <= 2_GiB) cases.push_back(std::move(what));
  }
  return cases;
}

}  // namespace weft::bench
