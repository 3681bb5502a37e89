#include "io/reader.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <set>
#include <utility>

#include <sstream>
#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"
#include "io/dataset_choice.hpp"
#include "io/file_locks.hpp"
#include "io/frame_files.hpp"
#include "io/lookup.hpp"
#include "io/row_team.hpp"
#include "io/tiff_stack.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

using hdf5::Handle;

template <class Work>
void inspect_together(const Communicator& comm, const Location& location, Work work) {
  together(comm, [&] { inspect(location, work); });
}

std::optional<Bytes> chunk_bytes_of(const OpenArray& array, const Handle& type) {
  const H5D_layout_t layout = hdf5::layout_in(hdf5::creation_list_of(array.dataset));
  if (layout == H5D_VIRTUAL) return 0;
  if (layout != H5D_CHUNKED) return {};
  return product(hdf5::chunk_of(array.dataset)) * static_cast<Bytes>(H5Tget_size(type.id()));
}

}  // namespace

OpenArray open_array(const Location& location, Bytes cache_bytes) {
  const std::string name = format_location(location);
  OpenArray array{.dataset = open_dataset(location, cache_bytes).handle};

  const Handle type(H5Dget_type(array.dataset.id()));
  const std::optional<NumberType> numbers = number_type_of(type);
  if (!numbers) fail<UsageError>("{} holds {}, not numbers.", name, describe_values(type));
  array.numbers = *numbers;
  array.packing = packing_of(array.dataset, name);
  if (array.packing.precision == f64) array.numbers.precision = f64;

  const Shape& shape = array.shape = hdf5::shape_of(array.dataset);
  if (shape.empty()) fail<UsageError>("{} is a scalar, not an array.", name);
  if (std::ranges::min(shape) < 1)
    fail<UsageError>("{} is empty: its shape is {}.", name, format_shape(shape));
  if (shape.size() > kMaxAxes) {
    fail<UsageError>("{} has {} axes, and weftfft takes 1 to {}.", name, shape.size(), kMaxAxes);
  }
  array.chunk_bytes = chunk_bytes_of(array, type);
  return array;
}

OpenArray open_tiff(const Communicator& comm, const Location& location) {
  if (!location.dataset.empty())
    fail<UsageError>("{} stands for TIFF frames, which have no dataset {}.", location.file.string(),
                     location.dataset);
  const auto stack = std::make_shared<TiffStack>(comm, location.file);
  return {.tiff = stack,
          .shape = stack->shape(),
          .numbers = {stack->precision()},
          .chunk_bytes = stack->block_bytes()};
}

Index make_room_for_files(const Communicator& comm, const std::vector<std::filesystem::path>& files,
                          const Location& dataset) {
  constexpr Index kFew = 8;
  // For MPI, the device's driver and the output.
  constexpr rlim_t kOthers = 512;
  const Index count = comm.gather(std::ssize(std::set(files.begin(), files.end()))).front();
  if (count <= kFew) return count;
  together(comm, [&] {
    const rlim_t needed = count + kOthers;
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_max >= needed) {
      limit.rlim_cur = std::min(limit.rlim_max, limit.rlim_cur + count + kOthers);
      if (setrlimit(RLIMIT_NOFILE, &limit) == 0) return;
    }
    fail<UsageError>("{} is spread over {} files, which needs a limit of {} open files. 'ulimit -Hn' is {}.",
                     format_location(dataset), count, needed, limit.rlim_max);
  });
  return count;
}

DatasetReader::DatasetReader(const Communicator& comm, Location location, const ReaderOptions& options)
    : comm_(comm), location_(std::move(location)) {
  if (!comm_.all(comm_.rank() != 0 || !names_tiff(location_.file))) {
    array_ = open_tiff(comm_, location_);
    array_.packing.missing_value = options.missing_value.value_or(array_.packing.missing_value);
    files_ = array_.tiff->files();
    unpacked_bytes_ = array_.chunk_bytes;
    return;
  }
  std::vector<StoredPart> parts;
  // What may touch thousands of objects and files is left to one rank.
  inspect_together(comm_, location_, [&] {
    if (comm_.rank() != 0) return;
    if (location_.dataset.empty()) location_.dataset = choose_dataset(location_.file);
    lock_ = lock_against_writers(hdf5::file_of(open_array(location_).dataset));
    Storage storage = check_storage(location_, options.holes, options.remedy_for_holes);
    files_ = std::move(storage.files);
    has_holes_ = storage.has_holes;
    parts = std::move(storage.parts);
  });
  location_.dataset = comm_.broadcast(location_.dataset, 0);
  has_holes_ = !comm_.all(!has_holes_);
  file_count_ = make_room_for_files(comm_, files_, location_);
  inspect_together(comm_, location_, [&] { array_ = open_array(location_, options.cache_bytes); });
  if (options.missing_value) array_.packing.missing_value = *options.missing_value;
  require_same(comm_, format_shape(shape()), "shape of input");
  unpacked_bytes_ = array_.chunk_bytes;
  if (options.has_frames && shape().size() == 3 && numbers().precision == f32)
    read_in_parts(std::move(parts));
}

// Only rank 0 knows the parts.
void DatasetReader::read_in_parts(std::vector<StoredPart> parts) {
  std::string names;
  Shape numbers;
  for (const auto& [location, box, shift] : parts) {
    names += fmt::format("{}{}{}{}", location.file.native(), '\0', location.dataset, '\0');
    for (const Shape& three : {box.start, box.shape, shift})
      numbers.insert(numbers.end(), three.begin(), three.end());
  }
  std::istringstream words(comm_.broadcast(names, 0));
  numbers = comm_.broadcast(numbers, 0);
  parts.clear();
  for (auto next = numbers.begin(); next != numbers.end(); next += 9) {
    std::string file;
    std::string dataset;
    std::getline(std::getline(words, file, '\0'), dataset, '\0');
    parts.push_back(
        {{file, dataset}, {Shape(next, next + 3), Shape(next + 3, next + 6)}, Shape(next + 6, next + 9)});
  }
  inspect_together(comm_, location_, [&] {
    Handle type(H5Dget_type(array_.dataset.id()));
    if (parts.empty() || H5Tget_size(type.id()) > sizeof(float)) return;
    chunks_ = std::make_unique<ChunkReader>(std::move(parts), std::move(type));
    unpacked_bytes_ = chunks_->packed_chunk_bytes();
  });
}

void DatasetReader::set_room(const ReadingRoom& room) const {
  threads_ = room.threads;
  if (chunks_) chunks_->set_room(room);
}

bool DatasetReader::is_stored_as(hid_t type) const {
  return hdf5::check(H5Tequal(Handle(H5Dget_type(array_.dataset.id())).id(), type)) > 0;
}

bool DatasetReader::has_counts() const {
  const Packing& packing = array_.packing;
  if (packing.scale != 1 || packing.offset != 0 || !packing.missing_marks.empty()) return false;
  return array_.tiff ? array_.tiff->has_counts() : is_stored_as(H5T_NATIVE_UINT16);
}

void DatasetReader::resize_cache(Bytes bytes) {
  if (array_.tiff) return;
  // HDF5 gives each source of a virtual dataset a cache of this size, and keeps them all.
  if (array_.chunk_bytes == 0) bytes /= std::max<Index>(1, file_count_ - 1);
  array_.dataset = {};  // Or HDF5 would go on with the cache that it has.
  inspect_together(comm_, location_, [&] { array_.dataset = open_dataset(location_, bytes).handle; });
}

Attributes DatasetReader::attributes(std::string_view prefix) const {
  if (array_.tiff) return {};
  return together(
      comm_, [&] { return inspect(location_, [&] { return read_attributes(array_.dataset, prefix); }); });
}

void DatasetReader::read(const Box& box, Element element, const PieceSink& sink, Bytes piece_bytes) const {
  together(comm_, [&] {
    check_inside(box, shape(), "reader's");
    check_fit(numbers(), element, format_location(location_));
  });
  const auto read_band = [&](const Box& band, std::span<std::byte> values) {
    if (!is_complex(element) || numbers().is_complex()) return read_values(band, {}, element, values);
    read_values(band, {}, real_of(element), values.first(values.size() / 2));
    widen_to_complex(values, real_of(element));
  };
  RowTeam(comm_, box, bytes_of(element), piece_bytes).read(read_band, sink);
}

void DatasetReader::read_alone(const Box& box, std::span<float> values, const Shape& steps) const {
  read_values(box, steps, f32, std::as_writable_bytes(values));
}

void DatasetReader::read_alone(const Box& box, std::span<std::uint16_t> counts, const Shape& steps) const {
  if (array_.tiff) return array_.tiff->read(box, steps, threads_, counts.data());
  read_as(H5T_NATIVE_UINT16, box, steps, std::as_writable_bytes(counts));
}

void DatasetReader::read_values(const Box& box, const Shape& steps, Element element,
                                std::span<std::byte> values) const {
  if (array_.tiff) {
    is_double(element) ? array_.tiff->read(box, steps, threads_, reinterpret_cast<double*>(values.data()))
                       : array_.tiff->read(box, steps, threads_, reinterpret_cast<float*>(values.data()));
  } else if (element == f32 && is_stored_as(H5T_NATIVE_UINT16)) {
    // Most detectors count in 16 bits, which HDF5 is slow to convert.
    read_as(H5T_NATIVE_UINT16, box, steps, values);
    widen_counts(values);
  } else {
    read_as(native_type({real_of(element), numbers().parts}).id(), box, steps, values);
  }
  array_.packing.unpack(values, element);
}

void DatasetReader::read_as(hid_t type, const Box& box, const Shape& steps,
                            std::span<std::byte> values) const {
  // HDF5 leaves the buffer as it is for a hole that has no fill value.
  if (has_holes_) std::ranges::fill(values, std::byte{});
  hdf5::attempt("read", format_location(location_), [&] {
    if (chunks_ && (steps.empty() || steps.back() == 1)) {
      chunks_->read(box, steps.empty() ? Shape(3, 1) : steps, values);
      hdf5::check(H5Tconvert(chunks_->type().id(), type, box.size(), values.data(), nullptr, H5P_DEFAULT));
      return;
    }
    hdf5::check(H5Dread(array_.dataset.id(), type, hdf5::space_of(box.shape).id(),
                        hdf5::selection_of(array_.dataset, box, steps).id(), H5P_DEFAULT, values.data()));
  });
}

}  // namespace weft
