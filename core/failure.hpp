#pragma once

#include <exception>
#include <string>

namespace weft {

/// An exception as a value, which can go to another rank, to C or into an exit status.
struct Failure {
  enum class Kind : char { usage, memory, device, communication, io, other };

  Kind kind = Kind::other;
  std::string message{};

  static Failure of(const std::exception_ptr& exception);
  [[noreturn]] void raise() const;
  [[nodiscard]] int exit_status() const { return kind == Kind::usage ? 2 : (kind == Kind::memory ? 3 : 1); }
};

inline constexpr const char* kNoHostMemory = "The host is out of memory.";

/// What `work` throws, or null.
template <class Work>
std::exception_ptr failure_of(Work&& work) {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

/// Runs each step, whether or not an earlier one has thrown, and passes on the first error.
template <class... Steps>
void run_each(const Steps&... steps) {
  for (const std::exception_ptr& failure : {failure_of(steps)...}) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace weft
