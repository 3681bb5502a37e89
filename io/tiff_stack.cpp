#include "io/tiff_stack.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "core/box.hpp"
#include "core/fail.hpp"
#include "core/threads.hpp"
#include "io/frame_files.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

std::string describe(const TiffImage& image) {
  const char* sign = image.format == SAMPLEFORMAT_INT ? "int" : "uint";
  return fmt::format("{}x{} {}{}", image.rows, image.columns,
                     image.format == SAMPLEFORMAT_IEEEFP ? "float" : sign, image.bits);
}

template <class Stored, class Real>
void convert_as(const TiffPage& page, const std::byte* from, std::span<Real> to) {
  for (Real& value : to) {
    Stored stored{};
    std::memcpy(&stored, from, sizeof(stored));
    from += sizeof(stored);
    value = static_cast<Real>(static_cast<double>(stored) * page.scale + page.offset);
  }
}

template <class Unsigned, class Real>
void convert_integers(const TiffPage& page, const std::byte* from, std::span<Real> to) {
  page.image.format == SAMPLEFORMAT_INT ? convert_as<std::make_signed_t<Unsigned>>(page, from, to)
                                        : convert_as<Unsigned>(page, from, to);
}

template <class Real>
void convert(const TiffPage& page, const std::byte* from, std::span<Real> to) {
  const int bits = page.image.bits;
  if (page.image.format == SAMPLEFORMAT_IEEEFP)
    return bits == 32 ? convert_as<float>(page, from, to) : convert_as<double>(page, from, to);
  if (bits == 8) return convert_integers<std::uint8_t>(page, from, to);
  if (bits == 16) return convert_integers<std::uint16_t>(page, from, to);
  bits == 32 ? convert_integers<std::uint32_t>(page, from, to)
             : convert_integers<std::uint64_t>(page, from, to);
}

/// A page as a grid of strips or tiles. The rows of a bare frame count as strips.
class Blocks {
 public:
  Blocks(const TiffFile& file, const TiffPage& page)
      : file_(file), page_(page), columns_(page.image.columns) {
    if (is_tiled()) {
      rows_ = file.field<std::uint32_t>(TIFFTAG_TILELENGTH);
      columns_ = file.field<std::uint32_t>(TIFFTAG_TILEWIDTH);
    } else if (page.bare_values == 0) {
      rows_ = std::min<Index>(page.image.rows, file.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP, UINT32_MAX));
    }
    file.require(rows_ > 0 && columns_ > 0);
    block_.resize(rows_ * columns_ * page.image.bits / 8);
  }

  /// Where the block that holds this column ends.
  [[nodiscard]] Index end_of(Index column) const { return (column / columns_ + 1) * columns_; }

  /// In this machine's byte order.
  const std::byte* at(Index row, Index column) {
    const std::pair place{row / rows_, column / columns_};
    if (place != held_) load(row, column);
    held_ = place;
    return &block_[(row % rows_ * columns_ + column % columns_) * page_.image.bits / 8];
  }

 private:
  [[nodiscard]] bool is_tiled() const { return TIFFIsTiled(file_.get()) != 0; }

  void load(Index row, Index column) {
    TIFF* const tiff = file_.get();
    const Bytes size = std::ssize(block_);
    if (is_tiled()) {
      const std::uint32_t tile =
          TIFFComputeTile(tiff, static_cast<std::uint32_t>(column), static_cast<std::uint32_t>(row), 0, 0);
      return file_.require(TIFFReadEncodedTile(tiff, tile, block_.data(), size) == size);
    }
    if (page_.bare_values == 0) {
      const Bytes wanted = std::min(rows_, page_.image.rows - row / rows_ * rows_) * page_.image.row_bytes();
      return file_.require(TIFFReadEncodedStrip(tiff, static_cast<std::uint32_t>(row / rows_), block_.data(),
                                                wanted) == wanted);
    }
    file_.require(pread(TIFFFileno(tiff), block_.data(), block_.size(), page_.bare_values + row * size) ==
                  size);
    const int width = page_.image.bits / 8;
    if (TIFFIsByteSwapped(tiff) == 0) return;
    for (auto value = block_.begin(); value != block_.end(); value += width)
      std::reverse(value, value + width);
  }

  const TiffFile& file_;
  const TiffPage& page_;
  Index rows_ = 1;
  Index columns_;
  std::vector<std::byte> block_;
  std::pair<Index, Index> held_{-1, -1};
};

// One column of blocks after another, so that each block is unpacked once.
template <class Real>
void read_frame(const TiffFile& file, const TiffPage& page, const Box& box, Index row_step, Real* values) {
  Blocks blocks(file, page);
  const Index end = box.start[2] + box.shape[2];
  for (Index column = box.start[2]; column < end; column = blocks.end_of(column)) {
    const Index count = std::min(end, blocks.end_of(column)) - column;
    for (Index row = 0; row < box.shape[1]; ++row) {
      convert(page, blocks.at(box.start[1] + row * row_step, column),
              std::span(values + row * box.shape[2] + column - box.start[2], count));
    }
  }
}

}  // namespace

TiffStack::TiffStack(const Communicator& comm, const std::filesystem::path& path) {
  const std::string names = on_first_rank(comm, [&] {
    std::string joined;
    for (const std::filesystem::path& file : frame_files(path)) joined.append(file.native()).push_back('\0');
    joined.pop_back();
    return joined;
  });
  for (const auto name : std::views::split(names, '\0')) files_.emplace_back(name.begin(), name.end());
  frames_ = on_first_rank(comm, [&] { return frames_in(files_); });
}

std::vector<TiffStack::Frame> TiffStack::frames_in(const std::vector<std::filesystem::path>& files) {
  std::vector<Frame> frames;
  for (std::size_t file = 0; file < files.size(); ++file) {
    for (const TiffPage& page : pages_of(TiffFile(files[file]))) frames.push_back({page, file});
  }
  // The odd frame may be the first, so the middle one is the measure.
  const TiffImage usual = frames[frames.size() / 2].page.image;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (frames[i].page.image == usual) continue;
    fail<UsageError>("Frame {}, in {}, is {}, and frame {} is {}.", i, files[frames[i].file].string(),
                     describe(frames[i].page.image), frames.size() / 2, describe(usual));
  }
  return frames;
}

Shape TiffStack::shape() const {
  const TiffImage& image = frames_.front().page.image;
  if (frames_.size() == 1) return {image.rows, image.columns};
  return {std::ssize(frames_), image.rows, image.columns};
}

Element TiffStack::precision() const {
  const TiffImage& image = frames_.front().page.image;
  return image.bits > (image.format == SAMPLEFORMAT_IEEEFP ? 32 : 16) ? f64 : f32;
}

Bytes TiffStack::block_bytes() const {
  return std::ranges::max(frames_, {}, [](const Frame& frame) { return frame.page.block_bytes; })
      .page.block_bytes;
}

bool TiffStack::has_counts() const {
  return std::ranges::all_of(frames_, [](const Frame& frame) {
    const TiffPage& page = frame.page;
    return page.image.bits == 16 && page.image.format == SAMPLEFORMAT_UINT && page.scale == 1 &&
           page.offset == 0;
  });
}

template <class Value>
void TiffStack::read(Box box, Shape steps, Index threads, Value* values) const {
  if (steps.empty()) steps.assign(box.shape.size(), 1);
  if (box.shape.size() == 2) {
    box = {{0, box.start[0], box.start[1]}, {1, box.shape[0], box.shape[1]}};
    steps.insert(steps.begin(), 1);
  }
  // Each thread takes a run of frames, which may share a file.
  const Partition runs{box.shape[0], std::clamp<Index>(box.shape[0], 1, threads)};
  on_threads(runs.parts, runs.parts, [&](Index run) {
    std::optional<TiffFile> file;
    for (Index i = runs.start(run); i < runs.start(run + 1); ++i) {
      const Frame& frame = frames_.at(box.start[0] + i * steps[0]);
      if (!file || file->name() != files_[frame.file].native()) file.emplace(files_[frame.file]);
      if (TIFFCurrentDirOffset(file->get()) != frame.page.directory)
        file->require(TIFFSetSubDirectory(file->get(), frame.page.directory) == 1);
      read_frame(*file, frame.page, box, steps[1], values + i * box.shape[1] * box.shape[2]);
    }
  });
}

template void TiffStack::read(Box, Shape, Index, std::uint16_t*) const;
template void TiffStack::read(Box, Shape, Index, float*) const;
template void TiffStack::read(Box, Shape, Index, double*) const;

}  // namespace weft
