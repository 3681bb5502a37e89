#include "io/writer.hpp"

#include <fcntl.h>

#include <functional>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"
#include "io/earlier_file.hpp"
#include "io/numbers.hpp"
#include "io/row_team.hpp"
#include "io/striping.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

using hdf5::check;
using hdf5::Handle;

constexpr Bytes kMetadataBytes = 64_KiB;

// Collective.
void step(const Communicator& comm, const PendingFile& file, const std::function<void()>& work) {
  together(comm, [&] { hdf5::attempt("write", file.destination().path, work); });
}

// One rank writes all but the values, without MPI-IO: parallel HDF5 cannot write strings of variable length,
// and does not survive a failure among its metadata.
Handle open_alone(const PendingFile& file) {
  return Handle(H5Fopen(file.temporary_path().c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
}

// Leaves a hole for the values.
void add_dataset(Handle file, const NewDataset& dataset) {
  const Handle links = hdf5::property_list(H5P_LINK_CREATE);
  check(H5Pset_create_intermediate_group(links.id(), 1));
  check(H5Pset_char_encoding(links.id(), H5T_CSET_UTF8));

  const Handle creation = hdf5::property_list(H5P_DATASET_CREATE);
  check(H5Pset_alloc_time(creation.id(), H5D_ALLOC_TIME_EARLY));
  check(H5Pset_fill_time(creation.id(), H5D_FILL_TIME_NEVER));
  // Without a time stamp, equal results are equal files.
  check(H5Pset_obj_track_times(creation.id(), false));

  const Handle type =
      dataset.is_uint16 ? Handle(H5Tcopy(H5T_NATIVE_UINT16)) : native_type(number_type_of(dataset.element));
  const Handle space = hdf5::space_of(dataset.shape);
  // The new dataset takes the room of the old one, since the file stays open between the two.
  if (H5Lexists(file.id(), dataset.path.c_str(), H5P_DEFAULT) > 0)
    check(H5Ldelete(file.id(), dataset.path.c_str(), H5P_DEFAULT));
  Handle created(H5Dcreate2(file.id(), dataset.path.c_str(), type.id(), space.id(), links.id(), creation.id(),
                            H5P_DEFAULT));
  created.close();
  file.close();
}

void add_attributes(Handle file, const NewDataset& dataset) {
  Handle opened(H5Dopen2(file.id(), dataset.path.c_str(), H5P_DEFAULT));
  write_attributes(opened, dataset.attributes);
  opened.close();
  file.close();
}

void write_signature(const PendingFile& file, const FilePlaces& places, std::string_view signature) {
  const Descriptor opened(open(file.temporary_path().c_str(), O_WRONLY | O_CLOEXEC));
  if (!opened.is_open() || lseek(opened.number(), places.signature, SEEK_SET) < 0 ||
      !write_all(opened.number(), signature))
    fail_to_write(file.destination(), errno);
}

// Collective.
void start_with_dataset(const Communicator& comm, PendingFile& file, const NewDataset& dataset) {
  if (dataset.shape.empty() || dataset.shape.size() > kMaxAxes) {
    fail<UsageError>("The dataset has {} axes, and weftfft takes 1 to {}.", dataset.shape.size(), kMaxAxes);
  }
  const bool keeps_others = together(comm, [&] {
    hdf5::silence();
    const Destination& destination = file.destination();
    return comm.rank() == 0 && destination.replace && holds_more_than(destination.path, dataset.path);
  });
  file.start_over(dataset.file_bytes(), keeps_others);
  step(comm, file, [&] {
    if (comm.rank() != 0) return;
    const char* path = file.temporary_path().c_str();
    add_dataset(
        keeps_others ? open_alone(file) : Handle(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)),
        dataset);
  });
}

}  // namespace

Bytes NewDataset::value_bytes() const { return is_uint16 ? 2 : bytes_of(element); }

Bytes NewDataset::file_bytes() const { return product(shape) * value_bytes() + kMetadataBytes; }

void create_dataset(const Communicator& comm, PendingFile& file, const NewDataset& dataset) {
  start_with_dataset(comm, file, dataset);
  file.reserve(kMetadataBytes);
  file.await_reserved();
}

FilePlaces begin_dataset(const Communicator& comm, PendingFile& file, const NewDataset& dataset) {
  start_with_dataset(comm, file, dataset);
  std::vector<FilePlaces> places(1);
  step(comm, file, [&] {
    if (comm.rank() != 0) return;
    Handle opened = open_alone(file);
    hsize_t user_block = 0;
    check(H5Pget_userblock(Handle(H5Fget_create_plist(opened.id())).id(), &user_block));
    const haddr_t values =
        H5Dget_offset(Handle(H5Dopen2(opened.id(), dataset.path.c_str(), H5P_DEFAULT)).id());
    places.front() = {check(static_cast<Bytes>(values), "H5Dget_offset"), static_cast<Bytes>(user_block)};
    opened.close();
  });
  on_first_rank(comm, [&] { write_signature(file, places.front(), "unfinish"); });
  file.reserve(kMetadataBytes);
  return comm.broadcast(places, 0).front();
}

void finish_dataset(const Communicator& comm, const PendingFile& file, const NewDataset& dataset,
                    const FilePlaces& places) {
  on_first_rank(comm, [&] { write_signature(file, places, "\x89HDF\r\n\x1a\n"); });
  step(comm, file, [&] {
    if (comm.rank() == 0) add_attributes(open_alone(file), dataset);
  });
}

// The file is not kept open, since a rank that fails alone in the work to come could not close it.
void try_opening(const Communicator& comm, const PendingFile& file) {
  Handle trial;
  step(comm, file, [&] { trial = hdf5::open_for_all(comm, file.temporary_path()); });
  step(comm, file, [&] { trial.close(); });
}

DatasetWriter::DatasetWriter(const Communicator& comm, const PendingFile& file, const NewDataset& dataset)
    : comm_(comm), file_(file), dataset_(dataset) {
  step(comm_, file_, [&] { shared_file_ = hdf5::open_for_all(comm_, file.temporary_path()); });
  step(comm_, file_,
       [&] { shared_ = Handle(H5Dopen2(shared_file_.id(), dataset_.path.c_str(), H5P_DEFAULT)); });
}

void DatasetWriter::write(const Share& share) {
  together(comm_, [&] {
    check_inside(share.box, dataset_.shape, "writer's");
    check_fit(number_type_of(dataset_.element), share.element, file_.destination().path.native());
  });
  const auto write_band = [&](const Box& band, std::span<std::byte> values) {
    if (is_complex(share.element) && !is_complex(dataset_.element))
      keep_real_parts(values, real_of(share.element));
    write_values(band, share.element, values.data());
  };
  RowTeam(comm_, share.box, bytes_of(share.element), share.piece_bytes, kStripeBytes)
      .write(share.source, write_band);
}

void DatasetWriter::write_values(const Box& box, Element element, const void* values) {
  hdf5::attempt("write", file_.destination().path, [&] {
    const Handle type = native_type({real_of(element), number_type_of(dataset_.element).parts});
    check(H5Dwrite(shared_.id(), type.id(), hdf5::space_of(box.shape).id(),
                   hdf5::selection_of(shared_, box).id(), H5P_DEFAULT, values));
  });
  written_ += box.size();
}

void DatasetWriter::close() {
  // Whatever no box has covered would read as zeros.
  const std::vector<Index> sizes = comm_.gather(written_);
  if (const Index total = std::reduce(sizes.begin(), sizes.end()); total != product(dataset_.shape)) {
    fail<UsageError>("The boxes have {} elements, and do not tile {}.", total, format_shape(dataset_.shape));
  }
  step(comm_, file_, [&] { shared_.close(); });
  step(comm_, file_, [&] { shared_file_.close(); });
  step(comm_, file_, [&] {
    if (comm_.rank() == 0 && !dataset_.attributes.empty()) add_attributes(open_alone(file_), dataset_);
  });
}

void write_dataset(const Communicator& comm, PendingFile& file, const NewDataset& dataset,
                   const Share& share) {
  create_dataset(comm, file, dataset);
  DatasetWriter writer(comm, file, dataset);
  writer.write(share);
  writer.close();
}

}  // namespace weft
