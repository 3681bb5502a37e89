#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>
#include <weftfft/plan.hpp>

namespace weft {

namespace detail {
class NufftJob;
}

/// How N modes lie along an axis.
enum class ModeOrder {
  /// From -(N / 2) up.
  centered,
  /// From 0 up, and then the negative ones, as in a Plan's output.
  fft,
};

/// Type 1 is f[k] = sum of c[j] exp(sign i k . x[j]) over the points j. Type 2 is its adjoint, the sum of
/// f[k] exp(-sign i k . x[j]) over the modes k. The coordinates x have the period 2 pi.
struct NonuniformTransform {
  /// The number of modes along each of 1 to 3 axes.
  Shape modes{};
  /// Of the values and the modes. A real type means its complex one.
  Element element = cf32;
  /// The relative L2 error is at most twice this.
  double tolerance = 1e-5;
  int sign = 1;
  ModeOrder order = ModeOrder::centered;
  /// A call transforms so many arrays over the same points. They follow each other in memory.
  Index batch = 1;
};

struct NufftOptions {
  /// About how many points all ranks will have together, for the planner's choice. By default, as many as
  /// modes.
  std::optional<Index> points{};
  /// The rest are as in a plan's options. Without a budget, all that is free may be taken.
  std::optional<Bytes> memory_budget{};
  std::optional<Grid> grid{};
  std::optional<Transport> transport{};
};

/// Fourier transforms between values at any points and a regular array of modes. With a communicator, each
/// rank brings points of its own and holds a box of the modes, and all calls are collective as a Plan's are.
class WEFTFFT_API Nufft {
 public:
  /// On one device. It makes no MPI call.
  Nufft(const Device& device, const NonuniformTransform& transform, const NufftOptions& options = {});
  Nufft(const Device& device, MPI_Comm comm, const NonuniformTransform& transform,
        const NufftOptions& options = {});
  Nufft(Nufft&& other) noexcept;
  Nufft& operator=(Nufft&& other) noexcept;
  ~Nufft();

  /// Takes a real array for each axis, with a coordinate for each of this rank's points. It sorts them, and
  /// waits. The arrays are not needed afterwards.
  void set_points(const std::vector<View>& coordinates, Stream stream = {});
  /// These queue their work on the stream. The values are in the order of this rank's points.
  void type1(View values, View modes, Stream stream = {});
  void type2(View modes, View values, Stream stream = {});
  /// As for a Plan.
  void synchronize(Timeout timeout = {});
  void close();

  /// This rank's part of the modes of one array.
  [[nodiscard]] const Box& mode_box() const;
  [[nodiscard]] Element element() const;
  /// With the points that are set.
  [[nodiscard]] MemoryUse memory() const;
  /// The planner's choices, the steps and the memory, for people to read. The wording may change.
  [[nodiscard]] std::string report() const;

 private:
  friend class detail::NufftJob;
  std::unique_ptr<detail::NufftJob> job_;
};

}  // namespace weft
