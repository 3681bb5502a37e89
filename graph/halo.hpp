#pragma once

#include <weftfft/halo.hpp>

#include "graph/ranks.hpp"

namespace weft {

/// What stands behind a public Halo.
struct detail::HaloState {
  Device device;
  std::unique_ptr<Runnable> job;

  static HaloState& of(const Halo& halo);
  void run(Direction direction, const View& padded, Stream stream) const;
};

}  // namespace weft
