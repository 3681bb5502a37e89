#include "io/tiff_layout.hpp"

#include <fmt/ranges.h>

#include <cstdio>
#include <optional>
#include <vector>

#include "core/overloaded.hpp"
#include "io/tiff.hpp"

namespace weft {
namespace {

constexpr Bytes kTagBytes = 512;
constexpr Bytes kDescriptionBytes = 64_KiB;
constexpr double kMicrometre = 1e-6;

/// The file as libtiff sees it. libtiff learns where a strip is only by writing it at the file's end. So
/// while it does that, the end is said to be where the values already are, and nothing is written.
struct Overlay {
  int descriptor = -1;
  Bytes place = 0;
  Bytes end = 0;
  std::optional<Bytes> strip{};

  static Overlay& of(thandle_t handle) { return *static_cast<Overlay*>(handle); }

  static tmsize_t read(thandle_t handle, void* bytes, tmsize_t size) {
    Overlay& self = of(handle);
    const tmsize_t count = pread(self.descriptor, bytes, static_cast<std::size_t>(size), self.place);
    self.place += size;
    return count;
  }

  static tmsize_t write(thandle_t handle, void* bytes, tmsize_t size) {
    Overlay& self = of(handle);
    const tmsize_t count =
        self.strip ? size : pwrite(self.descriptor, bytes, static_cast<std::size_t>(size), self.place);
    self.place += size;
    self.end = std::max(self.end, self.place);
    return count;
  }

  static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    Overlay& self = of(handle);
    if (origin == SEEK_SET) self.place = 0;
    if (origin == SEEK_END) self.place = self.strip.value_or(self.end);
    self.place += static_cast<Bytes>(offset);
    return static_cast<toff_t>(self.place);
  }

  static toff_t size(thandle_t handle) { return static_cast<toff_t>(of(handle).end); }
  static int close(thandle_t /*handle*/) { return 0; }
};

Bytes slice_bytes(const NewDataset& volume) {
  return volume.shape[1] * volume.shape[2] * volume.value_bytes();
}

std::optional<double> number_among(const Attributes& attributes, std::string_view name) {
  const auto found = attributes.find(name);
  return found == attributes.end() ? std::nullopt : std::optional(std::get<double>(found->second));
}

std::string description_of(const NewDataset& volume, Index slices) {
  const Attributes& attributes = volume.attributes;
  std::string text = "ImageJ=1.11a\n";
  if (slices > 1) text += fmt::format("images={0}\nslices={0}\nloop=false\n", slices);
  if (const auto pixel = number_among(attributes, "pixel_size")) {
    const Index step = attributes.contains("slice_step") ? std::get<Index>(attributes.at("slice_step")) : 1;
    text += fmt::format("unit=micron\nspacing={:.12g}\n", *pixel * static_cast<double>(step) / kMicrometre);
  }
  if (const auto scale = number_among(attributes, "scale_factor")) {
    text += fmt::format("cf=0\nc0={}\nc1={}\nvunit={}\n", number_among(attributes, "add_offset").value(),
                        *scale, std::get<std::string>(attributes.at("units")));
  }
  // Text is quoted and escaped, so that no file's name can add a line.
  const Overloaded written{[](const std::string& words) { return fmt::format("{:?}", words); },
                           [](const auto& numbers) { return fmt::format("{}", numbers); }};
  for (const auto& [name, value] : attributes)
    text += fmt::format("weftfft_{}={}\n", name, std::visit(written, value));
  return text;
}

void describe_page(const TiffFile& file, const NewDataset& volume) {
  file.set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(volume.shape[1]));
  file.set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(volume.shape[2]));
  file.set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(volume.shape[1]));
  file.set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * volume.value_bytes()));
  file.set(TIFFTAG_SAMPLESPERPIXEL, 1);
  file.set(TIFFTAG_SAMPLEFORMAT, volume.is_uint16 ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP);
  file.set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  const double per_unit = kMicrometre / number_among(volume.attributes, "pixel_size").value_or(kMicrometre);
  file.set(TIFFTAG_XRESOLUTION, per_unit);
  file.set(TIFFTAG_YRESOLUTION, per_unit);
  file.set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
}

}  // namespace

Bytes tiff_bytes(const NewDataset& volume, Index slices) {
  return kTiffValues + slices * (slice_bytes(volume) + kTagBytes) + kDescriptionBytes;
}

void write_tiff_tags(const Descriptor& file, const std::string& name, const NewDataset& volume,
                     Index slices) {
  const Bytes size = slice_bytes(volume);
  Overlay overlay{.descriptor = file.number(), .end = kTiffValues + slices * size};
  const char* mode = tiff_bytes(volume, slices) < 4_GiB ? "w" : "w8";
  const TiffFile tiff(name, [&](TIFFOpenOptions* options) {
    return TIFFClientOpenExt(name.c_str(), mode, &overlay, Overlay::read, Overlay::write, Overlay::seek,
                             Overlay::close, Overlay::size, nullptr, nullptr, options);
  });
  std::vector<std::byte> unused(std::min(size, 1_MiB));
  for (Index slice = 0; slice < slices; ++slice) {
    describe_page(tiff, volume);
    if (slice == 0) tiff.set(TIFFTAG_IMAGEDESCRIPTION, description_of(volume, slices).c_str());
    overlay.strip = kTiffValues + slice * size;
    for (Bytes done = 0; done < size; done += std::ssize(unused))
      tiff.require(
          TIFFWriteRawStrip(tiff.get(), 0, unused.data(), std::min(std::ssize(unused), size - done)) > 0);
    overlay.strip.reset();
    tiff.require(TIFFWriteDirectory(tiff.get()) == 1);
  }
}

}  // namespace weft
