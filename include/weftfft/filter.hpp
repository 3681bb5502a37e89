#pragma once

#include <mpi.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <weftfft/filtering.hpp>
#include <weftfft/plan.hpp>

namespace weft {

struct FilterOptions {
  Placement placement = Placement::out_of_place;
  /// All that a rank may take on its device, the arrays included. By default, its share of what is free.
  std::optional<Bytes> memory_budget{};
  /// The arrays exist already, so the default budget is the share of what is free plus their size.
  bool arrays_allocated = false;
  /// These three need a communicator. By default the planner chooses them.
  std::optional<Grid> grid{};
  std::optional<Transport> transport{};
  /// This rank's own part of the input and the output. Those of all ranks must tile the array.
  std::optional<Box> box{};
  /// The rest are as in Options. A multiplier array is on the device, wherever the data is.
  Residence residence = Residence::device;
  std::optional<Bytes> host_budget{};
  std::optional<Mode> mode{};
  std::optional<Workspace> workspace{};
  bool tune = false;
  std::vector<int> whole_axes{};
  std::optional<double> tolerance{};
};

/// Pads, transforms, multiplies, transforms back and crops, with no spectrum in memory. Making it checks the
/// budget, then compiles and allocates all that calls need.
class WEFTFFT_API Filter {
 public:
  /// On one device. It makes no MPI call, so MPI need not be initialised.
  Filter(const Device& device, const Filtering& filtering, const FilterOptions& options = {});
  /// Over the ranks of a communicator. Making it, apply() and adjoint() are collective, as for a Plan.
  Filter(const Device& device, MPI_Comm comm, const Filtering& filtering, const FilterOptions& options = {});
  Filter(Filter&& other) noexcept;
  Filter& operator=(Filter&& other) noexcept;
  ~Filter();

  /// These queue their work on the stream, and may return before it is done. With host arrays they wait.
  /// The arrays are dense over box().
  void apply(View input, View output, Stream stream = {});
  /// The conjugate transpose of apply().
  void adjoint(View input, View output, Stream stream = {});
  /// With Placement::in_place.
  void apply(View data, Stream stream = {});
  void adjoint(View data, Stream stream = {});
  /// Waits for this rank's part of the last call. Throws after a fault on any rank, or when the time is up.
  void synchronize(Timeout timeout = {});
  /// As Plan::close().
  void close();

  /// Changes a parameter of the formula for later calls, which throw unless all ranks have the same value.
  void set(std::string_view parameter, double value);
  /// A dense device array over spectrum_box(). Later calls read it where it is, so it must outlive them.
  void set_multiplier(View multiplier);

  /// This rank's part of the input and the output, which may be empty.
  [[nodiscard]] const Box& box() const;
  /// This rank's part of the padded array's spectrum. Along `none` axes it starts at 0 and has extent 1.
  [[nodiscard]] const Box& spectrum_box() const;
  /// Of the input and the output.
  [[nodiscard]] Element element() const;
  [[nodiscard]] Space space() const;
  /// Along one axis of spectrum_box(), as Plan::frequencies() gives them.
  [[nodiscard]] std::vector<double> frequencies(int axis, double spacing = 1) const;
  [[nodiscard]] Mode mode() const;
  [[nodiscard]] MemoryUse memory() const;
  /// This rank's steps and memory, for people to read. The wording may change.
  [[nodiscard]] std::string report() const;

 private:
  friend class detail::Job;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
