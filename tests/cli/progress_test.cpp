#include "cli/progress.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <sstream>

namespace weft::cli {
namespace {

// What a stage of a thousand equal steps prints.
std::string shown(bool is_terminal, double seconds) {
  std::ostringstream text;
  {
    int step = 0;
    Progress progress({&text, is_terminal, [&] { return Progress::Seconds(seconds * step / 1000); }});
    progress.start("reading", 1000);
    while (++step <= 1000) progress.advance();
  }
  return text.str();
}

TEST(Progress, ALogGetsFewPlainLines) {
  EXPECT_EQ(shown(false, 9), "");
  EXPECT_EQ(shown(false, 25), "reading 40%, 15 s left\nreading 80%, 5 s left\n");
  EXPECT_EQ(std::ranges::count(shown(false, 1000), '\n'), 10);
  EXPECT_THAT(shown(false, 30'000), testing::StartsWith("reading 1%, 8.2 h left\nreading 2%"));
}

TEST(Progress, ATerminalGetsABarThatIsWiped) {
  const std::string text = shown(true, 125);
  EXPECT_THAT(text, testing::HasSubstr("\rreading [##########               ] 40%, 75 s left\r"));
  EXPECT_THAT(text, testing::EndsWith("100%         \r" + std::string(40, ' ') + '\r'));
  EXPECT_EQ(text.find('\n'), std::string::npos);
}

TEST(Progress, ANoteStartsNoStage) {
  std::ostringstream text;
  int step = 0;
  Progress progress({&text, false, [&] { return Progress::Seconds(5 * step); }});
  for (; step <= 2; ++step) progress.reach("iterating, residual " + std::to_string(9 - step), step, 4);
  EXPECT_EQ(text.str(), "iterating 50%, residual 7, 10 s left\n");
}

TEST(CompilerNotice, SpeaksOnlyOnceTheCompilerHasBeenBusyForLong) {
  for (const bool is_busy : {false, true}) {
    std::ostringstream text;
    std::latch asked(1);
    std::atomic<int> times = 0;
    {
      const CompilerNotice notice(&text, Progress::Seconds(0.15), [&] {
        if (++times == 2) asked.count_down();
        return is_busy;
      });
      asked.wait();
    }
    EXPECT_EQ(text.str().starts_with("Compiling kernels"), is_busy);
  }
}

}  // namespace
}  // namespace weft::cli
