#pragma once

#include <functional>
#include <weftfft/tomo.hpp>

#include "transpose/communicator.hpp"

// Iterative reconstruction, on arrays that are spread over the ranks as a projector's are.
namespace weft::tomo {

struct Iteration {
  Index count = 1;
  /// No value may be below 0.
  bool is_positive = false;
  /// In the units of the volume. With none, the least squares are solved by conjugate gradients.
  std::optional<double> tv_weight{};
};

/// Hears the iterations that are done, and the L2 norm of what the volume does not explain over that of the
/// scan.
using ResidualReport = std::function<void(Index done, double residual)>;

/// What solve() takes on a rank's device with these boxes, its two arrays included and the projector not.
Bytes solver_bytes(const Device& device, const Iteration& iteration, const Box& slices, const Box& sinograms);

/// Collective. The geometry is the projector's. Returns the last residual.
double solve(const Communicator& comm, const Device& device, const Geometry& geometry, Projector& projector,
             const Iteration& iteration, const View& scan, const View& volume, const ResidualReport& report);

}  // namespace weft::tomo
