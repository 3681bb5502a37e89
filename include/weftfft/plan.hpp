#pragma once

#include <mpi.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include <weftfft/array.hpp>
#include <weftfft/device.hpp>
#include <weftfft/error.hpp>
#include <weftfft/formulas.hpp>
#include <weftfft/space.hpp>
#include <weftfft/types.hpp>
#include <weftfft/workspace.hpp>

namespace weft {

namespace detail {
class Job;
class TransformCalls;
struct RetireJob {
  void operator()(Job* job) const noexcept;
};
using JobHandle = std::unique_ptr<Job, RetireJob>;
}  // namespace detail

/// Collective. Deals a node's GPUs out by the rank within that node; ranks share when there are too few.
WEFTFFT_API Device device_for_rank(MPI_Comm comm, std::optional<Backend> backend = {});

/// Collective. The space of an array of which each rank holds a box. The boxes must tile it.
WEFTFFT_API Space space_over(MPI_Comm comm, const Shape& shape, Element element, const Box& box);

/// Ranks as P x Q pencils: rank r is in row r / Q and column r % Q. Slabs are P x 1.
struct Grid {
  int p = 1;
  int q = 1;

  friend bool operator==(const Grid&, const Grid&) = default;
};

struct Options {
  Placement placement = Placement::out_of_place;
  Residence residence = Residence::device;
  /// All that a rank may take on its device, the arrays included. By default, its share of what is free.
  std::optional<Bytes> memory_budget{};
  /// All that a rank may take on the host, host arrays included. By default, its share of what the job's
  /// limit leaves.
  std::optional<Bytes> host_budget{};
  /// The arrays exist already, so the default budget is the share of what is free plus their size.
  bool arrays_allocated = false;
  /// By default, the fastest that fits. Host arrays are always streamed.
  std::optional<Mode> mode{};
  /// In place of one of the plan's own. The plan takes a mode that fits into it.
  std::optional<Workspace> workspace{};
  /// By default the planner chooses these.
  std::optional<Grid> grid{};
  std::optional<Transport> transport{};
  /// This rank's own boxes, in place of the planner's pencils. Those of all ranks must tile the array.
  std::optional<Box> input_box{};
  std::optional<Box> output_box{};
  /// The output is split as the input is. By default it is split so as to save the last transpose.
  bool output_like_input = false;
  /// Times the best grids, transports and tilings on this problem, and remembers the winner on disk.
  bool tune = false;
  /// The planner never cuts these axes. For a vector field, name the axis of its components.
  std::vector<int> whole_axes{};
  /// The relative L2 error that a call may have. Ranks then send each other as few bits as keep to it. By
  /// default they send exact values.
  std::optional<double> tolerance{};
  /// The input array is padded with so many ghost cells at each end of each axis, which calls leave alone.
  Shape ghosts{};
  TransformFormulas formulas{};
};

/// A transform of an array that is spread over the ranks of a communicator, each holding a dense row-major
/// box. Making it and calling it are collective: what fails on one rank throws on all. Destroying it is not.
class WEFTFFT_API Plan {
 public:
  Plan(const Device& device, MPI_Comm comm, const Transform& transform, const Options& options = {});
  Plan(Plan&& other) noexcept;
  Plan& operator=(Plan&& other) noexcept;
  ~Plan();

  /// These queue their work on the stream, and may return before it is done. With host arrays they wait.
  void forward(View input, View output, Stream stream = {});
  void inverse(View output, View input, Stream stream = {});
  /// In place. The array may have the input's element type or the output's.
  void forward(View data, Stream stream = {});
  void inverse(View data, Stream stream = {});
  /// The same for several arrays, such as the components of a vector field, in one call.
  void forward_fields(const std::vector<View>& inputs, const std::vector<View>& outputs, Stream stream = {});
  void inverse_fields(const std::vector<View>& outputs, const std::vector<View>& inputs, Stream stream = {});
  /// The conjugate transposes of forward() and of inverse(). In place, these four take each array twice.
  void forward_adjoint(View output, View input, Stream stream = {});
  void inverse_adjoint(View input, View output, Stream stream = {});
  /// For the formulas of later calls. An array is read where it is, so it must outlive those calls.
  void set(std::string_view parameter, double value);
  void set_array(std::string_view name, View array);
  /// Waits for this rank's part of the last call. Throws after a fault on any rank, or when the time is up.
  void synchronize(Timeout timeout = {});
  /// Collective. Waits for the last call, and gives all memory back at once, which the destructor cannot
  /// always do. The plan then takes no more calls.
  void close();

  /// This rank's boxes, which may be empty.
  [[nodiscard]] const Box& input_box() const;
  [[nodiscard]] const Box& output_box() const;
  [[nodiscard]] Element input_element() const;
  [[nodiscard]] Element output_element() const;
  /// Of the input and of the output, for a Map, a Reduce or a Halo.
  [[nodiscard]] Space space() const;
  [[nodiscard]] Space spectrum() const;
  /// Along one axis of output_box(), in cycles for each unit of `spacing`. They are 0 along a batch axis.
  [[nodiscard]] std::vector<double> frequencies(int axis, double spacing = 1) const;
  /// The size of an array that can hold this rank's input or output.
  [[nodiscard]] Bytes capacity_bytes() const;
  [[nodiscard]] Grid grid() const;
  [[nodiscard]] Transport transport() const;
  [[nodiscard]] Mode mode() const;
  [[nodiscard]] MemoryUse memory() const;
  /// This rank's steps and memory, and the reason for the transport, for people to read. The wording may
  /// change.
  [[nodiscard]] std::string report() const;

 private:
  friend class detail::Job;
  detail::JobHandle job_;
  std::unique_ptr<detail::TransformCalls> calls_;
};

}  // namespace weft
