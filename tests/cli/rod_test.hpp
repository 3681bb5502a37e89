#pragma once

#include "io/attributes.hpp"
#include "tests/cli/grain_rod.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_device.hpp"
#include "tomo/pipeline/chunking.hpp"

namespace weft::tomo {

class RodTest : public SharedFolderTest {
 protected:
  static constexpr Index kArea = GrainRod::kWidth * GrainRod::kWidth;

  /// On all ranks, which all get the volume.
  const Reconstruction& run(const ScanSource& scan, const ReconstructOptions& options = {}) {
    last = reconstruct(test_device(), comm.handle(), scan, options);
    last.volume = comm.broadcast(last.volume, 0);
    return last;
  }

  double error_of(const GrainRod& rod, const ScanSource& scan, ReconstructOptions options = {},
                  Index row = 4) {
    options.slices = Range{row, 1};
    return rod.error(run(scan, options).volume, row);
  }

  [[nodiscard]] double number(const char* name) const { return std::get<double>(last.parameters.at(name)); }

  static std::span<const float> slice_of(const std::vector<float>& volume, Index slice) {
    return std::span(volume).subspan(slice * kArea, kArea);
  }

  /// The largest difference, as a part of the largest expected value.
  static double difference(std::span<const float> found, std::span<const float> expected) {
    if (found.size() != expected.size()) return INFINITY;
    double largest = 0;
    for (std::size_t i = 0; i < found.size(); ++i)
      largest =
          std::max<double>(largest, std::isfinite(found[i]) ? std::abs(found[i] - expected[i]) : INFINITY);
    return largest / std::ranges::max(expected);
  }

  Reconstruction last;
};

}  // namespace weft::tomo
