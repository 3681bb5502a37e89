#include "io/chunk_reader.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/descriptor.hpp"
#include "core/threads.hpp"
#include "io/hyperslab.hpp"
#include "io/lookup.hpp"

namespace weft {
namespace {

using hdf5::check;
using hdf5::Handle;

// HDF5 finds a chunk's address by going through all the chunks before it.
constexpr Index kMostLocatedChunks = 8192;

std::vector<H5Z_filter_t> filters_of(const Handle& creation) {
  std::vector<H5Z_filter_t> filters(check(H5Pget_nfilters(creation.id())));
  for (unsigned i = 0; i < filters.size(); ++i)
    filters[i] = check(H5Pget_filter2(creation.id(), i, nullptr, nullptr, nullptr, 0, nullptr, nullptr));
  return filters;
}

// -1 unless HDF5's addresses are plain offsets in a plain file.
int descriptor_of(const Handle& dataset) {
  const Handle file(H5Iget_file_id(dataset.id()));
  hsize_t user_block = 0;
  check(H5Pget_userblock(Handle(H5Fget_create_plist(file.id())).id(), &user_block));
  if (user_block > 0 || H5Pget_driver(Handle(H5Fget_access_plist(file.id())).id()) != H5FD_SEC2) return -1;
  void* descriptor = nullptr;
  check(H5Fget_vfd_handle(file.id(), H5P_DEFAULT, &descriptor));
  return *static_cast<int*>(descriptor);
}

// Which of the indices that lie `step` apart from `first` on fall within the interval.
Interval picks_within(Index first, Index count, Index step, Interval within) {
  const auto before = [&](Index index) {
    return std::min(count, ceil_div(std::max<Index>(0, index - first), step));
  };
  return {before(within.first), before(within.end()) - before(within.first)};
}

// Calls `copy(from, to, bytes)` for each run of `wanted`, with offsets in `stored` and in the caller's array.
template <class Copy>
void for_each_run(const Box& wanted, const Shape& steps, const Box& stored, const Shape& pitches, Copy copy) {
  const Bytes row = wanted.shape[2] * pitches[2];
  const bool are_adjacent = steps[1] == 1 && wanted.shape[2] == stored.shape[2] && pitches[1] == row;
  const Index rows = are_adjacent ? wanted.shape[1] : 1;
  for (Index i = 0; i < wanted.shape[0]; ++i) {
    for (Index j = 0; j < wanted.shape[1]; j += rows) {
      const Index line = (wanted.start[0] + i * steps[0] - stored.start[0]) * stored.shape[1] +
                         wanted.start[1] + j * steps[1] - stored.start[1];
      copy((line * stored.shape[2] + wanted.start[2] - stored.start[2]) * pitches[2],
           i * pitches[0] + j * pitches[1], rows * row);
    }
  }
}

// The filter stores the first bytes of all values, then the second bytes, and so on.
void unshuffle(std::span<const std::byte> shuffled, Index value_bytes, std::span<std::byte> values) {
  const Index count = std::ssize(values) / value_bytes;
  for (Index byte = 0; byte < value_bytes; ++byte) {
    for (Index i = 0; i < count; ++i) values[i * value_bytes + byte] = shuffled[byte * count + i];
  }
}

}  // namespace

ChunkReader::ChunkReader(std::vector<StoredPart> parts, Handle type)
    : type_(std::move(type)), value_bytes_(static_cast<Bytes>(H5Tget_size(type_.id()))) {
  for (StoredPart& part : parts) sources_.push_back({std::move(part)});
}

ChunkReader::Source& ChunkReader::opened(Source& source) const {
  if (source.dataset.is_open()) return source;
  Handle dataset = open_dataset(source.part.location, 0).handle;
  const Handle creation = hdf5::creation_list_of(dataset);
  const bool has_type = check(H5Tequal(Handle(H5Dget_type(dataset.id())).id(), type_.id())) > 0;
  const std::vector<H5Z_filter_t> filters = filters_of(creation);
  source.shape = hdf5::shape_of(dataset);
  source.chunk = hdf5::chunk_of(dataset);
  source.file = has_type ? descriptor_of(dataset) : -1;
  source.locates_chunks = source.file >= 0 && !source.chunk.empty() &&
                          product(source.shape) / product(source.chunk) <= kMostLocatedChunks;
  if (!filters.empty()) {
    unsigned options = 0;
    check(H5Pget_chunk_opts(creation.id(), &options));
    const auto is = [&](std::initializer_list<H5Z_filter_t> list) {
      return has_type && options == 0 && std::ranges::equal(filters, list);
    };
    source.access = is({H5Z_FILTER_DEFLATE}) ? Access::gzip : Access::unpacked_by_hdf5;
    if (is({H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE})) source.access = Access::shuffled_gzip;
  } else if (source.locates_chunks) {
    source.access = Access::in_place;
  } else if (const haddr_t start = H5Dget_offset(dataset.id()); source.file >= 0 && start != HADDR_UNDEF) {
    source.access = Access::in_place;
    source.start = static_cast<Bytes>(start);
    source.chunk = {1, source.shape[1], source.shape[2]};
  }
  if (source.access == Access::read_by_hdf5) source.chunk = source.shape;
  source.dataset = std::move(dataset);
  return source;
}

std::optional<Bytes> ChunkReader::packed_chunk_bytes() {
  const Source& source = opened(sources_.front());
  if (source.access == Access::in_place || source.access == Access::read_by_hdf5) return {};
  return product(source.chunk) * value_bytes_;
}

void ChunkReader::set_room(const ReadingRoom& room) {
  room_ = room;
  for (; kept_bytes_ > room_.kept_bytes; kept_.erase(kept_.begin()))
    kept_bytes_ -= std::ssize(kept_.begin()->second.bytes);
}

void ChunkReader::add_tasks(Source& source, const Box& box, const Shape& steps, std::byte* values,
                            std::vector<Task>& tasks) const {
  const StoredPart& part = source.part;
  const auto picks = [&](std::size_t axis, Interval in_source) {
    const Index first = std::max(in_source.first, part.box.start[axis]);
    const Index end = std::min(in_source.end(), part.box.start[axis] + part.box.shape[axis]);
    return picks_within(box.start[axis] - part.shift[axis], box.shape[axis], steps[axis],
                        {first, end - first});
  };
  // Along each axis, the chunks that hold some of the box, and which of the box's indices those are.
  std::array<std::vector<std::pair<Index, Interval>>, 3> met;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Interval all = picks(axis, {part.box.start[axis], part.box.shape[axis]});
    for (Index i = all.first; i < all.end(); i = met.at(axis).back().second.end()) {
      const Index side = opened(source).chunk[axis];
      const Index start = (box.start[axis] - part.shift[axis] + i * steps[axis]) / side * side;
      met.at(axis).emplace_back(start, picks(axis, {start, side}));
    }
    if (all.count == 0) return;
  }
  for (const auto& [start0, picks0] : met[0]) {
    for (const auto& [start1, picks1] : met[1]) {
      for (const auto& [start2, picks2] : met[2]) {
        Box wanted{{picks0.first, picks1.first, picks2.first}, {picks0.count, picks1.count, picks2.count}};
        const Index first = (picks0.first * box.shape[1] + picks1.first) * box.shape[2] + picks2.first;
        for (std::size_t axis = 0; axis < 3; ++axis)
          wanted.start[axis] = box.start[axis] - part.shift[axis] + wanted.start[axis] * steps[axis];
        tasks.push_back(
            {&source, {{start0, start1, start2}, source.chunk}, wanted, values + first * value_bytes_});
      }
    }
  }
}

void ChunkReader::read(const Box& box, const Shape& steps, std::span<std::byte> values) {
  std::vector<Task> tasks;
  for (Source& source : sources_) add_tasks(source, box, steps, values.data(), tasks);
  const Shape pitches{box.shape[1] * box.shape[2] * value_bytes_, box.shape[2] * value_bytes_, value_bytes_};
  on_threads(std::ssize(tasks), room_.threads, [&](Index i) { run(tasks[i], steps, pitches); });
}

void ChunkReader::run(const Task& task, const Shape& steps, const Shape& pitches) {
  const Source& source = *task.source;
  if (source.access == Access::read_by_hdf5) {
    const Shape array{task.wanted.shape[0], pitches[0] / pitches[1], pitches[1] / pitches[2]};
    return read_by_hdf5(source, task.wanted, steps, array, task.first_value);
  }
  if (source.access == Access::in_place) {
    const Bytes address = source.start
                              ? *source.start + task.chunk.start[0] * task.chunk.size() * value_bytes_
                              : static_cast<Bytes>(locate(task).address);
    return for_each_run(task.wanted, steps, task.chunk, pitches, [&](Bytes from, Bytes to, Bytes bytes) {
      if (!read_all(source.file, {task.first_value + to, static_cast<std::size_t>(bytes)}, address + from))
        throw IoError(system_message());
    });
  }
  const auto copy_from = [&](const Box& box, const std::vector<std::byte>& stored) {
    for_each_run(task.wanted, steps, box, pitches, [&](Bytes from, Bytes to, Bytes bytes) {
      std::memcpy(task.first_value + to, &stored[from], bytes);
    });
  };
  if (const KeptChunk* kept = find_kept(task, steps)) return copy_from(kept->box, kept->bytes);
  std::vector<std::byte> bytes = unpack(task);
  copy_from(task.chunk, bytes);
  keep(task, std::move(bytes));
}

const ChunkReader::StoredChunk& ChunkReader::locate(const Task& task) {
  const std::scoped_lock turn(hdf5_turn_);
  Source& source = *task.source;
  if (const auto known = source.chunks.find(task.chunk.start); known != source.chunks.end())
    return known->second;
  hdf5::silence();
  const std::vector<hsize_t> corner(task.chunk.start.begin(), task.chunk.start.end());
  StoredChunk chunk;
  check(H5Dget_chunk_info_by_coord(source.dataset.id(), corner.data(), &chunk.skipped_filters, &chunk.address,
                                   &chunk.size));
  return source.chunks[task.chunk.start] = chunk;
}

// Nothing if a filter was skipped for it.
std::vector<std::byte> ChunkReader::read_packed(const Task& task) {
  const Source& source = *task.source;
  if (source.locates_chunks) {
    const StoredChunk& chunk = locate(task);
    std::vector<std::byte> packed(chunk.skipped_filters == 0 ? chunk.size : 0);
    if (!read_all(source.file, packed, static_cast<off_t>(chunk.address))) throw IoError(system_message());
    return packed;
  }
  const std::scoped_lock turn(hdf5_turn_);
  hdf5::silence();
  const std::vector<hsize_t> corner(task.chunk.start.begin(), task.chunk.start.end());
  hsize_t size = 0;
  check(H5Dget_chunk_storage_size(source.dataset.id(), corner.data(), &size));
  std::vector<std::byte> packed(size);
  std::uint32_t skipped_filters = 0;
  check(H5Dread_chunk(source.dataset.id(), H5P_DEFAULT, corner.data(), &skipped_filters, packed.data()));
  if (skipped_filters != 0) packed.clear();
  return packed;
}

// A chunk that does not inflate goes to HDF5 too, which knows a filter that was skipped, and names any
// damage.
std::vector<std::byte> ChunkReader::unpack(const Task& task) {
  std::vector<std::byte> bytes(task.chunk.size() * value_bytes_);
  if (task.source->access == Access::unpacked_by_hdf5 || !inflate(task, bytes))
    read_by_hdf5(*task.source, intersection(task.chunk, whole(task.source->shape)), {}, task.chunk.shape,
                 bytes.data());
  return bytes;
}

bool ChunkReader::inflate(const Task& task, std::vector<std::byte>& bytes) {
  std::vector<std::byte> packed = read_packed(task);
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  if (packed.empty() || libdeflate_zlib_decompress(inflater.get(), packed.data(), packed.size(), bytes.data(),
                                                   bytes.size(), nullptr) != LIBDEFLATE_SUCCESS)
    return false;
  if (task.source->access == Access::gzip) return true;
  packed.resize(bytes.size());
  unshuffle(bytes, value_bytes_, packed);
  bytes.swap(packed);
  return true;
}

// `values` is the corner of an array of that shape.
void ChunkReader::read_by_hdf5(const Source& source, const Box& box, const Shape& steps, const Shape& array,
                               std::byte* values) {
  const std::scoped_lock turn(hdf5_turn_);
  hdf5::silence();
  const Handle memory = hdf5::space_of(array);
  select(memory, H5S_SELECT_SET, hyperslab_of(whole(box.shape)));
  check(H5Dread(source.dataset.id(), type_.id(), memory.id(),
                hdf5::selection_of(source.dataset, box, steps).id(), H5P_DEFAULT, values));
}

const ChunkReader::KeptChunk* ChunkReader::find_kept(const Task& task, const Shape& steps) {
  const std::scoped_lock turn(kept_turn_);
  const auto found = kept_.find({task.source, task.chunk.start});
  if (found == kept_.end()) return nullptr;
  const Box& box = found->second.box;
  const Index first = task.wanted.start[1] - box.start[1];
  return first >= 0 && first + (task.wanted.shape[1] - 1) * steps[1] < box.shape[1] ? &found->second
                                                                                    : nullptr;
}

// The first chunks stay, since a scan is read in the same order each time.
void ChunkReader::keep(const Task& task, std::vector<std::byte> bytes) {
  Box wanted = task.chunk;
  wanted.start[1] = room_.kept.first - task.source->part.shift[1];
  wanted.shape[1] = room_.kept.count;
  const Box box = intersection(wanted, task.chunk);
  const Bytes size = box.size() * value_bytes_;
  const std::scoped_lock turn(kept_turn_);
  if (size == 0 || kept_bytes_ + size > room_.kept_bytes) return;
  const auto [entry, is_new] = kept_.try_emplace({task.source, task.chunk.start}, KeptChunk{box, {}});
  if (!is_new) return;
  kept_bytes_ += size;
  if (box == task.chunk) return entry->second.bytes.swap(bytes);
  entry->second.bytes.resize(size);
  const Shape pitches{size / box.shape[0], box.shape[2] * value_bytes_, value_bytes_};
  for_each_run(box, {1, 1, 1}, task.chunk, pitches, [&](Bytes from, Bytes to, Bytes run) {
    std::memcpy(&entry->second.bytes[to], &bytes[from], run);
  });
}

}  // namespace weft
