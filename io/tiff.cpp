#include "io/tiff.hpp"

#include <array>
#include <cstdarg>
#include <cstdio>

#include "core/fail.hpp"

namespace weft {
namespace {

// The first error is the cause of those that follow.
__attribute__((format(printf, 4, 0))) int keep_error(TIFF* /*file*/, void* kept, const char* /*module*/,
                                                     const char* format, va_list values) {
  std::array<char, 512> text{};
  auto& error = *static_cast<std::string*>(kept);
  if (error.empty() && std::vsnprintf(text.data(), text.size(), format, values) > 0) error = text.data();
  return 1;
}

// Cameras and ImageJ add tags of their own, each of which gives a warning.
int ignore_warning(TIFF* /*file*/, void* /*data*/, const char* /*module*/, const char* /*format*/,
                   va_list /*values*/) {
  return 1;
}

}  // namespace

// It is not mapped, because a mapped file that shrinks ends the process.
TiffFile::TiffFile(const std::string& path)
    : TiffFile(
          path, [&](TIFFOpenOptions* options) { return TIFFOpenExt(path.c_str(), "rm", options); }, false) {}

TiffFile::TiffFile(std::string name, const Opener& open, bool is_written)
    : name_(std::move(name)), is_written_(is_written) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_error, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), ignore_warning, nullptr);
  file_.reset(open(options.get()));
  require(file_ != nullptr);
  error_.clear();
}

void TiffFile::require(bool has_passed) const {
  if (!has_passed) refuse(error_.empty() ? "the file is damaged" : error_);
}

void TiffFile::refuse(const std::string& reason) const {
  if (is_written_) fail<IoError>("Cannot write {}: {}.", name_, reason);
  fail<UsageError>("Cannot read {}: {}.", name_, reason);
}

}  // namespace weft
