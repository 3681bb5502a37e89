#pragma once

#include <gtest/gtest.h>
#include <sys/resource.h>

#include "core/system_files.hpp"

namespace weft {

/// For a scope, RLIMIT_AS or RLIMIT_DATA leaves the process so many bytes more than it has.
class LoweredLimit {
 public:
  LoweredLimit(decltype(RLIMIT_AS) resource, Bytes room) : resource_(resource) {
    EXPECT_EQ(getrlimit(resource, &former_), 0);
    const Index used =
        number_after(resource == RLIMIT_AS ? "VmSize:" : "VmData:", "/proc/self/status").value();
    const rlimit lower{static_cast<rlim_t>(used * 1_KiB + room), former_.rlim_max};
    EXPECT_EQ(setrlimit(resource, &lower), 0);
  }
  LoweredLimit(const LoweredLimit&) = delete;
  LoweredLimit& operator=(const LoweredLimit&) = delete;
  ~LoweredLimit() { EXPECT_EQ(setrlimit(resource_, &former_), 0); }

 private:
  decltype(RLIMIT_AS) resource_;
  rlimit former_{};
};

}  // namespace weft
