#pragma once

#include <deque>
#include <optional>

#include "io/pending_file.hpp"
#include "io/volume_file.hpp"
#include "io/writer.hpp"

namespace weft {

/// Writes a volume as one TIFF file, or as a folder with a file for each slice. It vanishes unless it is
/// committed. The communicator and the volume's description must outlive it.
class TiffWriter {
 public:
  /// Not collective. Throws UsageError unless the folder is absent or empty, or may be replaced and holds
  /// nothing but slices.
  static void check_folder(const Destination& destination);

  /// Collective. With `first_number`, it makes a folder, whose files are numbered from that, `step` apart.
  /// With `unfinished`, it goes on with what an earlier job has kept.
  TiffWriter(const Communicator& comm, Destination destination, const NewDataset& volume,
             std::optional<Index> first_number, Index step = 1, const std::filesystem::path& unfinished = {});

  /// Collective, as in PendingFile.
  void await_reserved() {
    if (file_) file_->await_reserved();
  }
  /// None of these three is collective. The last is as in PendingFile.
  [[nodiscard]] VolumeFile values() const;
  [[nodiscard]] const std::filesystem::path& temporary_path() const {
    return file_ ? file_->temporary_path() : folder_.value().path();
  }
  void set_kept(bool is_kept);
  /// Collective. Adds the tags, with the attributes that the volume has by now. Until then it is no TIFF.
  void close();
  /// Collective.
  void commit();

 private:
  void create_folder();
  [[nodiscard]] Descriptor open_file(const std::filesystem::path& path, int flags = 0) const;
  void check_call(long result) const;

  const Communicator& comm_;
  Destination destination_;
  const NewDataset& volume_;
  std::optional<PendingFile> file_;
  std::optional<TemporaryFile> folder_;
  std::deque<TemporaryFile> slices_;
};

}  // namespace weft
