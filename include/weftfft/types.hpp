#pragma once

#include <weftfft/export.h>

#include <cstdint>
#include <vector>

namespace weft {

/// Of the library that is loaded, such as "1.2.3".
WEFTFFT_API const char* version();

using Index = std::int64_t;
using Bytes = std::int64_t;

/// One number for each axis. Arrays are row-major: the last axis is the fastest.
using Shape = std::vector<Index>;

/// The part of a global array that starts at `start`. It is empty when an extent is 0.
struct WEFTFFT_API Box {
  Shape start{};
  Shape shape{};

  /// The number of elements.
  [[nodiscard]] Index size() const;
  friend bool operator==(const Box&, const Box&) = default;
};

/// What happens along one axis, as in `scipy.fft`. `none` marks a batch axis.
enum class Kind { none, c2c, r2c, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4 };

/// `float`, `double`, `std::complex<float>` and `std::complex<double>`.
enum class Element { f32, f64, cf32, cf64 };
inline constexpr Element f32 = Element::f32;
inline constexpr Element f64 = Element::f64;
inline constexpr Element cf32 = Element::cf32;
inline constexpr Element cf64 = Element::cf64;

/// SciPy's three norms, and `none`, which scales neither direction, as in FFTW and cuFFT.
enum class Norm { backward, ortho, forward, none };

/// A forward transform and its inverse. "Input" and "output" always refer to the forward direction.
struct Transform {
  /// The input's extents: 1 to 8 axes.
  Shape shape{};
  /// A kind for each axis, or one for all of them, where `r2c` means `rfftn`.
  std::vector<Kind> kinds{Kind::c2c};
  /// The input's element. With a `c2c` axis and no `r2c` axis, `f32` and `f64` mean `cf32` and `cf64`.
  Element element = f32;
  Norm norm = Norm::backward;
  /// Keeps only the lowest frequencies: along each axis, as many as a transform of this length has. The
  /// inverse pads with zeros, and the norm stays that of the full transform. By default all are kept.
  Shape modes{};

  friend bool operator==(const Transform&, const Transform&) = default;
};

enum class Placement {
  /// Two arrays, and the source is left as it was.
  out_of_place,
  /// Two arrays, and the source may serve as workspace.
  overwrite_input,
  /// One array of the plan's `capacity_bytes()`.
  in_place,
};

/// Where the caller's arrays are.
enum class Residence { device, host };

/// How a plan keeps to its budget, the fastest first.
enum class Mode {
  /// Passes and exchanges take a rank's whole box at once.
  fast,
  /// They go in rounds, through a smaller workspace.
  lean,
  /// The arrays are in host memory, and pass through the device in pieces.
  streamed,
};

/// What carries the transposes.
enum class Transport {
  /// Within a node, passes store straight into the other GPUs. Between nodes, the best of the others serves.
  peer,
  nccl,
  /// An MPI that takes device pointers.
  mpi_device,
  /// MPI through pinned host memory. It works everywhere.
  mpi,
};

/// The memory that one rank needs for a plan, by purpose.
struct MemoryUse {
  /// The caller's arrays, if they are on the device.
  Bytes arrays = 0;
  Bytes workspace = 0;
  Bytes tables = 0;
  /// Kept free for the driver, NCCL and MPI.
  Bytes reserve = 0;

  /// The caller's arrays, if they are on the host.
  Bytes host_arrays = 0;
  Bytes host_workspace = 0;
  Bytes pinned_host = 0;

  [[nodiscard]] Bytes device_total() const { return arrays + workspace + tables + reserve; }
  [[nodiscard]] Bytes host_total() const { return host_arrays + host_workspace + pinned_host; }
};

inline namespace literals {
constexpr Bytes operator""_KiB(unsigned long long count) { return static_cast<Bytes>(count << 10U); }
constexpr Bytes operator""_MiB(unsigned long long count) { return static_cast<Bytes>(count << 20U); }
constexpr Bytes operator""_GiB(unsigned long long count) { return static_cast<Bytes>(count << 30U); }
}  // namespace literals

}  // namespace weft
