#pragma once

#include <array>
#include <memory>
#include <vector>

#include "device/box_copy.hpp"
#include "local/runner.hpp"

namespace weft {

/// Carries out the steps of one device: passes, and the piecewise passes of the resources. Its arguments must
/// outlive it.
class PiecewiseRunner {
 public:
  PiecewiseRunner(const Device& device, const Resources& resources, const Runner& runner);

  /// With host arrays it returns when they are written.
  void run(const LocalStep& step, const Call& call) const;

 private:
  struct Copies {
    BoxCopy gather;
    BoxCopy scatter;
  };
  struct Slot {
    std::unique_ptr<Event> loaded;
    std::unique_ptr<Event> transformed;
    std::unique_ptr<Event> emptied;
  };

  /// A slot's two buffers, as the arrays of a call.
  [[nodiscard]] Call buffers_of(const PiecewisePass& piecewise, Index slot, const Call& call) const;
  void run_on_device(std::size_t position, const Call& call) const;
  void queue_from_host(const PiecewisePass& piecewise, const Call& call) const;

  Driver& driver_;
  const Resources& resources_;
  const Runner& runner_;
  /// For device arrays: those of each pattern of each piecewise pass.
  std::vector<std::vector<Copies>> copies_;
  /// For host arrays.
  std::unique_ptr<SideStream> up_;
  std::unique_ptr<SideStream> down_;
  std::array<Slot, kMostSlots> slots_;
};

}  // namespace weft
