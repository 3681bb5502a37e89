#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <weftfft/types.hpp>

#include "io/hdf5.hpp"

namespace weft {

/// An integer, a list of integers, a float or a string.
using Attribute = std::variant<Index, Shape, double, std::string>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// Numbers take 64 bits, and strings are UTF-8 of variable length, as h5py writes them.
void write_attributes(const hdf5::Handle& object, const Attributes& attributes);

/// The attributes whose names start with `prefix`, but for any of other types. An array of strings comes as
/// one string, joined with ':', which is how older NeXus files write such lists.
Attributes read_attributes(const hdf5::Handle& object, std::string_view prefix);

/// Empty if the attribute is absent, or is no string.
std::string text_attribute(const hdf5::Handle& object, const char* name);

}  // namespace weft
