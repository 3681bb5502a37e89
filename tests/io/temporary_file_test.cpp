#include "io/temporary_file.hpp"

#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>

#include "tests/io/sample_files.hpp"

namespace weft {
namespace {

void raise_with_a_temporary_file(const std::filesystem::path& path, int signal, void (*earlier_action)(int)) {
  if (std::signal(signal, earlier_action) == SIG_ERR) std::_Exit(1);
  remove_temporary_files_on_signals();
  const TemporaryFile file(path);
  std::_Exit(std::raise(signal));
}

TEST(TemporaryFileDeathTest, GoesWithTheProcess) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path() / "partial";
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGUSR1}) {
    write_text(path, "half");
    EXPECT_EXIT(raise_with_a_temporary_file(path, signal, SIG_DFL), testing::KilledBySignal(signal), "");
    EXPECT_FALSE(std::filesystem::exists(path));
  }
}

TEST(TemporaryFileDeathTest, StaysWhenTheSignalWasIgnored) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path() / "partial";
  write_text(path, "half");
  EXPECT_EXIT(raise_with_a_temporary_file(path, SIGHUP, SIG_IGN), testing::ExitedWithCode(0), "");
  EXPECT_TRUE(std::filesystem::exists(path));
}

}  // namespace
}  // namespace weft
