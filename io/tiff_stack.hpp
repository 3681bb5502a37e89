#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "io/tiff_pages.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// The frames of one TIFF file or of a series, as one array.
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
  /// A value is a float, a double or, if has_counts(), a 16-bit count.
  template <class Value>
  void read(Box box, Shape steps, Index threads, Value* values) const;
  [[nodiscard]] bool has_counts() const;

 private:
  struct Frame {
    TiffPage page;
    std::size_t file = 0;
  };

  static std::vector<Frame> frames_in(const std::vector<std::filesystem::path>& files);

  std::vector<std::filesystem::path> files_;
  std::vector<Frame> frames_;
};

}  // namespace weft
