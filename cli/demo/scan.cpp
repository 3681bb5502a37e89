// weftfft-scan FILE PROJECTIONSxROWSxCOLUMNS [--tilt DEGREES]
//
// Simulates an NXtomo scan of some spheres, in 16-bit counts. With a tilt, it is a whole turn of a flat
// sample.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/program.hpp"
#include "core/box.hpp"
#include "core/number_text.hpp"
#include "core/text.hpp"
#include "io/attributes.hpp"
#include "io/pending_file.hpp"
#include "tomo/angles.hpp"
#include "transpose/agreement.hpp"

namespace weft::cli {
namespace {

using hdf5::check;
using hdf5::Handle;
using tomo::kDegree;

constexpr const char* kFrames = "/entry/instrument/detector/data";
/// A dark and a flat come before the projections.
constexpr Index kReferences = 2;
constexpr float kDark = 100;
constexpr float kBeam = 40'000;

/// In widths of the detector, from its middle. z grows with the rows.
struct Sphere {
  double x, y, z, radius, attenuation;
};

constexpr auto kSpheres = std::to_array<Sphere>({{0, 0, 0, 0.4, 1},
                                                 {0.15, 0.1, 0, 0.1, 2},
                                                 {-0.2, 0.05, -0.03, 0.08, -1},
                                                 {0, -0.25, 0.02, 0.05, 4},
                                                 {-0.05, 0.25, -0.2, 0.06, 3}});

struct Setup {
  Shape shape;
  /// In degrees.
  std::optional<double> tilt;

  [[nodiscard]] double degrees_of(Index frame) const {
    return (tilt ? 360 : 180) * static_cast<double>(std::max<Index>(0, frame - kReferences)) /
           static_cast<double>(shape[0]);
  }

  // With a tilt, three layers that lie over each other: a ring, a cross, and a few larger spheres.
  [[nodiscard]] std::vector<Sphere> spheres() const {
    if (!tilt) return {kSpheres.begin(), kSpheres.end()};
    std::vector<Sphere> all;
    for (int i = 0; i < 24; ++i)
      all.push_back({0.3 * std::cos(15 * i * kDegree), 0.3 * std::sin(15 * i * kDegree), -0.06, 0.02, 8});
    for (int i = -5; i <= 5; ++i) all.push_back({0.06 * i, 0, 0, 0.02, 8});
    for (const int i : {-5, -4, -3, -2, -1, 1, 2, 3, 4, 5}) all.push_back({0, 0.06 * i, 0, 0.02, 8});
    all.insert(all.end(),
               {{0.15, 0.12, 0.06, 0.04, 5}, {-0.2, 0.16, 0.06, 0.03, 5}, {0.08, -0.2, 0.06, 0.035, 5}});
    return all;
  }
};

// The axis is a hundredth of the width right of the middle column. `down` counts rows from the middle one.
void add_shadow(const Sphere& sphere, double angle, double tilt, double down, std::vector<float>& row) {
  const auto width = static_cast<double>(row.size());
  const double level =
      sphere.z * std::cos(tilt) + (sphere.y * std::cos(angle) - sphere.x * std::sin(angle)) * std::sin(tilt);
  const double square = std::pow(sphere.radius * width, 2) - std::pow(down - level * width, 2);
  if (square <= 0) return;
  const double middle = width * (0.51 + sphere.x * std::cos(angle) + sphere.y * std::sin(angle));
  const auto last = static_cast<Index>(std::min(width - 1, middle + std::sqrt(square)));
  for (auto column = static_cast<Index>(middle - std::sqrt(square)); column <= last; ++column) {
    const double half_chord =
        std::sqrt(std::max(0.0, square - std::pow(static_cast<double>(column) - middle, 2)));
    row[column] += static_cast<float>(2 * half_chord * sphere.attenuation / width);
  }
}

std::vector<std::uint16_t> frame_of(Index frame, const Setup& setup) {
  const Shape& shape = setup.shape;
  const std::vector<Sphere> spheres = frame >= kReferences ? setup.spheres() : std::vector<Sphere>();
  std::vector<std::uint16_t> counts;
  std::vector<float> row(shape[2]);
  for (Index y = 0; y < shape[1]; ++y) {
    std::ranges::fill(row, 0.0F);
    const Index down = y - shape[1] / 2;
    for (const Sphere& sphere : spheres)
      add_shadow(sphere, setup.degrees_of(frame) * kDegree, setup.tilt.value_or(0) * kDegree,
                 static_cast<double>(down), row);
    const float beam = frame == 0 ? 0 : kBeam;
    for (const float attenuation : row)
      counts.push_back(static_cast<std::uint16_t>(std::lrint(kDark + beam * std::exp(-attenuation))));
  }
  return counts;
}

// All of the file but the frames' values.
void describe_scan(const std::filesystem::path& path, const Setup& setup) {
  const Shape& shape = setup.shape;
  Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), "H5Fcreate");
  const Handle links = hdf5::property_list(H5P_LINK_CREATE);
  check(H5Pset_create_intermediate_group(links.id(), 1), "H5Pset_create_intermediate_group");
  const Handle creation = hdf5::property_list(H5P_DATASET_CREATE);
  check(H5Pset_alloc_time(creation.id(), H5D_ALLOC_TIME_EARLY), "H5Pset_alloc_time");
  check(H5Pset_fill_time(creation.id(), H5D_FILL_TIME_NEVER), "H5Pset_fill_time");
  const auto declare = [&](const char* name, hid_t type, const Shape& extents) {
    return Handle(H5Dcreate2(file.id(), name, type, hdf5::space_of(extents).id(), links.id(), creation.id(),
                             H5P_DEFAULT),
                  "H5Dcreate2");
  };
  const auto add = [&](const char* name, hid_t type, const std::vector<double>& values,
                       const std::string& units) {
    const Handle dataset = declare(name, type, {std::ssize(values)});
    check(H5Dwrite(dataset.id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()),
          "H5Dwrite");
    if (!units.empty()) write_attributes(dataset, {{"units", units}});
  };

  const Index frames = kReferences + shape[0];
  std::vector<double> keys{2, 1};
  keys.resize(frames);
  std::vector<double> angles;
  for (Index frame = 0; frame < frames; ++frame) angles.push_back(setup.degrees_of(frame));
  add("/entry/instrument/detector/image_key", H5T_STD_U8LE, keys, "");
  add("/entry/sample/rotation_angle", H5T_IEEE_F64LE, angles, "degree");
  add("/entry/instrument/beam/incident_energy", H5T_IEEE_F64LE, {30}, "keV");
  add("/entry/instrument/detector/distance", H5T_IEEE_F64LE, {50}, "mm");
  add("/entry/instrument/detector/x_pixel_size", H5T_IEEE_F64LE, {1.5}, "um");
  declare(kFrames, H5T_STD_U16LE, {frames, shape[1], shape[2]}).close();
  file.close();
}

void simulate(const Communicator& comm, const Words& arguments) {
  constexpr Index kLongest = 16'384;
  const std::optional<double> tilt =
      arguments.size() == 4 && arguments[2] == "--tilt" ? read_number<double>(arguments[3]) : std::nullopt;
  const bool is_complete = arguments.size() == 2 || std::abs(tilt.value_or(90)) < 90;
  const Setup setup{is_complete ? parse_shape(arguments[1]) : Shape(), tilt};
  const Shape& shape = setup.shape;
  if (shape.size() != 3 || std::ranges::min(shape) < 1 || std::ranges::max(shape) > kLongest) {
    fail<UsageError>(
        "Usage: weftfft-scan FILE PROJECTIONSxROWSxCOLUMNS [--tilt DEGREES], with each extent from 1 to {}, "
        "and a tilt between -90 and 90",
        kLongest);
  }
  const Box all = whole({kReferences + shape[0], shape[1], shape[2]});

  check_destination(comm, {arguments[0]}, {});
  PendingFile file(comm, {arguments[0]}, all.size() * Bytes{sizeof(std::uint16_t)});
  together(comm, [&] {
    hdf5::silence();
    if (comm.rank() == 0) describe_scan(file.temporary_path(), setup);
  });
  Handle shared = together(comm, [&] { return hdf5::open_for_all(comm, file.temporary_path()); });
  together(comm, [&] {
    const Handle frames(H5Dopen2(shared.id(), kFrames, H5P_DEFAULT), "H5Dopen2");
    for (Index frame = comm.rank(); frame < all.shape[0]; frame += comm.size()) {
      const Box box = slice(all, 0, frame, all.shape[0]);
      check(H5Dwrite(frames.id(), H5T_NATIVE_UINT16, hdf5::space_of(box.shape).id(),
                     hdf5::selection_of(frames, box).id(), H5P_DEFAULT, frame_of(frame, setup).data()),
            "H5Dwrite");
    }
  });
  together(comm, [&] { shared.close(); });
  file.commit();
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) { return weft::cli::run_program(argc, argv, weft::cli::simulate); }
