#pragma once

#include "device/limits.hpp"
#include "device/nvidia.hpp"

namespace weft {

/// What one device achieves in a second, however many ranks share it. The defaults are those of a typical GPU
/// cluster.
struct Rates {
  /// The bytes that a copy within the device reads, plus those that it writes.
  double memory = 2500e9;
  /// Counting 5 n log2(n) operations for a complex FFT of length n.
  double flops_f32 = 10e12;
  double flops_f64 = 5e12;
  /// The bytes that it sends, while it receives as many: to the other devices of its node, to its host, and
  /// to other nodes. The last is its share of what the node sends.
  double within_node = 250e9;
  double host_link = 25e9;
  double network = 25e9;
};

/// What the model of time knows of a job's devices. The ranks of a real job must all choose alike, whatever
/// their devices, so they take the defaults.
struct Machine {
  Rates rates{};
  Limits limits = with_nvidia_rules({.shared_bytes = 163_KiB, .shared_bytes_per_unit = 164_KiB},
                                    Backend::cuda, 80, 40_MiB);
  int ranks_on_device = 1;
};

}  // namespace weft
