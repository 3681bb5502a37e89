#include "io/hdf5.hpp"

#include <array>
#include <vector>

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

}  // namespace

void silence() { check(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr), "H5Eset_auto2"); }

std::string last_cause() {
  const auto keep_deepest = [](unsigned depth, const H5E_error2_t* error, void* cause) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(cause) = error->desc;
    return 0;
  };
  std::string cause;
  if (H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_deepest, &cause) < 0 || cause.empty()) {
    return "HDF5 gives no reason";
  }
  return without_particulars(cause);
}

Handle try_open(const Handle& parent, const std::string& path, std::optional<H5I_type_t> object_class) {
  const hid_t id = H5Oopen(parent.id(), path.c_str(), H5P_DEFAULT);
  if (id < 0) return {};
  Handle object(id, "H5Oopen");
  return !object_class || H5Iget_type(id) == *object_class ? std::move(object) : Handle();
}

std::filesystem::path file_of(const Handle& object) {
  return text_from(H5Fget_name, "H5Fget_name", object.id());
}

std::vector<std::string> members_of(const Handle& group) {
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* names) -> herr_t {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
  };
  std::vector<std::string> names;
  check(H5Literate(group.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names), "H5Literate");
  return names;
}

Identity identity_of(const Handle& object) {
  H5O_info_t info{};
  check(H5Oget_info2(object.id(), &info, H5O_INFO_BASIC), "H5Oget_info2");
  return {std::filesystem::weakly_canonical(file_of(object)), info.addr};
}

bool are_same(const Handle& a, const Handle& b) {
  return a.is_open() && b.is_open() && identity_of(a) == identity_of(b);
}

Handle property_list(hid_t list_class) { return {H5Pcreate(list_class), "H5Pcreate"}; }

Handle creation_list_of(const Handle& dataset) {
  return {H5Dget_create_plist(dataset.id()), "H5Dget_create_plist"};
}

H5D_layout_t layout_in(const Handle& creation_list) {
  return static_cast<H5D_layout_t>(check<int>(H5Pget_layout(creation_list.id()), "H5Pget_layout"));
}

Handle space_of(const Shape& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return {H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr), "H5Screate_simple"};
}

Handle space_of(const Handle& dataset) { return {H5Dget_space(dataset.id()), "H5Dget_space"}; }

Handle selection_of(const Handle& dataset, const Box& box, const Shape& steps) {
  Handle space = space_of(dataset);
  const std::vector<hsize_t> start(box.start.begin(), box.start.end());
  const std::vector<hsize_t> count(box.shape.begin(), box.shape.end());
  std::vector<hsize_t> stride(steps.begin(), steps.end());
  stride.resize(start.size(), 1);
  check(H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, start.data(), stride.data(), count.data(), nullptr),
        "H5Sselect_hyperslab");
  return space;
}

Shape shape_of(const Handle& space) {
  if (H5Sget_simple_extent_type(space.id()) == H5S_NULL) return {0};
  std::vector<hsize_t> extents(check(H5Sget_simple_extent_ndims(space.id()), "H5Sget_simple_extent_ndims"));
  check(H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr), "H5Sget_simple_extent_dims");
  return {extents.begin(), extents.end()};
}

Shape chunk_of(const Handle& dataset) {
  const Handle creation = creation_list_of(dataset);
  if (layout_in(creation) != H5D_CHUNKED) return {};
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int axes = check(H5Pget_chunk(creation.id(), H5S_MAX_RANK, extents.data()), "H5Pget_chunk");
  return {extents.begin(), extents.begin() + axes};
}

Handle open_for_all(const Communicator& comm, const std::filesystem::path& path) {
  const Handle access = property_list(H5P_FILE_ACCESS);
  check(H5Pset_fapl_mpio(access.id(), comm.handle(), MPI_INFO_NULL), "H5Pset_fapl_mpio");
  return {H5Fopen(path.c_str(), H5F_ACC_RDWR, access.id()), "H5Fopen"};
}

bool has_attribute(const Handle& object, const char* name) {
  return check(H5Aexists(object.id(), name), "H5Aexists") > 0;
}

}  // namespace weft::hdf5
