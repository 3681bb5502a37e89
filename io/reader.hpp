#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/descriptor.hpp"
#include "io/attributes.hpp"
#include "io/chunk_reader.hpp"
#include "io/location.hpp"
#include "io/numbers.hpp"
#include "io/packing.hpp"
#include "io/pieces.hpp"
#include "io/storage.hpp"
#include "transpose/communicator.hpp"

namespace weft {

class TiffStack;

/// A dataset of numbers, as one process has opened it without MPI, or TIFF frames.
struct OpenArray {
  std::shared_ptr<TiffStack> tiff{};
  hdf5::Handle dataset{};
  Shape shape{};
  /// The precision is that of the unpacked values.
  NumberType numbers{};
  Packing packing{};
  /// What HDF5 unpacks at a time. It is 0 for a virtual dataset, and nothing where no chunk cache is used.
  std::optional<Bytes> chunk_bytes{};
};

/// Throws UsageError for a dataset that is no array of numbers.
OpenArray open_array(const Location& location, Bytes cache_bytes = kPieceBytes);

/// Collective.
OpenArray open_tiff(const Communicator& comm, const Location& location);

/// Collective. HDF5 keeps each source of a virtual dataset open once it has read from it, and gives zeros for
/// one that it cannot open. So this raises the process's limit on open files as far as rank 0's `files` need,
/// or throws UsageError. Returns how many different ones they are.
Index make_room_for_files(const Communicator& comm, const std::vector<std::filesystem::path>& files,
                          const Location& dataset);

struct ReaderOptions {
  /// Room for unpacked chunks. With none, just the wanted part of an uncompressed chunk is read.
  Bytes cache_bytes = kPieceBytes;
  Holes holes = Holes::allowed;
  std::string_view remedy_for_holes = kCutShort;
  /// What NaN, and a value that the file marks as missing, are read as. By default, NaN.
  std::optional<double> missing_value{};
  /// It is a stack of frames, which read_alone() may read on several threads.
  bool has_frames = false;
};

/// An array of numbers in an HDF5 file or in TIFF files, which are unpacked as they are read. Opening and
/// reading are collective: what fails on one rank throws on all. Destroying it is not. The communicator must
/// outlive it.
class DatasetReader {
 public:
  /// Throws UsageError for all that can be seen to be wrong without reading the values.
  DatasetReader(const Communicator& comm, Location location, const ReaderOptions& options = {});

  /// With the dataset filled in, where only a file was named.
  [[nodiscard]] const Location& location() const { return location_; }
  [[nodiscard]] const OpenArray& array() const { return array_; }
  [[nodiscard]] const Shape& shape() const { return array_.shape; }
  [[nodiscard]] const NumberType& numbers() const { return array_.numbers; }
  /// Whether any part was never written.
  [[nodiscard]] bool has_holes() const { return has_holes_; }
  /// The file that was named, and those that links and virtual datasets lead to. Only rank 0 knows them.
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }

  [[nodiscard]] Attributes attributes(std::string_view prefix) const;

  /// Collective. Empties the cache of unpacked chunks, and gives it this size in place of kPieceBytes.
  void resize_cache(Bytes bytes);

  /// Hands this rank's box, which may be empty, to `sink` as `element`s. Real numbers can be read as complex.
  void read(const Box& box, Element element, const PieceSink& sink, Bytes piece_bytes = kPieceBytes) const;
  /// Not collective. Real numbers go straight into `values`, which has the size of the box. With
  /// `steps`, the box's elements lie that far apart on each axis.
  void read_alone(const Box& box, std::span<float> values, const Shape& steps = {}) const;
  /// The same if has_counts().
  void read_alone(const Box& box, std::span<std::uint16_t> counts, const Shape& steps = {}) const;
  /// Whether its values are the 16-bit counts that are stored.
  [[nodiscard]] bool has_counts() const;
  /// What read_alone() unpacks at a time on each thread. A virtual dataset that only HDF5 can follow counts
  /// as 0.
  [[nodiscard]] std::optional<Bytes> unpacked_bytes() const { return unpacked_bytes_; }
  /// Whether reading a row may unpack a whole frame. TIFF's strips are mostly small.
  [[nodiscard]] bool is_packed() const { return !array_.tiff && unpacked_bytes_; }
  /// What read_alone() may take. It changes no value.
  void set_room(const ReadingRoom& room) const;
  [[nodiscard]] Index threads() const { return threads_; }
  [[nodiscard]] bool keeps_chunks() const { return chunks_ != nullptr; }

 private:
  void read_in_parts(std::vector<StoredPart> parts);
  [[nodiscard]] bool is_stored_as(hid_t type) const;
  void read_as(hid_t type, const Box& box, const Shape& steps, std::span<std::byte> values) const;
  void read_values(const Box& box, const Shape& steps, Element element, std::span<std::byte> values) const;

  const Communicator& comm_;
  Location location_;
  /// Each rank opens the file for itself: through MPI-IO, HDF5 cannot read virtual datasets.
  OpenArray array_;
  std::vector<std::filesystem::path> files_;
  Index file_count_ = 1;
  bool has_holes_ = false;
  std::unique_ptr<ChunkReader> chunks_;
  std::optional<Bytes> unpacked_bytes_;
  mutable Index threads_ = 1;
  /// Rank 0's, on the file that holds the dataset.
  Descriptor lock_;
};

}  // namespace weft
