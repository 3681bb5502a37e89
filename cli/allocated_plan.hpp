#pragma once

#include <cstddef>
#include <span>
#include <vector>
#include <weftfft/plan.hpp>

#include "cli/program.hpp"
#include "cli/progress.hpp"
#include "cli/results.hpp"
#include "cli/strategy.hpp"
#include "device/host_array.hpp"
#include "dist/job.hpp"
#include "io/pieces.hpp"
#include "transpose/communicator.hpp"

namespace weft::cli {

/// One rank's input or output of a plan, on the device or on the host.
struct HeldBox {
  const Communicator& comm;
  Driver& driver;
  View view;
  Box box;
  /// The most that the host budget lets a command move at a time. It is the same on all ranks.
  Bytes piece_bytes;

  void write(const Piece& piece, std::span<const std::byte> values) const;
  void read(const Piece& piece, std::span<std::byte> values) const;
  /// Collective. Calls `work` with each piece and one buffer, which starts out as zeros.
  void for_each_piece(const PieceSource& work) const;
};

/// A plan with its arrays. Making it and running it are collective.
class AllocatedPlan {
 public:
  /// Takes the fastest candidate that fits the budgets, and only then allocates.
  AllocatedPlan(const Communicator& comm, const Device& device, const Work& work, const MachineFlags& machine,
                Progress& progress);

  /// What a transform in that direction reads, and what it writes.
  [[nodiscard]] HeldBox source(Direction direction) const;
  [[nodiscard]] HeldBox result(Direction direction) const {
    return source(direction == Direction::forward ? Direction::inverse : Direction::forward);
  }
  [[nodiscard]] bool is_in_place() const { return signature().placement == Placement::in_place; }
  [[nodiscard]] const Setup& setup() const { return setup_; }

  /// These wait until this rank is done. With several ranks, a fault in them aborts the job.
  void run(Direction direction);
  std::vector<Phase> profile(Direction direction);

 private:
  [[nodiscard]] const Signature& signature() const { return job_->graph().signature; }
  void add_array(Element element, Index size);

  const Communicator& comm_;
  FaultGuard guard_;
  Device device_;
  detail::JobHandle job_;
  Setup setup_;
  std::vector<AnyArray> device_arrays_;
  std::vector<HostArray> host_arrays_;
  /// The input and the output, or one array for both.
  std::vector<View> arrays_;
};

}  // namespace weft::cli
