#pragma once

#include <mpi.h>

#include <optional>
#include <string>
#include <weftfft/plan.hpp>

namespace weft {

/// A rank's pencil on that grid, in which `axis` is whole. P cuts the first of the other axes, and Q the
/// second. An array of two axes has slabs. It makes no MPI call.
WEFTFFT_API Box pencil_box(const Shape& shape, Grid grid, int rank, int axis);

/// One rank's part in moving an array from some boxes to others.
struct Redistribution {
  /// The global array's extents: 1 to 8 axes.
  Shape shape{};
  Element element = f32;
  /// The source boxes of all ranks must tile the array.
  Box source_box{};
  /// Target boxes may overlap, which gives halos, and may leave parts out.
  Box target_box{};
  /// The axes as they lie in memory, the slowest first. By default they keep their order.
  std::vector<int> source_order{};
  std::vector<int> target_order{};
};

/// As in Options.
struct RedistributeOptions {
  std::optional<Bytes> memory_budget{};
  std::optional<Bytes> host_budget{};
  bool arrays_allocated = false;
  std::optional<Mode> mode{};
  std::optional<Workspace> workspace{};
  std::optional<Transport> transport{};
  std::optional<double> tolerance{};
};

/// Moves an array between dense boxes, with no transform. It is collective as a Plan is.
class WEFTFFT_API Redistribute {
 public:
  Redistribute(const Device& device, MPI_Comm comm, const Redistribution& redistribution,
               const RedistributeOptions& options = {});
  Redistribute(Redistribute&& other) noexcept;
  Redistribute& operator=(Redistribute&& other) noexcept;
  ~Redistribute();

  /// Queues the work on the stream, and leaves the source as it was.
  void run(View source, View target, Stream stream = {});
  /// The way back. Where target boxes overlap their values add up, and what none of them holds becomes zero.
  void adjoint(View target, View source, Stream stream = {});
  void synchronize(Timeout timeout = {});
  /// As Plan::close().
  void close();

  [[nodiscard]] Transport transport() const;
  [[nodiscard]] Mode mode() const;
  [[nodiscard]] MemoryUse memory() const;
  [[nodiscard]] std::string report() const;

 private:
  friend class detail::Job;
  detail::JobHandle job_;
};

}  // namespace weft
