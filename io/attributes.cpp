#include "io/attributes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "core/overloaded.hpp"

namespace weft {
namespace {

using hdf5::check;
using hdf5::Handle;

Handle utf8_string_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type.id(), H5T_VARIABLE));
  check(H5Tset_cset(type.id(), H5T_CSET_UTF8));
  return type;
}

void write_attribute(const Handle& object, const std::string& name, const Attribute& value) {
  const auto write = [&](hid_t type, const Handle& space, const void* data) {
    Handle attribute(H5Acreate2(object.id(), name.c_str(), type, space.id(), H5P_DEFAULT, H5P_DEFAULT));
    check(H5Awrite(attribute.id(), type, data));
    attribute.close();
  };
  const Handle scalar(H5Screate(H5S_SCALAR));
  std::visit(Overloaded{[&](const Index& number) { write(H5T_NATIVE_INT64, scalar, &number); },
                        [&](const double& number) { write(H5T_NATIVE_DOUBLE, scalar, &number); },
                        [&](const Shape& list) {
                          write(H5T_NATIVE_INT64, hdf5::space_of(Shape{std::ssize(list)}), list.data());
                        },
                        [&](const std::string& text) {
                          const char* letters = text.c_str();
                          write(utf8_string_type().id(), scalar, static_cast<const void*>(&letters));
                        }},
             value);
}

std::vector<std::string> read_strings(const Handle& attribute, const Handle& type, Index count) {
  std::vector<std::string> texts;
  if (check(H5Tis_variable_str(type.id())) > 0) {
    std::vector<char*> pointers(count);
    check(H5Aread(attribute.id(), type.id(), static_cast<void*>(pointers.data())));
    for (char* letters : pointers) {
      const std::unique_ptr<char, decltype(&H5free_memory)> owner(letters, H5free_memory);
      texts.emplace_back(owner ? owner.get() : "");
    }
    return texts;
  }
  const std::size_t length = H5Tget_size(type.id());
  std::string padded(length * count, '\0');
  check(H5Aread(attribute.id(), type.id(), padded.data()));
  for (Index i = 0; i < count; ++i) {
    std::string& text = texts.emplace_back(padded, i * length, length);
    text.resize(std::min(length, text.find('\0')));
    if (H5Tget_strpad(type.id()) == H5T_STR_SPACEPAD) text.resize(text.find_last_not_of(' ') + 1);
  }
  return texts;
}

std::optional<Attribute> read_attribute(const Handle& object, const std::string& name) {
  const Handle attribute(H5Aopen(object.id(), name.c_str(), H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute.id()));
  const Handle space(H5Aget_space(attribute.id()));
  const Index count = check(H5Sget_simple_extent_npoints(space.id()));
  const H5T_class_t type_class = H5Tget_class(type.id());

  if (type_class == H5T_STRING && count > 0)
    return fmt::format("{}", fmt::join(read_strings(attribute, type, count), ":"));
  if (type_class == H5T_FLOAT && count == 1) {
    double number = 0;
    check(H5Aread(attribute.id(), H5T_NATIVE_DOUBLE, &number));
    return number;
  }
  if (type_class != H5T_INTEGER || count == 0) return {};
  Shape numbers(count);
  check(H5Aread(attribute.id(), H5T_NATIVE_INT64, numbers.data()));
  if (hdf5::shape_of(space).empty()) return numbers.front();
  return numbers;
}

std::vector<std::string> attribute_names(const Handle& object) {
  const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* names) -> herr_t {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
  };
  std::vector<std::string> names;
  check(H5Aiterate2(object.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names));
  return names;
}

}  // namespace

void write_attributes(const Handle& object, const Attributes& attributes) {
  for (const auto& [name, value] : attributes) write_attribute(object, name, value);
}

Attributes read_attributes(const Handle& object, std::string_view prefix) {
  Attributes attributes;
  for (const std::string& name : attribute_names(object)) {
    if (!name.starts_with(prefix)) continue;
    if (const auto value = read_attribute(object, name)) attributes.emplace(name, *value);
  }
  return attributes;
}

std::string text_attribute(const Handle& object, const char* name) {
  const std::optional<Attribute> value =
      hdf5::has_attribute(object, name) ? read_attribute(object, name) : std::nullopt;
  return value && std::holds_alternative<std::string>(*value) ? std::get<std::string>(*value) : "";
}

}  // namespace weft
