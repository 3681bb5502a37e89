// The least that a reconstruction can take for its files. On all cores it reads a scan's frames, and inflates
// them if they are gzip chunks. At the same time it writes as many bytes as the slices have, and flushes
// them.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <zlib.h>

#include <future>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/descriptor.hpp"
#include "core/environment.hpp"
#include "core/interval.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "io/lookup.hpp"

namespace weft {
namespace {

constexpr Bytes kPiece = 4_MiB;

void check_call(bool has_passed) {
  if (!has_passed) throw IoError(system_message());
}

struct StoredFrames {
  explicit StoredFrames(const Location& location) {
    const hdf5::Handle dataset = open_dataset(location).handle;
    const Shape chunk = hdf5::chunk_of(dataset);
    if (chunk.empty()) {
      const auto size = static_cast<Bytes>(H5Dget_storage_size(dataset.id()));
      const Bytes start = hdf5::check(static_cast<Bytes>(H5Dget_offset(dataset.id())), "H5Dget_offset");
      for (Bytes done = 0; done < size; done += kPiece)
        pieces.push_back({start + done, std::min(kPiece, size - done)});
      return;
    }
    if (hdf5::check(H5Pget_nfilters(hdf5::creation_list_of(dataset).id())) > 0)
      inflated = product(chunk) * H5Tget_size(hdf5::Handle(H5Dget_type(dataset.id())).id());
    const hdf5::Handle space = hdf5::space_of(dataset);
    hsize_t count = 0;
    hdf5::check(H5Dget_num_chunks(dataset.id(), space.id(), &count));
    for (hsize_t i = 0; i < count; ++i) {
      haddr_t address = 0;
      hsize_t size = 0;
      hdf5::check(H5Dget_chunk_info(dataset.id(), space.id(), i, nullptr, nullptr, &address, &size));
      pieces.push_back({static_cast<Bytes>(address), static_cast<Bytes>(size)});
    }
  }

  std::vector<Interval> pieces;
  /// Of a chunk, or 0.
  std::size_t inflated = 0;
};

void read_frames(const Location& scan, const StoredFrames& frames) {
  const Descriptor file(open(scan.file.c_str(), O_RDONLY | O_CLOEXEC));
  check_call(file.is_open());
  on_threads(std::ssize(frames.pieces), usable_cores(), [&](Index i) {
    thread_local std::vector<Bytef> stored;
    thread_local std::vector<Bytef> values(frames.inflated);
    stored.resize(frames.pieces[i].count);
    check_call(read_all(file.number(), std::as_writable_bytes(std::span(stored)), frames.pieces[i].first));
    uLongf size = values.size();
    if (size > 0 && uncompress(values.data(), &size, stored.data(), stored.size()) != Z_OK)
      throw IoError("A chunk is no gzip.");
  });
}

void write_slices(const char* path, Bytes bytes, Index threads) {
  const Descriptor file(open(path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, DEFFILEMODE));
  check_call(file.is_open());
  std::vector<float> values(kPiece / sizeof(float));
  std::iota(values.begin(), values.end(), 0.5F);
  on_threads(ceil_div(bytes, kPiece), threads, [&](Index i) {
    const Bytes size = std::min(kPiece, bytes - i * kPiece);
    check_call(pwrite(file.number(), values.data(), size, i * kPiece) == size);
  });
  check_call(fsync(file.number()) == 0);
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) try {
  using namespace weft;
  if (argc != 5)
    throw UsageError("Usage: weftfft-file-speed SCAN.h5::/frames NEW_FILE BYTES WRITING_THREADS");
  const Location scan = parse_location(argv[1]);
  const Stopwatch stopwatch;
  const StoredFrames frames(scan);
  std::future<void> reading = std::async(std::launch::async, [&] { read_frames(scan, frames); });
  write_slices(argv[2], parse_bytes(argv[3]), parse_shape(argv[4]).front());
  reading.get();
  fmt::print("{:.2f} s\n", stopwatch.seconds());
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
