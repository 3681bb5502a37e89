#pragma once

#include <weftfft/redistribute.hpp>

#include "core/interval.hpp"
#include "tomo/axis_transform.hpp"
#include "transpose/communicator.hpp"

namespace weft::tomo {

/// Runs a PlanePlan. With several ranks, making it and its calls are collective.
class PlaneProjector {
 public:
  /// `comm` is the caller's, and `world` our copy of it. Throws MemoryError if no plan fits.
  PlaneProjector(const Device& device, MPI_Comm comm, const Communicator& world, const Geometry& geometry,
                 const Budget& budget, std::optional<Transport> transport);

  /// The arrays have been checked, and are where the budget's terms say.
  void project(Address slices, Address sinograms, Stream stream);
  void back_project(Address sinograms, Address slices, Stream stream);

  [[nodiscard]] const PlanePlan& plan() const { return plan_; }
  [[nodiscard]] MemoryUse memory() const;

 private:
  /// The volume or the projections, as this rank holds them.
  struct End {
    const LayerStack& stack;
    AxisTransform& transform;
    Address array;
    /// Otherwise each line has its layers together.
    bool has_layers_first;
  };
  enum class Way { into_planes, out_of_planes };

  void run(const End& source, const End& target,
           void (SliceGridder::*grid)(const SliceGridder::Arrays&, Stream), Stream stream);
  /// Takes the array to the stored planes, or the other way.
  void pass_blocks(const End& end, Way way, Stream stream);
  void transform_block(const End& end, Interval lines, Way way, Stream stream);
  void copy_block(const LayerStack& stack, Index first_line, const View& buffer, Way way, Stream stream);
  void copy_stored(Index stored, Address buffer, const Rows& rows, Way way, Stream stream);

  Device device_;
  int rank_;
  bool has_host_arrays_;
  PlanePlan plan_;
  /// The planes: on the device, or in host memory that is pinned if it can be.
  std::unique_ptr<Buffer> store_;
  std::vector<std::byte> host_store_;
  std::unique_ptr<Buffer> pinned_;
  std::vector<AnyArray> buffers_;
  std::optional<Redistribute> exchange_;
  std::optional<AxisTransform> of_volume_;
  std::optional<AxisTransform> of_scan_;
  /// Last, since its destructor waits for the last call.
  std::optional<SliceGridder> gridder_;
};

}  // namespace weft::tomo
