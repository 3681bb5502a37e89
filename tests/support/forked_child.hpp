#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <functional>

namespace weft {

/// Runs `work` in a forked child, and expects it to pass its expectations and to exit within a minute.
inline void expect_in_child(const std::function<void()>& work) {
  ASSERT_EQ(std::fflush(nullptr), 0);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(60);
    EXPECT_NO_THROW(work());
    std::exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace weft
