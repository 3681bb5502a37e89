#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <span>

#include "core/interval.hpp"
#include "io/hdf5.hpp"
#include "io/storage.hpp"

namespace weft {

/// The host memory and the threads that reading may take beyond its least.
struct ReadingRoom {
  Index threads = 1;
  /// Of each chunk that is unpacked, these indices of the second axis are kept, up to so many bytes in all.
  Interval kept{};
  Bytes kept_bytes = 0;
};

/// Reads a stack of frames as it is stored, on several threads. HDF5 serves one thread at a time, so here it
/// mostly only finds the chunks. Those under other filters than gzip and shuffle it also unpacks.
class ChunkReader {
 public:
  /// The parts tile the dataset, which has three axes and values of that type.
  ChunkReader(std::vector<StoredPart> parts, hdf5::Handle type);

  [[nodiscard]] const hdf5::Handle& type() const { return type_; }
  /// Whether its first part has a filter, and what is unpacked at a time there.
  [[nodiscard]] std::optional<Bytes> packed_chunk_bytes();
  /// Drops what no longer fits.
  void set_room(const ReadingRoom& room);
  /// The box's elements lie `steps` apart, but next to each other along the last axis. Throws IoError.
  void read(const Box& box, const Shape& steps, std::span<std::byte> values);

 private:
  enum class Access { in_place, gzip, shuffled_gzip, unpacked_by_hdf5, read_by_hdf5 };

  struct StoredChunk {
    haddr_t address = HADDR_UNDEF;
    hsize_t size = 0;
    unsigned skipped_filters = 0;
  };

  struct Source {
    StoredPart part;
    hdf5::Handle dataset{};
    Access access = Access::read_by_hdf5;
    Shape shape{};
    /// Contiguous values count as a chunk for each index of the first axis.
    Shape chunk{};
    /// The file, which HDF5 keeps open, and where contiguous values start in it.
    int file = -1;
    std::optional<Bytes> start{};
    /// Its chunks are read from that file, and these have been located so far.
    bool locates_chunks = false;
    std::map<Shape, StoredChunk> chunks{};
  };

  /// What a call wants of one chunk. Positions are those of the source.
  struct Task {
    Source* source;
    Box chunk;
    Box wanted;
    std::byte* first_value;
  };

  struct KeptChunk {
    Box box;
    std::vector<std::byte> bytes;
  };

  Source& opened(Source& source) const;
  void add_tasks(Source& source, const Box& box, const Shape& steps, std::byte* values,
                 std::vector<Task>& tasks) const;
  void run(const Task& task, const Shape& steps, const Shape& pitches);
  [[nodiscard]] const StoredChunk& locate(const Task& task);
  [[nodiscard]] std::vector<std::byte> read_packed(const Task& task);
  [[nodiscard]] std::vector<std::byte> unpack(const Task& task);
  [[nodiscard]] bool inflate(const Task& task, std::vector<std::byte>& bytes);
  void read_by_hdf5(const Source& source, const Box& box, const Shape& steps, const Shape& array,
                    std::byte* values);
  [[nodiscard]] const KeptChunk* find_kept(const Task& task, const Shape& steps);
  void keep(const Task& task, std::vector<std::byte> bytes);

  std::deque<Source> sources_;
  hdf5::Handle type_;
  Bytes value_bytes_;
  ReadingRoom room_;
  std::mutex hdf5_turn_;
  std::mutex kept_turn_;
  std::map<std::pair<const Source*, Shape>, KeptChunk> kept_;
  Bytes kept_bytes_ = 0;
};

}  // namespace weft
