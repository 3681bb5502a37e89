#pragma once

#include <cstddef>
#include <span>
#include <vector>
#include <weftfft/plan.hpp>

#include "cli/host_array.hpp"
#include "cli/program.hpp"
#include "cli/progress.hpp"
#include "cli/results.hpp"
#include "cli/strategy.hpp"
#include "dist/job.hpp"
#include "io/pieces.hpp"
#include "transpose/communicator.hpp"

namespace weft::cli {

/// One rank's input or output of a plan, on the device or on the host.
class HeldBox {
 public:
  HeldBox(Driver& driver, const View& values, Box box);

  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] Element element() const { return values_.element(); }
  [[nodiscard]] const View& view() const { return values_; }

  void write(const Piece& piece, std::span<const std::byte> values) const;
  void read(const Piece& piece, std::span<std::byte> values) const;

 private:
  [[nodiscard]] Address place_of(const Piece& piece) const;

  Driver* driver_;
  View values_;
  Box box_;
};

/// A plan with its arrays. Making it, running it and `setup` are collective.
class AllocatedPlan {
 public:
  /// Takes the fastest candidate that fits the budgets, and only then allocates.
  AllocatedPlan(const Communicator& comm, const Device& device, const Work& work, const MachineFlags& machine,
                Progress& progress);

  /// What a transform in that direction reads, and what it writes.
  [[nodiscard]] HeldBox source(Direction direction) const {
    return direction == Direction::forward ? input() : output();
  }
  [[nodiscard]] HeldBox result(Direction direction) const {
    return direction == Direction::forward ? output() : input();
  }
  [[nodiscard]] bool is_in_place() const { return signature().placement == Placement::in_place; }
  /// The most that the host budget lets a command move at a time. It is the same on all ranks.
  [[nodiscard]] Bytes piece_bytes() const { return buffers_.piece; }

  /// These wait until this rank is done. With several ranks, a fault in them aborts the job.
  void run(Direction direction);
  std::vector<Phase> profile(Direction direction);

  [[nodiscard]] Setup setup() const;

 private:
  [[nodiscard]] const Signature& signature() const { return job_->graph().signature; }
  void add_array(Element element, Index size);
  [[nodiscard]] HeldBox input() const;
  [[nodiscard]] HeldBox output() const;

  const Communicator& comm_;
  FaultGuard guard_;
  Device device_;
  Budgets budgets_;
  bool tunes_;
  detail::JobHandle job_;
  /// The most that the plan needs on any rank's host.
  Bytes host_bytes_ = 0;
  Buffers buffers_;
  std::vector<AnyArray> device_arrays_;
  std::vector<HostArray> host_arrays_;
  /// The input and the output, or one array for both.
  std::vector<View> arrays_;
};

}  // namespace weft::cli
