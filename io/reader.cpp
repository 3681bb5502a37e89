#include "io/reader.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <set>
#include <utility>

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
    return;
  }
  // What may touch thousands of objects and files is left to one rank.
  inspect_together(comm_, location_, [&] {
    if (comm_.rank() != 0) return;
    if (location_.dataset.empty()) location_.dataset = choose_dataset(location_.file);
    lock_ = lock_against_writers(hdf5::file_of(open_array(location_).dataset));
    Storage storage = check_storage(location_, options.holes, options.remedy_for_holes);
    files_ = std::move(storage.files);
    has_holes_ = storage.has_holes;
  });
  location_.dataset = comm_.broadcast(location_.dataset, 0);
  has_holes_ = !comm_.all(!has_holes_);
  file_count_ = make_room_for_files(comm_, files_, location_);
  inspect_together(comm_, location_, [&] { array_ = open_array(location_, options.cache_bytes); });
  if (options.missing_value) array_.packing.missing_value = *options.missing_value;
  require_same(comm_, format_shape(shape()), "shape of input");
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

void DatasetReader::read_values(const Box& box, const Shape& steps, Element element,
                                std::span<std::byte> values) const {
  if (array_.tiff) {
    array_.tiff->read(box, steps, element, values);
    return array_.packing.unpack(values, element);
  }
  // HDF5 leaves the buffer as it is for a hole that has no fill value.
  if (has_holes_) std::ranges::fill(values, std::byte{});
  hdf5::attempt("read", format_location(location_), [&] {
    // Most detectors count in 16 bits, which HDF5 is slow to convert.
    const Handle stored(H5Dget_type(array_.dataset.id()));
    const bool has_counts = element == f32 && hdf5::check(H5Tequal(stored.id(), H5T_NATIVE_UINT16)) > 0;
    const Handle type = native_type({real_of(element), numbers().parts});
    hdf5::check(H5Dread(array_.dataset.id(), has_counts ? H5T_NATIVE_UINT16 : type.id(),
                        hdf5::space_of(box.shape).id(), hdf5::selection_of(array_.dataset, box, steps).id(),
                        H5P_DEFAULT, values.data()));
    if (has_counts) widen_counts(values);
    array_.packing.unpack(values, element);
  });
}

}  // namespace weft
