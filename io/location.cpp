#include "io/location.hpp"

#include "core/fail.hpp"
#include "io/frame_files.hpp"

namespace weft {
namespace {

constexpr std::string_view kDivider = "::";

// HDF5 reads repeated slashes and "." as file systems do.
std::string from_root(const std::filesystem::path& path) {
  std::string plain;
  for (const std::filesystem::path& name : path.relative_path()) {
    if (!name.empty() && name != ".") plain.append("/").append(name.native());
  }
  return plain;
}

}  // namespace

Location parse_location(std::string_view text) {
  const std::size_t divider = text.rfind(kDivider);
  Location location{.file = text.substr(0, divider)};
  if (location.file.empty()) fail<UsageError>("'{}' names no file. Write file.h5 or file.h5::/path.", text);
  if (divider == std::string_view::npos) return location;

  location.dataset = from_root(text.substr(divider + kDivider.size()));
  if (location.dataset.empty()) {
    fail<UsageError>("'{}' names no dataset after the '::'. Write file.h5 or file.h5::/path.", text);
  }
  return location;
}

Location parse_dataset(std::string_view text) {
  if (text.find(kDivider) != std::string_view::npos) return parse_location(text);
  // "/data" stays a dataset, even on a machine with a folder of that name.
  if (has_tiff_ending(text) || (!text.starts_with('/') && names_tiff(text))) return {.file = text};
  Location location{.dataset = from_root(text)};
  if (location.dataset.empty())
    fail<UsageError>("'{}' names no dataset. Write /path or file.h5::/path.", text);
  return location;
}

std::string format_location(const Location& location) {
  if (location.dataset.empty()) return location.file.string();
  return fmt::format("{}{}{}", location.file.string(), kDivider, location.dataset);
}

}  // namespace weft
