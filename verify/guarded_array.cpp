#include "verify/guarded_array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "core/random.hpp"
#include "device/device_state.hpp"

namespace weft::verify {
namespace {

using Word = std::uint32_t;
constexpr Bytes kWord = sizeof(Word);
constexpr Bytes kBand = 64_KiB;
// As the top byte of a float this makes about 1e38, and of a double 1e300. A NaN would not do: a kernel that
// overruns in place would write the very same NaN back.
constexpr Word kHuge = 0x7e;

const std::vector<Word>& poison_words() {
  static const std::vector<Word> words = [] {
    std::vector<Word> pattern(kBand / kWord);
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      pattern[i] = kHuge << 24U | static_cast<Word>(random_word(0, i) >> 40U);
    }
    return pattern;
  }();
  return words;
}

}  // namespace

GuardedArray::GuardedArray(const Device& device, Bytes bytes, bool guard_bands)
    : device_(device),
      bytes_(bytes),
      band_bytes_(guard_bands ? kBand : 0),
      words_(device, (bytes + 2 * band_bytes_) / kWord) {}

View GuardedArray::view(Element element) {
  return words_.view().part(band_bytes_ / kWord, bytes_ / kWord).as(element);
}

void GuardedArray::poison() {
  Driver& driver = driver_of(device_);
  const Address start = address_of(words_.view());
  const Bytes total = words_.size() * kWord;
  driver.upload(driver.own_stream(), start, poison_words().data(), std::min(total, kBand));
  for (Bytes done = kBand; done < total; done *= 2) {
    driver.copy(driver.own_stream(), start + done, start, std::min(done, total - done));
  }
}

// The offsets of the words that have changed in the band that begins at `start`.
std::vector<Bytes> GuardedArray::changes_in_band(Bytes start) const {
  std::vector<Word> band(band_bytes_ / kWord);
  words_.download_bytes(std::as_writable_bytes(std::span(band)), start / kWord);
  const std::vector<Word>& poison = poison_words();
  std::vector<Bytes> offsets;
  for (Index i = 0; i < std::ssize(band); ++i) {
    if (band[i] != poison[(start / kWord + i) % poison.size()]) offsets.push_back(i * kWord);
  }
  return offsets;
}

std::optional<std::string> GuardedArray::damage() const {
  const std::vector<Bytes> after = changes_in_band(band_bytes_ + bytes_);
  const std::vector<Bytes> before = changes_in_band(0);
  if (!after.empty()) return fmt::format("{} bytes past the end", after.front());
  if (!before.empty()) return fmt::format("{} bytes before the start", band_bytes_ - before.back());
  return {};
}

std::span<std::byte> GuardedArray::download() {
  on_host_.resize(bytes_ + 2 * band_bytes_);
  words_.download_bytes(on_host_);
  return std::span(on_host_).subspan(band_bytes_, bytes_);
}

void GuardedArray::upload() { words_.upload_bytes(on_host_); }

}  // namespace weft::verify
