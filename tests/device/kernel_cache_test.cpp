#include "device/kernel_cache.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <latch>
#include <sstream>
#include <thread>
#include <weftfft/error.hpp>

#include "device/digest.hpp"
#include "tests/device/scratch.hpp"

// These tests fork, so their program opens no device.
namespace weft {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

Binary binary_of(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

std::string contents_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

pid_t start_process(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("Cannot fork.");
  if (child == 0) _exit(work() ? 0 : 1);
  return child;
}

bool succeeded(pid_t child) {
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

class KernelCacheTest : public testing::Test {
 protected:
  Binary obtain(const KernelCache& cache) {
    return cache.find_or_compile("key", [&] {
      ++compiles;
      return binary;
    });
  }

  [[nodiscard]] std::vector<std::string> files() const {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder))
      names.push_back(entry.path().filename());
    return names;
  }

  const ScratchFolder scratch;
  const fs::path folder = scratch.path() / "not" / "there" / "yet";
  const Binary binary = binary_of(std::string_view("two\nlines\0and a zero", 20));
  int compiles = 0;
};

TEST_F(KernelCacheTest, CompilesOnceAndLeavesOnlyTheEntry) {
  EXPECT_EQ(obtain(KernelCache(folder)), binary);
  EXPECT_EQ(obtain(KernelCache(folder)), binary);
  EXPECT_EQ(compiles, 1);
  EXPECT_THAT(files(), ElementsAre("key"));
}

TEST_F(KernelCacheTest, NoticesEveryChangedByteAndEveryTruncation) {
  const KernelCache cache(folder);
  cache.store("key", binary);
  const std::string whole = contents_of(folder / "key");
  ASSERT_GT(whole.size(), binary.size());
  const auto is_accepted = [&](const std::string& entry) {
    std::ofstream(folder / "key", std::ios::binary) << entry;
    return cache.find("key").has_value();
  };
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] ^= 1;
    EXPECT_FALSE(is_accepted(changed)) << "byte " << i;
    EXPECT_FALSE(is_accepted(whole.substr(0, i))) << i << " bytes";
  }
  EXPECT_FALSE(is_accepted(whole + "x"));
  EXPECT_TRUE(is_accepted(whole));
}

TEST_F(KernelCacheTest, ReplacesADamagedEntry) {
  const KernelCache cache(folder);
  cache.store("key", binary);
  fs::resize_file(folder / "key", 10);
  EXPECT_EQ(obtain(cache), binary);
  EXPECT_EQ(obtain(cache), binary);
  EXPECT_EQ(compiles, 1);
}

TEST_F(KernelCacheTest, RefusesAnEntryUnderAnotherKeysName) {
  const KernelCache cache(folder);
  cache.store("other", binary);
  fs::rename(folder / "other", folder / "key");
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST_F(KernelCacheTest, WorksWithoutAFolderThatCanBeWritten) {
  std::ofstream(scratch.path() / "file") << "in the way";
  for (const fs::path& unusable : {scratch.path() / "file" / "cache", fs::path("/proc"), fs::path()}) {
    compiles = 0;
    EXPECT_EQ(obtain(KernelCache(unusable)), binary);
    EXPECT_EQ(obtain(KernelCache(unusable)), binary);
    EXPECT_EQ(compiles, 2) << unusable;
  }
}

TEST_F(KernelCacheTest, LeavesNoDraftWhenTheEntryCannotBeReplaced) {
  fs::create_directories(folder / "key");
  EXPECT_EQ(obtain(KernelCache(folder)), binary);
  EXPECT_THAT(files(), ElementsAre("key"));
}

TEST_F(KernelCacheTest, CachesWhereNoLockCanBeHad) {
  fs::create_directories(folder / "key.lock");
  EXPECT_EQ(obtain(KernelCache(folder)), binary);
  EXPECT_EQ(KernelCache(folder).find("key"), binary);
}

TEST_F(KernelCacheTest, AFailedCompileLeavesNothing) {
  const auto broken = []() -> Binary { throw DeviceError("broken"); };
  EXPECT_THROW(std::ignore = KernelCache(folder).find_or_compile("key", broken), DeviceError);
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(KernelCacheTest, ProcessesThatWantTheSameKeysInAnyOrderCompileEachOnce) {
  const fs::path tally = scratch.path() / "tally";
  std::string keys = "abc";
  const auto obtain_all = [&] {
    return std::ranges::all_of(keys, [&](char letter) {
      const std::string key(1, letter);
      return binary_of(key) == KernelCache(folder).find_or_compile(key, [&] {
        std::ofstream(tally, std::ios::app) << key;
        std::this_thread::sleep_for(50ms);
        return binary_of(key);
      });
    });
  };
  std::vector<pid_t> children;
  do {
    children.push_back(start_process(obtain_all));
  } while (std::ranges::next_permutation(keys).found);
  for (const pid_t child : children) EXPECT_TRUE(succeeded(child));
  EXPECT_THAT(contents_of(tally), testing::UnorderedElementsAre('a', 'b', 'c'));
}

TEST_F(KernelCacheTest, AHolderThatDiedHoldsNobodyUp) {
  const auto die = []() -> Binary { _exit(raise(SIGKILL)); };
  EXPECT_FALSE(
      succeeded(start_process([&] { return !KernelCache(folder).find_or_compile("key", die).empty(); })));
  ASSERT_THAT(files(), ElementsAre("key.lock"));
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(obtain(KernelCache(folder, 60s)), binary);
  EXPECT_LT(std::chrono::steady_clock::now() - start, 30s);
}

TEST_F(KernelCacheTest, AHolderThatIsStuckIsWaitedForOnlySoLong) {
  std::latch holding(1);
  std::latch overtaken(1);
  const std::jthread holder([&] {
    std::ignore = KernelCache(folder).find_or_compile("key", [&] {
      holding.count_down();
      overtaken.wait();
      return binary;
    });
  });
  holding.wait();
  EXPECT_EQ(obtain(KernelCache(folder, 50ms)), binary);
  EXPECT_EQ(compiles, 1);
  overtaken.count_down();
}

TEST_F(KernelCacheTest, AProcessThatWasForkedDuringACompileKeepsNoLock) {
  pid_t child = 0;
  int waiter = -1;
  std::ignore = KernelCache(folder).find_or_compile("key", [&] {
    child = start_process([] { return pause() == 0; });
    waiter = open((folder / "key.lock").c_str(), O_RDWR);
    return binary;
  });
  EXPECT_EQ(flock(waiter, LOCK_EX | LOCK_NB), 0);
  EXPECT_EQ(close(waiter), 0);
  EXPECT_EQ(kill(child, SIGKILL), 0);
  EXPECT_FALSE(succeeded(child));
}

class KernelCacheTrim : public KernelCacheTest {
 protected:
  /// Returns the name.
  std::string write(const std::string& name, const std::string& text, std::chrono::hours age) const {
    std::ofstream(folder / name) << text;
    fs::last_write_time(folder / name, fs::file_time_type::clock::now() - age);
    return name;
  }

  /// Returns the key.
  std::string store(std::chrono::hours age) const {
    std::string key = digest(std::to_string(age.count()));
    cache.store(key, binary);
    return write(key, contents_of(folder / key), age);
  }

  const KernelCache cache{folder};
};

TEST_F(KernelCacheTrim, EvictsWhatWasUsedLeastRecently) {
  const std::array keys{store(4h), store(3h), store(2h), store(1h)};
  const auto bytes = static_cast<Bytes>(fs::file_size(folder / keys[0]));
  EXPECT_EQ(cache.find(keys[0]), binary);
  cache.trim(4 * bytes);
  EXPECT_THAT(files(), testing::UnorderedElementsAreArray(keys));
  cache.trim(3 * bytes - 1);
  EXPECT_THAT(files(), testing::UnorderedElementsAre(keys[0], keys[3]));
}

TEST_F(KernelCacheTrim, KeepsOtherFilesAndWorkInProgress) {
  const std::string key = store(1h);
  const std::array kept{write("notes", "weftfft-kernels", 99h),
                        write(digest("x"), "The user's own file", 99h), write(key + ".tuning", "tuning", 99h),
                        write(key + ".lock", "", 1h), write(key + ".1-a.draft", "weftfft-kernels", 1h)};
  write(key + ".2-b.draft", "weftfft-kernels", 99h);
  write(digest("y") + ".lock", "", 99h);
  cache.trim(1);
  EXPECT_THAT(files(), testing::UnorderedElementsAreArray(kept));
}

TEST_F(KernelCacheTrim, NeverGivesAnotherProcessAWrongBinary) {
  const auto churn = [&] {
    bool is_right = true;
    for (int round = 0; round < 100; ++round) {
      const std::string key = digest(std::to_string(round % 5));
      is_right = is_right && cache.find_or_compile(key, [&] { return binary_of(key); }) == binary_of(key);
      cache.trim(250);
    }
    return is_right;
  };
  for (const pid_t child : {start_process(churn), start_process(churn), start_process(churn)})
    EXPECT_TRUE(succeeded(child));
  EXPECT_LE(files().size(), 2);
}

TEST(CacheCapacity, FollowsTheEnvironment) {
  const auto capacity_with = [](const char* size) {
    const ScratchVariable variable("WEFTFFT_CACHE_SIZE", size);
    return cache_capacity();
  };
  EXPECT_EQ(capacity_with(nullptr), 256_MiB);
  EXPECT_EQ(capacity_with("2GiB"), 2_GiB);
  EXPECT_THROW(capacity_with("plenty"), UsageError);
}

TEST(CacheFolder, FollowsTheEnvironment) {
  const auto folder_with = [](const char* own, const char* caches, const char* home) {
    const ScratchVariable first("WEFTFFT_CACHE_DIR", own);
    const ScratchVariable second("XDG_CACHE_HOME", caches);
    const ScratchVariable third("HOME", home);
    return cache_folder().string();
  };
  EXPECT_EQ(folder_with("/own", "/caches", "/home"), "/own");
  EXPECT_EQ(folder_with(nullptr, "/caches", "/home"), "/caches/weftfft");
  EXPECT_EQ(folder_with(nullptr, "", "/home"), "/home/.cache/weftfft");
  EXPECT_EQ(folder_with(nullptr, nullptr, "/home"), "/home/.cache/weftfft");
  EXPECT_EQ(folder_with(nullptr, nullptr, nullptr), "");
  EXPECT_EQ(folder_with("", "/caches", "/home"), "");
}

TEST(Digest, IsFnv1a) {
  EXPECT_EQ(digest(""), "6c62272e07bb014262b821756295c58d");
  EXPECT_EQ(digest("a"), "d228cb696f1a8caf78912b704e4a8964");
}

}  // namespace
}  // namespace weft
