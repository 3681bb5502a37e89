#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace weft {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Naps grow with the time waited, so a short wait ends promptly and a long one leaves the core free.
inline void nap_after(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(std::min(seconds / 16, 1e-3)));
}

/// Asks `is_done` until it says yes. False if the seconds have passed first.
template <class Condition>
bool poll_for(double seconds, const Condition& is_done) {
  for (const Stopwatch waited; !is_done(); nap_after(waited.seconds())) {
    if (waited.seconds() >= seconds) return false;
  }
  return true;
}

}  // namespace weft
