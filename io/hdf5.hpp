#pragma once

#include <hdf5.h>

#include <concepts>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include <weftfft/types.hpp>

#include "core/fail.hpp"
#include "transpose/communicator.hpp"

// Owners and checks for HDF5's C interface.
namespace weft::hdf5 {

/// Stops HDF5 from printing its error stack. What matters of it goes into exceptions.
void silence();

/// The root cause of the failure of the last HDF5 call. Any further call erases it.
std::string last_cause();

/// Throws IoError with that cause and the name of the call, which by default comes from HDF5's error stack.
[[noreturn]] void fail_with_last_cause(std::string_view call = {});

/// Passes a result on, or throws IoError when it is negative, which is how HDF5 reports failure.
template <std::signed_integral Result>
Result check(Result result, std::string_view call = {}) {
  if (result < 0) fail_with_last_cause(call);
  return result;
}

/// Runs `work`, and turns its IoError into an `E` that names what could not be read or written.
template <class E = IoError, class Work>
auto attempt(std::string_view verb, const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const IoError& error) {
    fail<E>("Cannot {} {}: {}.", verb, name, error.what());
  }
}

/// Owns an identifier of any class: a file, a dataset, a type, a dataspace, an attribute or a property list.
class Handle {
 public:
  Handle() = default;
  /// Takes what a call returned, and throws IoError if that is a failure.
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(hid_t id, std::string_view call) : id_(check(id, call)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (is_open()) H5Idec_ref(id_);
  }

  /// For what was written to: closing flushes, and the destructor could not report a failure.
  void close() { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

  [[nodiscard]] bool is_open() const { return id_ >= 0; }
  [[nodiscard]] hid_t id() const { return id_; }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// The text from a call that fills a buffer and returns the length: `get(arguments..., buffer, size)`.
template <class Get, class... Arguments>
std::string text_from(Get get, Arguments... arguments) {
  std::string text(check(get(arguments..., nullptr, 0)), '\0');
  check(get(arguments..., text.data(), text.size() + 1));
  return text;
}

/// Not open if the path leads nowhere, and `last_cause` then says why; or if the object is not of the class.
Handle try_open(const Handle& parent, const std::string& path, std::optional<H5I_type_t> object_class = {});

/// The file that holds an object. Behind an external link, that is not the file that was opened.
std::filesystem::path file_of(const Handle& object);

/// The names of a group's links, in order.
std::vector<std::string> members_of(const Handle& group);

/// Equal for all names of one object.
using Identity = std::pair<std::filesystem::path, haddr_t>;
Identity identity_of(const Handle& object);
/// False unless both are open.
bool are_same(const Handle& a, const Handle& b);

Handle property_list(hid_t list_class);
Handle creation_list_of(const Handle& dataset);
H5D_layout_t layout_in(const Handle& creation_list);

Handle space_of(const Shape& shape);
Handle space_of(const Handle& dataset);
/// The dataset's space, with a box of it selected. With `steps`, its elements lie that far apart.
Handle selection_of(const Handle& dataset, const Box& box, const Shape& steps = {});
/// Of a dataset or a dataspace. No axes for a scalar, and {0} for a null space.
Shape shape_of(const Handle& object);
/// No axes unless the dataset is chunked.
Shape chunk_of(const Handle& dataset);

/// Collective. Opens a file for writing, through MPI-IO.
Handle open_for_all(const Communicator& comm, const std::filesystem::path& path);

bool has_attribute(const Handle& object, const char* name);

}  // namespace weft::hdf5
