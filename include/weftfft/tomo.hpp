#pragma once

#include <mpi.h>

#include <memory>
#include <optional>
#include <vector>
#include <weftfft/array.hpp>
#include <weftfft/device.hpp>
#include <weftfft/error.hpp>
#include <weftfft/filtering.hpp>
#include <weftfft/plan.hpp>
#include <weftfft/types.hpp>

// Parallel-beam tomography on dense f32 device arrays. Projections and sinograms are one array, in the order
// of a scan: angles x rows x columns. Slices are height x slice width x slice width.
//
// Making an operator compiles and allocates all that its calls need, or throws MemoryError if that exceeds
// the budget, by default what is free. `device_bytes` gives the amount beforehand, without the caller's
// arrays or a driver's reserve. Calls check their arguments, queue their work on the stream and return.
// Copies of an operator share its memory.
namespace weft::tomo {

/// The frames of each stack that hold no measurement, by their positions in it.
struct BadFrames {
  /// Blank, not finite, or taken without the beam or the sample.
  std::vector<Index> projections{};
  /// Blank, not finite, dark, or with the sample in them.
  std::vector<Index> flats{};
  /// Blank, not finite, or lit.
  std::vector<Index> darks{};
};

/// Judges three stacks of counts whose images are rows x columns. There may be no darks. It downloads a few
/// rows, and waits.
WEFTFFT_API BadFrames find_bad_frames(const Device& device, const Shape& image, View projections, View flats,
                                      View darks, Stream stream = {});

/// The mean of a stack of flats or darks, without the frames `left_out` and without the zingers of single
/// frames. It works on the host, and waits.
WEFTFFT_API void average_frames(const Device& device, const Shape& image, View frames,
                                const std::vector<Index>& left_out, View mean, Stream stream = {});

/// Which pixels take their values from their neighbours, besides those that have no finite one.
struct Repairs {
  /// Pixels that do not respond to the beam, are saturated in the flat, or read zero where they cannot.
  bool bad_pixels = true;
  /// Spots of up to 2 x 2 pixels in one image that are far brighter than all around them.
  bool zingers = true;
};

/// What became of the values in one row of the detector, summed over the images.
struct RepairCounts {
  /// These two were interpolated.
  Index bad_pixels = 0;
  Index zingers = 0;
  /// These two were set to 1: the flat shows no beam anywhere near, or the image has no good pixel near.
  Index unlit = 0;
  Index lost = 0;

  friend bool operator==(const RepairCounts&, const RepairCounts&) = default;
};

/// From a detector's counts to attenuation.
class WEFTFFT_API Correction {
 public:
  explicit Correction(const Device& device, const Repairs& repairs = {});
  /// What `normalize` allocates when it first meets images of this size.
  static Bytes device_bytes(Index rows, Index columns);

  /// (counts - dark) / (flat - dark), for any number of images of the size of `flat` and `dark`, whose rows
  /// have `columns` pixels. Bad pixels and zingers are interpolated from the nearest good pixels.
  /// `transmission` must not overlap the others.
  void normalize(View counts, View flat, View dark, Index columns, View transmission, Stream stream = {});
  /// For each row, what `normalize` has repaired since the last call or change of the images' size. It waits.
  std::vector<RepairCounts> take_repair_counts(Stream stream = {});
  /// -log, in place. Values are first brought within 1e-6 and 1e6, and NaN counts as 1.
  void minus_log(View transmission, Stream stream = {});

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Phase retrieval for one material: 1 / (1 + pi lambda D (delta / beta) |f|^2).
struct Paganin {
  double delta_over_beta = 0;
  double energy_kev = 0;
  /// From the sample to the detector, in metres.
  double distance = 0;
  /// In metres.
  double pixel_size = 0;
};

/// (1 + coefficient) image - coefficient Gaussian(image).
struct Unsharp {
  /// In pixels.
  double sigma = 0;
  double coefficient = 0;
};

/// What is done to the transmission before the log: either of these, or both.
struct WEFTFFT_API Retrieval {
  std::optional<Paganin> paganin{};
  std::optional<Unsharp> unsharp{};

  /// The pixels on each side that bear on a pixel's result. Throws UsageError for a bad parameter.
  [[nodiscard]] Index margin() const;
};

/// The same along all the axes of a reconstructed volume, for a Filter on one device or over many ranks.
WEFTFFT_API Filtering volume_filtering(const Shape& shape, const Retrieval& retrieval);

/// Filters each image of a stack, whose edges are continued outwards by the margin.
class WEFTFFT_API ImageFilter {
 public:
  /// The shape is images x rows x columns.
  ImageFilter(const Device& device, const Shape& shape, const Retrieval& retrieval,
              std::optional<Bytes> budget = {});
  static Bytes device_bytes(const Device& device, const Shape& shape, const Retrieval& retrieval);

  /// In place.
  void apply(View images, Stream stream = {});

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// A stack of sinograms, one for each row of the detector.
struct Geometry {
  /// In radians, in any order and at any spacing.
  std::vector<double> angles{};
  Index rows = 1;
  Index columns = 0;
  /// The column onto which the rotation axis projects. By default `columns / 2`, rounded down.
  std::optional<double> center{};
  /// The side of a slice. By default `columns`.
  std::optional<Index> slice_width{};
  /// Projections that hold no measurement, by their positions among the angles. The search for the centre and
  /// the stripe filter pass over them, and the ramp filter gives their weight to the others.
  std::vector<Index> left_out{};
  /// In radians, between the rotation axis and the detector's columns. Laminography has one, and tomography
  /// none.
  double tilt = 0;
  /// The number of slices. By default `rows`.
  std::optional<Index> height{};
};

/// The `slice_width` that holds all that the scan has seen. That is more than `columns` for a half
/// acquisition: a whole turn about an axis that is over a tenth of the width from the detector's middle.
WEFTFFT_API Index field_width(const Geometry& geometry);

/// The centre of sinograms of attenuation that span half a turn or more, or with a tilt a whole one. It
/// downloads a few rows, and waits.
WEFTFFT_API double find_center(const Device& device, const Geometry& geometry, View sinograms,
                               Stream stream = {});

/// Removes from each sinogram the offsets that columns have in all or a part of the scan, which become rings
/// in a slice.
class WEFTFFT_API StripeFilter {
 public:
  /// Stripes may be up to `widest` columns wide.
  StripeFilter(const Device& device, const Geometry& geometry, Index widest = 5,
               std::optional<Bytes> budget = {});
  static Bytes device_bytes(const Device& device, const Geometry& geometry);

  /// In place, on attenuation.
  void apply(View sinograms, Stream stream = {});
  /// The same before the log, where it must be if an ImageFilter follows: that would spread the stripes.
  void apply_to_transmission(View transmission, Stream stream = {});

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// What tapers the ramp towards the highest frequency.
enum class Window { none, shepp_logan, cosine, hamming, hann };

/// What the ramp filter takes to lie beyond the ends of the rows, where no projection has measured it.
enum class Extension {
  /// The chords of a cylinder that is fitted to each sinogram, for samples that are wider than the detector.
  cylinder,
  /// Nothing, which makes the filter linear.
  zero,
};

/// The ramp filter, times each ray's share of the half turn. Back-projecting its result gives attenuation per
/// pixel, from half a turn or a whole one about any axis.
class WEFTFFT_API RampFilter {
 public:
  RampFilter(const Device& device, const Geometry& geometry, Window window = Window::none,
             std::optional<Bytes> budget = {}, Extension extension = Extension::cylinder);
  static Bytes device_bytes(const Device& device, const Geometry& geometry);

  /// In place.
  void apply(View sinograms, Stream stream = {});

 private:
  struct State;
  std::shared_ptr<State> state_;
};

struct ProjectorOptions {
  /// Where the caller's arrays are. From the host they are streamed, and calls wait.
  Residence residence = Residence::device;
  /// All that a rank may take besides those arrays. By default, its share of what is free.
  std::optional<Bytes> budget{};
  std::optional<Bytes> host_budget{};
  std::optional<Transport> transport{};
};

/// The Radon transform and its adjoint, by Fourier gridding. The axis passes through pixel (width / 2,
/// width / 2) of a slice, x runs right and y up, and z is the slice's index less height / 2. A point projects
/// to
///
///     column = center + x cos(angle) + y sin(angle)
///     row = rows / 2 + z cos(tilt) + (y cos(angle) - x sin(angle)) sin(tilt)
class WEFTFFT_API Projector {
 public:
  /// On one device. It makes no MPI call. It works on less at once where the budget asks for that, with the
  /// same results.
  Projector(const Device& device, const Geometry& geometry, std::optional<Bytes> budget = {},
            Residence residence = Residence::device);
  /// The geometry is that of the whole scan, and each rank holds a box of both arrays. Making it and its
  /// calls are collective as a Plan's are.
  Projector(const Device& device, MPI_Comm comm, const Geometry& geometry,
            const ProjectorOptions& options = {});
  /// What it takes on one device within that budget, or the least that it can take if that is more. It is
  /// most for a centre at the detector's edge.
  static Bytes device_bytes(const Device& device, const Geometry& geometry, std::optional<Bytes> budget = {});

  /// The two arrays must not overlap. The source is left as it was.
  void project(View slices, View sinograms, Stream stream = {});
  void back_project(View sinograms, View slices, Stream stream = {});

  /// This rank's parts: some rows of every slice, and some whole projections.
  [[nodiscard]] const Box& slice_box() const;
  [[nodiscard]] const Box& sinogram_box() const;
  /// Without the caller's arrays.
  [[nodiscard]] MemoryUse memory() const;

 private:
  friend struct ProjectorAccess;
  struct State;
  std::shared_ptr<State> state_;
};

/// A solver's arithmetic on vectors that are spread over the ranks. The arrays of a call have one size, which
/// may be 0, and any element type. A result may be one of the operands. Making it is collective.
class WEFTFFT_API Algebra {
 public:
  /// On one device. It makes no MPI call.
  explicit Algebra(const Device& device);
  Algebra(const Device& device, MPI_Comm comm);
  static Bytes device_bytes();

  /// a x + b y. An operand whose factor is 0 is not read.
  void combine(double a, View x, double b, View y, View result, Stream stream = {});
  /// x y, element by element. `x` may be real where the others are complex.
  void multiply(View x, View y, View result, Stream stream = {});
  /// The real `modulus` with the phase of the complex `y`, which is 0 where `y` is.
  void set_modulus(View modulus, View y, View result, Stream stream = {});

  /// Collective, and they wait. The real part of the sum of conj(x) y over all ranks, summed in double
  /// precision, with the same bits on each.
  double dot(View x, View y, Stream stream = {});
  double norm(View x, Stream stream = {});

 private:
  friend struct AlgebraAccess;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace weft::tomo
