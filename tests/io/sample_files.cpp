#include "tests/io/sample_files.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <sstream>

#include "core/arithmetic.hpp"
#include "core/element.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using hdf5::check;
using hdf5::Handle;

Handle pair_type(const std::string& first, const std::string& second, hid_t member) {
  Handle type(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(member)));
  check(H5Tinsert(type.id(), first.c_str(), 0, member));
  check(H5Tinsert(type.id(), second.c_str(), H5Tget_size(member), member));
  return type;
}

}  // namespace

ScratchFolder::ScratchFolder() {
  std::string name = fs::temp_directory_path() / "weftfft-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail<IoError>("Cannot make the folder {}.", name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::string content_of(const fs::path& file) {
  std::ostringstream content;
  content << std::ifstream(file, std::ios::binary).rdbuf();
  return content.str();
}

void write_text(const fs::path& file, const std::string& text) {
  if (!(std::ofstream(file) << text << std::flush)) fail<IoError>("Cannot write {}.", file.string());
}

fs::path data_folder() {
  const char* chosen = std::getenv("WEFTFFT_TEST_DATA");
  return fs::absolute(chosen == nullptr ? WEFTFFT_DEFAULT_TEST_DATA : chosen);
}

std::vector<double> counting(Index count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0.0);
  return values;
}

SampleFile::SampleFile(const fs::path& path)
    : file_(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)),
      links_(hdf5::property_list(H5P_LINK_CREATE)) {
  check(H5Pset_create_intermediate_group(links_.id(), 1));
}

Handle SampleFile::declare(const std::string& path, hid_t type, const Shape& shape, hid_t creation) {
  const Handle space = hdf5::space_of(shape);
  return Handle(H5Dcreate2(id(), path.c_str(), type, space.id(), links_.id(), creation, H5P_DEFAULT));
}

void SampleFile::add(const std::string& path, hid_t type, const Shape& shape,
                     const std::vector<double>& values, hid_t creation) {
  const Handle dataset = declare(path, type, shape, creation);
  check(H5Dwrite(dataset.id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
}

void SampleFile::add(const std::string& path, const Shape& shape) {
  add(path, H5T_IEEE_F32LE, shape, counting(product(shape)));
}

void SampleFile::add_pairs(const std::string& path, const std::string& first, const std::string& second,
                           hid_t member_type, const std::vector<double>& values) {
  const Handle dataset = declare(path, pair_type(first, second, member_type).id(), {std::ssize(values) / 2});
  const Handle given = pair_type(first, second, H5T_NATIVE_DOUBLE);
  check(H5Dwrite(dataset.id(), given.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
}

void SampleFile::add_virtual(const std::string& path, const std::vector<Location>& sources, Index rows,
                             Index columns) {
  const Shape shape{rows * std::ssize(sources), columns};
  const Handle creation = hdf5::property_list(H5P_DATASET_CREATE);
  const Handle target = hdf5::space_of(shape);
  const Handle origin = hdf5::space_of(Shape{rows, columns});
  std::array<hsize_t, 2> start{};
  const std::array count{static_cast<hsize_t>(rows), static_cast<hsize_t>(columns)};
  for (const Location& source : sources) {
    check(H5Sselect_hyperslab(target.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    check(
        H5Pset_virtual(creation.id(), target.id(), source.file.c_str(), source.dataset.c_str(), origin.id()));
    start[0] += rows;
  }
  declare(path, H5T_IEEE_F32LE, shape, creation.id());
}

void SampleFile::label(const std::string& path, const std::string& name, const std::string& text,
                       std::optional<H5T_str_t> padding) {
  const std::string padded = text + std::string(3, padding == H5T_STR_SPACEPAD ? ' ' : '\0');
  const char* letters = padded.c_str();
  const Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type.id(), padding ? padded.size() : H5T_VARIABLE));
  if (padding) check(H5Tset_strpad(type.id(), *padding));
  const Handle attribute(H5Acreate_by_name(id(), path.c_str(), name.c_str(), type.id(),
                                           hdf5::space_of(Shape{}).id(), H5P_DEFAULT, H5P_DEFAULT,
                                           H5P_DEFAULT));
  check(H5Awrite(attribute.id(), type.id(), padding ? letters : static_cast<const void*>(&letters)));
}

void SampleFile::add_series(const std::string& path, const std::vector<double>& values,
                            const std::string& units) {
  add(path, H5T_IEEE_F64BE, values.size() == 1 ? Shape{} : Shape{std::ssize(values)}, values);
  if (!units.empty()) label(path, "units", units);
}

void SampleFile::add_soft_link(const std::string& path, const std::string& target) {
  check(H5Lcreate_soft(target.c_str(), id(), path.c_str(), links_.id(), H5P_DEFAULT));
}

void SampleFile::add_external_link(const std::string& path, const Location& target) {
  check(H5Lcreate_external(target.file.c_str(), target.dataset.c_str(), id(), path.c_str(), links_.id(),
                           H5P_DEFAULT));
}

Handle chunks_of(const Shape& chunk) {
  Handle creation = hdf5::property_list(H5P_DATASET_CREATE);
  const std::vector<hsize_t> extents(chunk.begin(), chunk.end());
  check(H5Pset_chunk(creation.id(), static_cast<int>(extents.size()), extents.data()));
  return creation;
}

Handle gzip_chunks(const Shape& chunk) {
  Handle creation = chunks_of(chunk);
  check(H5Pset_deflate(creation.id(), 4));
  return creation;
}

StoredArray read_stored(const Location& location) {
  const Handle file(H5Fopen(location.file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  const Handle dataset(H5Dopen2(file.id(), location.dataset.c_str(), H5P_DEFAULT));
  const Handle type(H5Dget_type(dataset.id()));
  const auto is = [&](hid_t other) { return check(H5Tequal(type.id(), other)) > 0; };
  const auto read = [&](hid_t as, void* values) {
    check(H5Dread(dataset.id(), as, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  };

  const Shape shape = hdf5::shape_of(hdf5::space_of(dataset));
  for (const Element precision : {f32, f64}) {
    const hid_t real = precision == f32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    if (is(real)) {
      std::vector<double> values(product(shape));
      read(H5T_NATIVE_DOUBLE, values.data());
      return {shape, precision, {values.begin(), values.end()}};
    }
    if (is(pair_type("r", "i", real).id())) {
      Numbers values(product(shape));
      read(pair_type("r", "i", H5T_NATIVE_DOUBLE).id(), values.data());
      return {shape, complex_of(precision), values};
    }
  }
  fail<IoError>("{} has a type that weftfft does not write.", format_location(location));
}

GreyImage decode_png(const std::string& bytes) {
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  if (png_image_begin_read_from_memory(&header, bytes.data(), bytes.size()) != 0) {
    header.format = PNG_FORMAT_GRAY;
    GreyImage image{header.height, header.width, std::vector<std::uint8_t>(PNG_IMAGE_SIZE(header))};
    if (png_image_finish_read(&header, nullptr, image.pixels.data(), 0, nullptr) != 0) return image;
  }
  fail<IoError>("Not a PNG: {}", header.message);
}

}  // namespace weft
