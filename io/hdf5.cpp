#include "io/hdf5.hpp"

#include <array>
#include <vector>

#include "core/box.hpp"
#include "core/text.hpp"
#include "io/mpi_path.hpp"

namespace weft::hdf5 {
namespace {

// A failed system call is described with its time, addresses and flags. Only its message is of use.
std::string without_particulars(const std::string& description) {
  constexpr std::string_view kOpening = "error message = '";
  const std::size_t opening = description.find(kOpening);
  if (opening == std::string::npos) return description;
  const std::size_t start = opening + kOpening.size();
  return fmt::format("{}: {}", description.substr(0, description.find_first_of(":,")),
                     description.substr(start, description.find('\'', start) - start));
}

struct Failure {
  std::string cause = "HDF5 gives no reason";
  std::string call = "an unknown call";
};

// The error stack runs from the root cause up to the call that was made.
Failure last_failure() {
  const auto note = [](unsigned depth, const H5E_error2_t* error, void* noted) -> herr_t {
    auto& failure = *static_cast<Failure*>(noted);
    if (depth == 0 && error->desc != nullptr) failure.cause = without_particulars(error->desc);
    failure.call = error->func_name;
    return 0;
  };
  Failure failure;
  return H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, &failure) < 0 ? Failure() : failure;
}

}  // namespace

void silence() { check(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr)); }

std::string last_cause() { return last_failure().cause; }

void fail_with_last_cause(std::string_view call) {
  const Failure failure = last_failure();
  fail<IoError>("{} ({})", failure.cause, call.empty() ? failure.call : call);
}

Handle try_open(const Handle& parent, const std::string& path, std::optional<H5I_type_t> object_class) {
  const hid_t id = H5Oopen(parent.id(), path.c_str(), H5P_DEFAULT);
  if (id < 0) return {};
  Handle object(id);
  return !object_class || H5Iget_type(id) == *object_class ? std::move(object) : Handle();
}

std::filesystem::path file_of(const Handle& object) { return text_from(H5Fget_name, object.id()); }

std::vector<std::string> members_of(const Handle& group) {
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* names) -> herr_t {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
  };
  std::vector<std::string> names;
  check(H5Literate(group.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names));
  return names;
}

Identity identity_of(const Handle& object) {
  H5O_info_t info{};
  check(H5Oget_info2(object.id(), &info, H5O_INFO_BASIC));
  return {std::filesystem::weakly_canonical(file_of(object)), info.addr};
}

bool are_same(const Handle& a, const Handle& b) {
  return a.is_open() && b.is_open() && identity_of(a) == identity_of(b);
}

Handle property_list(hid_t list_class) { return Handle(H5Pcreate(list_class)); }

Handle creation_list_of(const Handle& dataset) { return Handle(H5Dget_create_plist(dataset.id())); }

H5D_layout_t layout_in(const Handle& creation_list) {
  return static_cast<H5D_layout_t>(check<int>(H5Pget_layout(creation_list.id())));
}

Handle space_of(const Shape& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return Handle(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
}

Handle space_of(const Handle& dataset) { return Handle(H5Dget_space(dataset.id())); }

Handle selection_of(const Handle& dataset, const Box& box, const Shape& steps) {
  Handle space = space_of(dataset);
  const std::vector<hsize_t> start(box.start.begin(), box.start.end());
  const std::vector<hsize_t> count(box.shape.begin(), box.shape.end());
  std::vector<hsize_t> stride(steps.begin(), steps.end());
  stride.resize(start.size(), 1);
  check(H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, start.data(), stride.data(), count.data(), nullptr));
  return space;
}

Shape shape_of(const Handle& object) {
  if (H5Iget_type(object.id()) == H5I_DATASET) return shape_of(space_of(object));
  if (H5Sget_simple_extent_type(object.id()) == H5S_NULL) return {0};
  std::vector<hsize_t> extents(check(H5Sget_simple_extent_ndims(object.id())));
  check(H5Sget_simple_extent_dims(object.id(), extents.data(), nullptr));
  return {extents.begin(), extents.end()};
}

Shape chunk_of(const Handle& dataset) {
  const Handle creation = creation_list_of(dataset);
  if (layout_in(creation) != H5D_CHUNKED) return {};
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int axes = check(H5Pget_chunk(creation.id(), H5S_MAX_RANK, extents.data()));
  return {extents.begin(), extents.begin() + axes};
}

Handle open_for_all(const Communicator& comm, const std::filesystem::path& path) {
  if (comm.handle() == MPI_COMM_NULL) return Handle(H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
  const Handle access = property_list(H5P_FILE_ACCESS);
  check(H5Pset_fapl_mpio(access.id(), comm.handle(), MPI_INFO_NULL));
  return Handle(H5Fopen(MpiPath(path).c_str(), H5F_ACC_RDWR, access.id()));
}

bool has_attribute(const Handle& object, const char* name) { return check(H5Aexists(object.id(), name)) > 0; }

}  // namespace weft::hdf5
