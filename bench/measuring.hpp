#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <weftfft/array.hpp>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/random.hpp"
#include "core/stopwatch.hpp"
#include "device/device_state.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// Of the values that `measure` gives after the warm-ups.
inline double median_of(int warm_ups, int count, const std::function<double()>& measure) {
  for (int i = 0; i < warm_ups; ++i) measure();
  std::vector<double> samples(count);
  std::ranges::generate(samples, measure);
  std::ranges::sort(samples);
  return samples[count / 2];
}

/// By the host's clock, until the device's own stream has finished.
inline double seconds_for(const Device& device, const std::function<void()>& work) {
  const Stopwatch stopwatch;
  work();
  device.synchronize();
  return stopwatch.seconds();
}

/// The median over samples, each of several calls back to back. With a team, it is the slowest rank's.
inline double milliseconds(const Device& device, const std::function<void()>& call,
                           const Communicator& team = {}) {
  constexpr int kCallsInSample = 10;
  return median_of(/*warm_ups=*/1, /*count=*/9, [&] {
    team.barrier();
    const double seconds = seconds_for(device, [&] {
      for (int i = 0; i < kCallsInSample; ++i) call();
    });
    return 1e3 * std::ranges::max(team.gather(seconds)) / kCallsInSample;
  });
}

/// Uniform in +-0.5, and the same in every run. The values repeat after twice a prime number of them.
template <class T>
void fill_with_noise(const Device& device, AnyArray& array) {
  std::vector<T> values(std::size_t{2} * 2'000'003);
  for (Index i = 0; i < std::ssize(values); ++i) values[i] = static_cast<T>(random_uniform(1, i));
  const Bytes bytes = array.size() * bytes_of(array.element());
  const Bytes period = std::min<Bytes>(bytes, std::ssize(values) * sizeof(T));
  array.upload_bytes(std::as_bytes(std::span(values)).first(period));
  for (Bytes done = period; done < bytes; done *= 2)
    driver_of(device).copy({}, address_of(array) + done, address_of(array), std::min(done, bytes - done));
  device.synchronize();
}

/// In the L2 norm, relative to `b`. Throws Error if it is more than rounding explains.
template <class T>
double checked_difference(const AnyArray& a, const AnyArray& b) {
  std::vector<T> x(a.view().as(element_of<T>).size());
  std::vector<T> y(x.size());
  a.download_bytes(std::as_writable_bytes(std::span(x)));
  b.download_bytes(std::as_writable_bytes(std::span(y)));
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    difference += static_cast<double>(x[i] - y[i]) * (x[i] - y[i]);
    norm += static_cast<double>(y[i]) * y[i];
  }
  difference = std::sqrt(difference / norm);
  const bool agree = difference < 20 * std::numeric_limits<T>::epsilon();
  if (!agree) fail<Error>("The results differ by {:.1e}, so there is no time to report.", difference);
  return difference;
}

}  // namespace weft
