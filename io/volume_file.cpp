#include "io/volume_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/statfs.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/fail.hpp"
#include "io/numbers.hpp"

namespace weft {

VolumeFile::VolumeFile(Destination destination, std::vector<std::filesystem::path> files, Bytes start,
                       NewDataset volume)
    : destination_(std::move(destination)),
      files_(std::move(files)),
      start_(start),
      volume_(std::move(volume)) {
  struct statfs system = {};
  check_call(fstatfs(open_slice(0, O_WRONLY).number(), &system) == 0);
  is_in_memory_ = system.f_type == TMPFS_MAGIC && files_.size() == 1;
}

void VolumeFile::check_call(bool has_passed) const {
  if (!has_passed) fail_to_write(destination_, errno);
}

const std::filesystem::path& VolumeFile::file_of(Index slice) const {
  return files_[files_.size() > 1 ? slice : 0];
}

Descriptor VolumeFile::open_slice(Index slice, int flags) const {
  Descriptor file(open(file_of(slice).c_str(), flags | O_CLOEXEC));
  check_call(file.is_open());
  return file;
}

Bytes VolumeFile::place_of(Index slice, Index row) const {
  return start_ + ((files_.size() > 1 ? 0 : slice) * shape()[1] + row) * shape()[2] * volume_.value_bytes();
}

void VolumeFile::write_bytes(Index slice, Bytes place, std::span<const std::byte> bytes) const {
  if (!is_in_memory_) {
    // On NFS, a file that is open for reading too may be written back in whole pages, over another node's
    // rows.
    const Descriptor file = open_slice(slice, O_WRONLY);
    return check_call(lseek(file.number(), place, SEEK_SET) >= 0 &&
                      write_all(file.number(), {reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
  }
  // Calls of write() on one file take turns, and stores into its mapping do not. Its pages must be claimed,
  // since a store could only answer a full file system with a signal.
  const Descriptor file = open_slice(slice, O_RDWR);
  struct stat state = {};
  check_call(fstat(file.number(), &state) == 0);
  const bool is_claimed =
      state.st_size >= place + std::ssize(bytes) && state.st_blocks * S_BLKSIZE >= state.st_size;
  while (!is_claimed && fallocate(file.number(), 0, place, std::ssize(bytes)) != 0)
    check_call(errno == EINTR);
  const Bytes skipped = place % getpagesize();
  void* const mapped =
      mmap(nullptr, skipped + bytes.size(), PROT_WRITE, MAP_SHARED, file.number(), place - skipped);
  check_call(mapped != MAP_FAILED);
  std::memcpy(static_cast<std::byte*>(mapped) + skipped, bytes.data(), bytes.size());
  check_call(munmap(mapped, skipped + bytes.size()) == 0);
}

void VolumeFile::write(const Box& box, std::span<const float> values) const {
  const Index size = box.shape[1] * box.shape[2];
  for (Index i = 0; i < box.shape[0] && size > 0; ++i) {
    const Index slice = box.start[0] + i;
    const std::span part = values.subspan(i * size, size);
    const std::vector<std::uint16_t> codes(part.begin(), volume_.is_uint16 ? part.end() : part.begin());
    write_bytes(slice, place_of(slice, box.start[1]),
                volume_.is_uint16 ? std::as_bytes(std::span(codes)) : std::as_bytes(part));
  }
}

std::vector<float> VolumeFile::read(const Box& box) const {
  std::vector<float> values(box.size());
  const Index size = box.shape[1] * box.shape[2];
  for (Index i = 0; i < box.shape[0]; ++i) {
    const Index slice = box.start[0] + i;
    const std::span bytes = std::as_writable_bytes(std::span(values).subspan(i * size, size));
    check_call(read_all(open_slice(slice, O_RDONLY).number(), bytes.first(size * volume_.value_bytes()),
                        place_of(slice, box.start[1])));
    if (volume_.is_uint16) widen_counts(bytes);
  }
  return values;
}

void VolumeFile::check_holds(Index slices) const {
  // One file that holds the last slice holds them all.
  for (Index slice = files_.size() > 1 ? 0 : std::max<Index>(0, slices - 1); slice < slices; ++slice) {
    const std::filesystem::path& path = file_of(slice);
    if (!std::filesystem::exists(path) ||
        std::cmp_less(std::filesystem::file_size(path), place_of(slice, shape()[1])))
      fail<UsageError>(
          "Cannot resume {}: {} has lost slices that were finished. Leave out --resume to start anew.",
          destination_.path.string(), path.string());
  }
}

void VolumeFile::flush(Interval slices) const {
  if (files_.size() == 1) slices.count = 1;
  for (Index slice = slices.first; slice < slices.end(); ++slice)
    check_call(fdatasync(open_slice(slice, O_WRONLY).number()) == 0);
}

}  // namespace weft
