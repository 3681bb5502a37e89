#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "io/location.hpp"
#include "io/preview.hpp"
#include "io/tiff_writer.hpp"
#include "io/writer.hpp"

namespace weft {

/// Only volumes of real slices can be TIFF.
enum class OutputKind { hdf5, tiff_file, tiff_folder };

/// The files to write.
struct OutputFlags {
  Location result{};
  std::optional<std::filesystem::path> preview{};
  bool force = false;
  bool resume = false;
  OutputKind kind = OutputKind::hdf5;
  /// Of the first file in a folder, and from each to the next.
  Index first_number = 0;
  Index number_step = 1;
};

/// A volume under its temporary name.
struct UnfinishedVolume {
  std::filesystem::path path{};
  /// In an HDF5 file.
  FilePlaces places{};
};

/// Names the first few of the files, each with the command that removes it. Empty if there are none.
std::string notice_of(std::span<const PartialFile> files);

/// The files that a command leaves: its result, and perhaps a picture. All that touches them is collective.
class Outputs {
 public:
  /// Not collective. Throws UsageError for a name of another format, and for what `force` may not replace.
  static void check(const OutputFlags& names);

  /// Checks the names, and creates nothing.
  Outputs(const Communicator& comm, const OutputFlags& names, NewDataset dataset,
          std::span<const std::filesystem::path> inputs);

  [[nodiscard]] Location location() const {
    return {file_.path, kind_ == OutputKind::hdf5 ? dataset_.path : ""};
  }
  /// May be called at any time before the `fill` of `write` returns.
  void set_attributes(Attributes attributes) { dataset_.attributes = std::move(attributes); }

  /// Creates the files under temporary names, so that whatever keeps them from being written shows before the
  /// work. First it names on stderr the temporary files that other jobs have left in their folders.
  void create();
  /// Creates the dataset anew, with another element.
  void change_element(Element element);
  /// `fill` writes the dataset, and shows it to the preview unless that is null. Neither file gets its name
  /// before both are whole.
  void write(const std::function<Preview()>& blank_preview,
             const std::function<void(DatasetWriter&, Preview*)>& fill);

  /// In place of create() and write(), for a volume of any kind, whose rows the ranks write when they have
  /// them. It goes on with the one that an earlier job has kept, if there is one.
  void begin_volume(const std::optional<UnfinishedVolume>& earlier);
  /// Waits for the room that begin_volume() claims in the background.
  VolumeFile open_volume();
  /// These two are not collective. While the volume is kept, it outlives this job.
  [[nodiscard]] const UnfinishedVolume& unfinished() const { return unfinished_; }
  void set_kept(bool is_kept) { tiff_ ? tiff_->set_kept(is_kept) : pending_file_.value().set_kept(is_kept); }
  /// Once all ranks have flushed their rows. Only rank 0 makes the picture.
  void finish_volume(const std::function<GreyImage()>& picture);

 private:
  void name_leftovers(const std::filesystem::path& own) const;
  void write_picture(const GreyImage& image);

  const Communicator& comm_;
  OutputKind kind_;
  Index first_number_;
  Index number_step_;
  UnfinishedVolume unfinished_;
  Destination file_;
  NewDataset dataset_;
  std::optional<Destination> picture_;
  std::optional<PendingFile> pending_file_;
  std::optional<TiffWriter> tiff_;
  std::optional<PendingFile> pending_picture_;
};

}  // namespace weft
