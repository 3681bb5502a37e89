#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>
#include <weftfft/tomo.hpp>

// What `weftfft reconstruct` does, as a library. Link weftfft::reconstruct, which holds the rest of weftfft
// too. HDF5 serves one thread at a time, so the calls of this header take turns.
namespace weft::tomo {

/// `count` rows, slices or frames from `first` on.
struct Range {
  Index first = 0;
  Index count = 0;
};

/// A Data Exchange or NXtomo scan, or TIFF frames. Each part is "/path" in the file, "other.h5::/path" or
/// TIFF frames, and is found if it is empty.
struct ScanFile {
  /// "scan.nx", or "scan.nx::/entry" where the file has several scans. TIFF frames are a file, a folder or a
  /// pattern.
  std::string path{};
  std::string data{};
  std::string keys{};
  std::string angles{};
  std::string flats{};
  std::string darks{};
  std::string shifts{};
};

/// Images in host memory, one after another.
using HostFrames = std::variant<std::span<const float>, std::span<const std::uint16_t>>;

struct ScanArrays {
  Index rows = 0;
  Index columns = 0;
  HostFrames projections{};
  /// The rest may be empty. The angles are in radians.
  HostFrames flats{};
  HostFrames darks{};
  std::vector<double> angles{};
  /// The pixels by which each projection's image has moved: to the right, and down.
  std::vector<std::array<double, 2>> shifts{};
};

enum class FrameKind { projection, flat, dark };

/// Reads a scan's frames as the file has sorted them, with its flips and its order of axes undone. It makes
/// no MPI call.
class WEFTFFT_API ScanReader {
 public:
  explicit ScanReader(const ScanFile& file);

  /// Frames x rows x columns.
  [[nodiscard]] Shape shape(FrameKind kind) const;
  /// In radians, or none.
  [[nodiscard]] const std::vector<double>& angles() const;
  /// Those rows of those frames, into exactly as many values.
  void read(FrameKind kind, Range frames, Range rows, std::span<float> values) const;
  /// In keV and metres. They throw UsageError where the file has no good value.
  [[nodiscard]] double energy() const;
  [[nodiscard]] double distance() const;
  [[nodiscard]] double pixel_size() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Hears the stage, and how much of its work this rank has done. A stage that is not counted has a total of
/// 0. An iteration's stage has its residual, as in "iterating, residual 0.0213". It may throw, which ends the
/// reconstruction on all ranks as any error does.
using ProgressReport = std::function<void(std::string_view stage, Index done, Index total)>;

/// With `tiff`, an output whose name does not end in .tif is a folder of slices.
enum class Format { hdf5, tiff };

enum class Method { fbp, cgls, tv };

/// A part of each slice.
struct SliceRegion {
  Range rows{};
  Range columns{};
};

/// The centres from `first` up to `last`.
struct CenterSweep {
  double first = 0;
  double last = 0;
  double step = 1;
};

struct ValueRange {
  double low = 0;
  double high = 0;
};

/// Each has the meaning of the command's flag with the same name.
struct ReconstructOptions {
  /// "out.h5", "out.h5::/path", "out.tif" or a folder. Without it, the volume is returned.
  std::string output{};
  std::string preview{};
  bool force = false;
  bool resume = false;
  std::optional<Format> format{};
  bool per_cm = false;
  bool uint16 = false;
  std::optional<ValueRange> range{};

  std::optional<Range> projections{};
  Index bin = 1;
  std::optional<Range> slices{};
  /// `slices` then counts the slices that are made.
  Index slice_step = 1;
  std::optional<SliceRegion> region{};
  std::optional<double> center{};
  std::optional<CenterSweep> centers{};
  /// In degrees, as `tilt` and `sweep` are.
  std::optional<double> lean{};
  std::optional<double> tilt{};
  std::optional<Index> height{};
  std::optional<double> sweep{};
  bool end_point = false;
  bool limited_angles = false;
  /// As in "x,-y".
  std::string translations{};
  bool ignore_translations = false;

  bool attenuation = false;
  std::optional<double> flat_scale{};
  std::optional<Index> flats_before{};
  bool mean_flat = false;
  std::vector<Index> leave_out{};
  bool keep_bad_pixels = false;
  bool keep_zingers = false;
  bool keep_bad_frames = false;

  /// delta / beta, and then keV and metres.
  std::optional<double> paganin{};
  std::optional<double> energy{};
  std::optional<double> distance{};
  std::optional<double> pixel_size{};
  std::optional<Unsharp> unsharp{};
  bool rings = false;
  std::optional<Index> ring_width{};
  Window window = Window::none;
  Extension extension = Extension::cylinder;

  Method method = Method::fbp;
  std::optional<Index> iterations{};
  bool positive = false;
  std::optional<double> tv_weight{};

  std::optional<Bytes> memory_budget{};
  std::optional<Bytes> host_budget{};
  std::optional<Transport> transport{};
  ProgressReport progress{};
};

struct Reconstruction {
  /// Slices x rows x columns.
  Shape shape{};
  /// On rank 0, if there is no output file.
  std::vector<float> volume{};
  /// The attributes of the output file, such as "center".
  std::map<std::string, std::variant<Index, Shape, double, std::string>, std::less<>> parameters{};
};

using ScanSource = std::variant<ScanFile, ScanArrays>;

/// On one device. It makes no MPI call.
WEFTFFT_API Reconstruction reconstruct(const Device& device, const ScanSource& scan,
                                       const ReconstructOptions& options = {});
/// Collective. All ranks pass the same scan, and each reads only some of it.
WEFTFFT_API Reconstruction reconstruct(const Device& device, MPI_Comm comm, const ScanSource& scan,
                                       const ReconstructOptions& options = {});

}  // namespace weft::tomo
