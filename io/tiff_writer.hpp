#pragma once

#include <deque>
#include <optional>
#include <set>
#include <span>

#include "io/pending_file.hpp"
#include "io/writer.hpp"

namespace weft {

/// Writes a volume as one TIFF file, or as a folder with a file for each slice. It vanishes unless it is
/// committed. The communicator and the volume's description must outlive it.
class TiffWriter {
 public:
  /// Not collective. Throws UsageError unless the folder is absent or empty, or may be replaced and holds
  /// nothing but slices.
  static void check_folder(const Destination& destination);

  /// Collective. With `first_number`, it makes a folder, whose files are numbered from that.
  TiffWriter(const Communicator& comm, Destination destination, const NewDataset& volume,
             std::optional<Index> first_number);

  /// Not collective. For boxes of whole rows.
  void write_alone(const Box& box, std::span<const float> values);
  /// Collective. Adds the tags, with the attributes that the volume has by now.
  void close();
  /// Collective.
  void commit();

 private:
  void create_folder(Index first_number);
  [[nodiscard]] Descriptor open_file(const std::filesystem::path& path, int flags = 0) const;
  void check_call(long result) const;

  const Communicator& comm_;
  Destination destination_;
  const NewDataset& volume_;
  std::optional<PendingFile> file_;
  std::optional<TemporaryFile> folder_;
  std::deque<TemporaryFile> slices_;
  /// Those that this rank has written to.
  std::set<Index> written_;
};

}  // namespace weft
