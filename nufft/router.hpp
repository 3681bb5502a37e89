#pragma once

#include "dist/job.hpp"
#include "nufft/gridder.hpp"

namespace weft::nufft {

/// Carries values between the ranks that have brought points and the ranks in whose boxes those lie.
class Router {
 public:
  /// The frame and the communicator must outlive it.
  Router(const Device& device, const Design& design, const Frame& frame, const Communicator& world,
         std::shared_ptr<CallOrder> order, std::optional<Transport> transport);

  /// This rank's points for each rank. It waits, and changes nothing.
  [[nodiscard]] std::vector<Index> count(const Coordinates& points, Stream stream) const;
  /// What it takes with these runs.
  [[nodiscard]] static Bytes bytes_for(const Design& design, const RunLengths& runs);

  /// These three are collective. The first takes the points whose counts the runs have, and the second waits
  /// for the last call.
  void route(const Coordinates& points, const RunLengths& runs, Stream stream);
  void drop_points();
  /// Sends a value or a coordinate for each of this rank's points. `arrived()` then has those of the points
  /// in its box.
  void send(Address given, bool are_coordinates, Stream stream) const;
  /// Collective. The way back.
  void send_back(Address given, Stream stream) const;

  [[nodiscard]] Address arrived() const { return routed_->address() + count_ * bytes_of(element_); }
  [[nodiscard]] Bytes bytes() const {
    return count_ * Frame::kCountBytes + exchange_->graph().memory.arrays +
           exchange_->graph().memory.workspace;
  }
  [[nodiscard]] Bytes pinned_bytes() const { return exchange_ ? exchange_->graph().memory.pinned_host : 0; }

 private:
  void exchange(Direction direction, Stream stream) const;

  const Frame& frame_;
  const Communicator& world_;
  std::shared_ptr<CallOrder> order_;
  std::optional<Transport> transport_;
  Element element_;
  Index count_ = 0;
  /// Each point's place in `routed_`, which holds the values that leave and then those that arrive.
  std::unique_ptr<Buffer> slots_;
  std::unique_ptr<Buffer> routed_;
  detail::JobHandle exchange_;
  KernelSet kernels_;
};

}  // namespace weft::nufft
