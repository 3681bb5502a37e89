#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include <weftfft/array.hpp>

namespace weft::verify {

/// Device memory between two bands that nothing may touch.
class GuardedArray {
 public:
  GuardedArray(const Device& device, Bytes bytes, bool guard_bands);

  [[nodiscard]] View view(Element element);

  /// Fills the array and its bands with huge numbers, which spoil any result that reads or keeps one.
  void poison();

  /// Where a band has changed since, as in "8 bytes past the end".
  [[nodiscard]] std::optional<std::string> damage() const;

  /// Copies the array and its bands to the host, and returns the array there. `upload` copies all that back.
  [[nodiscard]] std::span<std::byte> download();
  void upload();

 private:
  [[nodiscard]] std::vector<Bytes> changes_in_band(Bytes start) const;

  Device device_;
  Bytes bytes_;
  Bytes band_bytes_;
  Array<float> words_;
  std::vector<std::byte> on_host_;
};

}  // namespace weft::verify
