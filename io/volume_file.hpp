#pragma once

#include <span>
#include <vector>

#include "core/interval.hpp"
#include "io/pending_file.hpp"
#include "io/writer.hpp"

namespace weft {

/// The values of a volume, which lie as a plain array from a place in one file on, or in a file for each
/// slice. Threads and ranks may write different rows at the same time. Nothing in it is collective.
class VolumeFile {
 public:
  /// The files exist. Messages name the destination.
  VolumeFile(Destination destination, std::vector<std::filesystem::path> files, Bytes start,
             NewDataset volume);

  /// For boxes of whole rows. In 16 bits, the values are whole numbers that fit.
  void write(const Box& box, std::span<const float> values) const;
  [[nodiscard]] std::vector<float> read(const Box& box) const;
  /// Throws UsageError if the files end before so many slices do.
  void check_holds(Index slices) const;
  /// Returns once all that this node has written to these slices is on the disk.
  void flush(Interval slices) const;
  [[nodiscard]] const Shape& shape() const { return volume_.shape; }

 private:
  [[nodiscard]] const std::filesystem::path& file_of(Index slice) const;
  [[nodiscard]] Descriptor open_slice(Index slice, int flags) const;
  [[nodiscard]] Bytes place_of(Index slice, Index row) const;
  void write_bytes(Index slice, Bytes place, std::span<const std::byte> bytes) const;
  void check_call(bool has_passed) const;

  Destination destination_;
  std::vector<std::filesystem::path> files_;
  Bytes start_;
  NewDataset volume_;
  /// It is one file in a tmpfs.
  bool is_in_memory_ = false;
};

}  // namespace weft
