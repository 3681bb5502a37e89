#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "io/tiff_pages.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// The frames of one TIFF file or of a series, as one array. It serves one thread at a time.
class TiffStack {
 public:
  /// Collective. Rank 0 looks at the tags of every frame, and throws UsageError on all for an odd one.
  TiffStack(const Communicator& comm, const std::filesystem::path& path);

  /// Frames x rows x columns, or rows x columns if there is only one.
  [[nodiscard]] Shape shape() const;
  /// The narrowest that holds all digits.
  [[nodiscard]] Element precision() const;
  /// The most that is unpacked at a time.
  [[nodiscard]] Bytes block_bytes() const;
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }

  /// Not collective. The box's elements lie `steps` apart, if there are any, but next to each other in a row.
  void read(Box box, Shape steps, Element element, std::span<std::byte> values);

 private:
  struct Frame {
    TiffPage page;
    std::size_t file = 0;
  };

  static std::vector<Frame> frames_in(const std::vector<std::filesystem::path>& files);
  const TiffFile& turn_to(const Frame& frame);

  std::vector<std::filesystem::path> files_;
  std::vector<Frame> frames_;
  /// The file that was last read.
  std::optional<TiffFile> open_;
};

}  // namespace weft
