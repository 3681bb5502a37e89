#pragma once

#include <mutex>

#include "graph/ranks.hpp"
#include "graph/transform_calls.hpp"
#include "nufft/router.hpp"

namespace weft {

/// What stands behind a Nufft. On several ranks, all that is not const is collective.
class detail::NufftJob {
 public:
  /// No communicator means one device.
  NufftJob(Device device, std::optional<MPI_Comm> comm, const NonuniformTransform& transform,
           const NufftOptions& options);
  static NufftJob& of(const Nufft& nufft);

  void set_points(const std::vector<View>& coordinates, Stream stream);
  /// Type 1 is the forward direction.
  void run(Direction direction, const View& values, const View& modes, Stream stream);
  void synchronize(Timeout timeout);
  void close();

  [[nodiscard]] const Box& mode_box() const { return transform_->graph().output_box; }
  [[nodiscard]] Element element() const { return design_.transform.element; }
  [[nodiscard]] MemoryUse memory() const { return memory_with(points_.value_or(0), point_bytes_); }
  [[nodiscard]] std::string report() const;
  [[nodiscard]] CallAgreement* agreement() const { return ranks_->agreement(); }

 private:
  /// Throws MemoryError if the design does not fit.
  void start(const NufftOptions& options);
  [[nodiscard]] std::unique_ptr<Runnable> start_transform(const NufftOptions& options) const;
  [[nodiscard]] MemoryUse memory_with(Index points, Bytes point_bytes) const;
  /// Throws MemoryError on all ranks if any needs more than its budget. `why` continues the message.
  void check_budget(const MemoryUse& use, std::string_view why) const;
  void check_open(Stream stream) const;
  [[nodiscard]] nufft::Coordinates checked_points(const std::vector<View>& coordinates, Stream stream) const;
  void take_routed_points(const nufft::Coordinates& points, const RunLengths& runs, Stream stream);
  void run_one(Direction direction, Address values, const View& modes, Stream stream);

  Device device_;
  Communicator world_;
  std::shared_ptr<CallOrder> order_;
  std::optional<Bytes> budget_;
  nufft::Design design_;
  std::unique_ptr<Ranks> ranks_;
  std::mutex turn_;

  /// This rank's own points, once they are set; those in its box of the grid; and what both take.
  std::optional<Index> points_;
  Index held_points_ = 0;
  Bytes point_bytes_ = 0;

  /// What uses the grid follows it, and so waits for its last call before the grid is freed.
  std::optional<AnyArray> grid_;
  std::unique_ptr<Runnable> transform_;
  std::optional<TransformCalls> calls_;
  std::optional<nufft::Frame> frame_;
  std::optional<nufft::Router> router_;
  std::optional<nufft::Gridder> gridder_;
};

}  // namespace weft
