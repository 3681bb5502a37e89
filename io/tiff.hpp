#pragma once

#include <tiffio.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <weftfft/types.hpp>

namespace weft {

/// Of a frame, in TIFF or in HDF5.
inline constexpr Index kLongestSide = Index{1} << 20;

/// An open file of libtiff's, whose errors become exceptions.
class TiffFile {
 public:
  using Opener = std::function<TIFF*(TIFFOpenOptions*)>;

  /// To read. Its errors are UsageErrors.
  explicit TiffFile(const std::string& path);
  /// To write. Its errors are IoErrors.
  TiffFile(const std::string& name, const Opener& open) : TiffFile(name, open, true) {}
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  [[nodiscard]] TIFF* get() const { return file_.get(); }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Throws, with what libtiff has said, unless a call has passed.
  void require(bool has_passed) const;
  [[noreturn]] void refuse(const std::string& reason) const;

  /// Of the current page.
  template <class Value>
  [[nodiscard]] Value field(std::uint32_t tag, Value if_absent = {}) const {
    Value value{};
    return TIFFGetField(get(), tag, &value) == 1 ? value : if_absent;
  }
  void set(std::uint32_t tag, auto value) const { require(TIFFSetField(get(), tag, value) == 1); }

 private:
  TiffFile(std::string name, const Opener& open, bool is_written);

  std::string name_;
  bool is_written_;
  std::string error_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> file_{nullptr, TIFFClose};
};

}  // namespace weft
