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

/// Takes whole rows.
using BoxSink = std::function<void(const Box& box, std::span<const float> values)>;

/// The files to write.
struct OutputFlags {
  Location result{};
  std::optional<std::filesystem::path> preview{};
  bool force = false;
  OutputKind kind = OutputKind::hdf5;
  /// Of the first file in a folder.
  Index first_number = 0;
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
  /// The same for a volume of any kind, of which each rank writes rows when it has them.
  void write_volume(const std::function<void(const BoxSink&)>& fill);

 private:
  void write_picture(std::optional<Preview>& preview);

  const Communicator& comm_;
  OutputKind kind_;
  Index first_number_;
  Destination file_;
  NewDataset dataset_;
  std::optional<Destination> picture_;
  std::optional<PendingFile> pending_file_;
  std::optional<TiffWriter> tiff_;
  std::optional<PendingFile> pending_picture_;
};

}  // namespace weft
