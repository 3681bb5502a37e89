#include "tests/cli/rod_test.hpp"
#include "tomo/angles.hpp"

// Each fault must spoil the slice while it is not corrected, and then leave about the error of a scan without
// it.
namespace weft::tomo {
namespace {

class Instrument : public RodTest {
 protected:
  /// With the flats of `scan` in two series around its projections, and translations in pixels of 2 um.
  ScanFile nxtomo(const ScanArrays& scan,
                  const std::map<std::string, std::vector<double>>& translations = {}) {
    using Counts = std::span<const std::uint16_t>;
    const Counts flats = std::get<Counts>(scan.flats);
    const Index pixels = scan.rows * scan.columns;
    std::vector<double> values;
    std::vector<double> keys;
    for (const auto& [key, frames] : {std::pair{2, std::get<Counts>(scan.darks)},
                                      {1, flats.first(flats.size() / 2)},
                                      {0, std::get<Counts>(scan.projections)},
                                      {1, flats.last(flats.size() / 2)}}) {
      values.insert(values.end(), frames.begin(), frames.end());
      keys.resize(values.size() / pixels, key);
    }
    make_file("scan.nx", [&](SampleFile& file) {
      file.add("/e/instrument/detector/data", H5T_STD_U16LE, {std::ssize(keys), scan.rows, scan.columns},
               values);
      file.add_series("/e/instrument/detector/image_key", keys);
      file.add_series("/e/instrument/detector/x_pixel_size", {2}, "um");
      file.add_series("/e/sample/rotation_angle", scan.angles, "rad");
      for (auto [name, places] : translations) {
        for (double& place : places) place *= 2e-3;
        file.add_series("/e/sample/" + name, places, "mm");
      }
    });
    return {folder / "scan.nx"};
  }
};

TEST_F(Instrument, FlatsFromBeforeAndAfterAreInterpolated) {
  GrainRod rod;
  const double clean = error_of(rod, rod.expose());
  rod.beam = [](Index time, Index column) {
    return 1 + static_cast<double>(time) / 150 * (0.1 * std::sin(0.4 * static_cast<double>(column)) - 0.2);
  };
  const ScanArrays scan = rod.expose({-2, 152});
  EXPECT_GT(error_of(rod, scan, {.center = rod.center}), 2 * clean);
  EXPECT_LT(error_of(rod, scan, {.flats_before = 4}), 1.2 * clean);
  EXPECT_LT(error_of(rod, nxtomo(scan)), 1.2 * clean);
  EXPECT_EQ(last.parameters.at("flat_series"), Attribute(Index{2}));
  EXPECT_GT(error_of(rod, nxtomo(scan), {.center = rod.center, .mean_flat = true}), 2 * clean);
  expect_error<UsageError>("only 8 flats", [&] { run(scan, {.flats_before = 8}); });
}

TEST_F(Instrument, AFinePatternThatTheBeamGainsIsNoZinger) {
  GrainRod rod;
  rod.beam = [](Index time, Index column) {
    return 1 + static_cast<double>(time) / 150 * 0.15 * std::sin(static_cast<double>(column) / 3);
  };
  ScanArrays scan = rod.expose({-2, 152});
  const auto flats = std::get<std::span<const std::uint16_t>>(scan.flats);
  for (const Index before : {4, 2}) {
    const std::size_t frame = flats.size() / 8;
    scan.flats = flats.subspan((4 - before) * frame, 2 * before * frame);
    const std::vector<float> kept =
        run(scan, {.center = rod.center, .flats_before = before, .keep_zingers = true}).volume;
    EXPECT_LT(difference(run(scan, {.center = rod.center, .flats_before = before}).volume, kept), 0.01)
        << before;
  }
}

TEST_F(Instrument, ShiftsAreUndoneWhicheverWayTheMotorsPoint) {
  GrainRod rod(150, 24);
  const double clean = error_of(rod, rod.expose(), {}, 12);
  Dice dice(2);
  std::vector<double> left;
  std::vector<double> down;
  std::vector<double> along_beam;
  std::vector<double> table;
  for (std::size_t i = 0; i < rod.angles.size(); ++i) {
    const auto some = [&] { return static_cast<double>(dice.between(-30, 30)) / 10; };
    rod.shifts.push_back({-left.emplace_back(some()), down.emplace_back(some())});
    along_beam.push_back(some());
    table.insert(table.end(), rod.shifts.back().begin(), rod.shifts.back().end());
  }
  ScanArrays scan = rod.expose({0, 0});
  ScanFile file =
      nxtomo(scan, {{"x_translation", along_beam}, {"y_translation", left}, {"z_translation", down}});
  EXPECT_GT(error_of(rod, file, {.center = rod.center, .ignore_translations = true}, 12), 3 * clean);
  EXPECT_LT(error_of(rod, file, {}, 12), 1.3 * clean);
  EXPECT_EQ(last.parameters.at("translations"), Attribute("-y,z"));
  EXPECT_NEAR(number("center"), rod.center, 0.1);
  const std::vector<float> found = last.volume;
  error_of(rod, file, {.translations = "-y, z"}, 12);
  EXPECT_TRUE(last.volume == found);

  make_file("shifts.h5", [&](SampleFile& shifts) { shifts.add("/pixels", H5T_IEEE_F64LE, {150, 2}, table); });
  file.shifts = (folder / "shifts.h5").string() + "::/pixels";
  error_of(rod, file, {}, 12);
  EXPECT_LT(difference(last.volume, found), 1e-4);

  // The stripes stay on the detector while the images move.
  rod.stripes = [](Index /*projection*/, Index column) { return column >= 30 && column < 33 ? 0.9 : 1; };
  scan = rod.expose();
  scan.shifts = rod.shifts;
  EXPECT_GT(error_of(rod, scan, {}, 12), 1.6 * clean);
  EXPECT_LT(error_of(rod, scan, {.rings = true}, 12), 1.3 * clean);
  scan.shifts[7][1] = NAN;
  expect_error<UsageError>("Projection 7 is shifted", [&] { run(scan); });
}

TEST_F(Instrument, ASlowDriftIsFollowedAndAnUnclearOneRefused) {
  GrainRod rod;
  const double clean = error_of(rod, rod.expose());
  std::vector<double> right;
  for (const double angle : rod.angles) rod.shifts.push_back({right.emplace_back(2 * angle), 0});
  EXPECT_LT(error_of(rod, nxtomo(rod.expose({0, 0}), {{"x_translation", right}})), 1.3 * clean);
  EXPECT_EQ(last.parameters.at("translations"), Attribute("x,0"));

  // In either direction, this only moves the sample.
  rod.shifts.clear();
  right.clear();
  for (const double angle : rod.angles) rod.shifts.push_back({right.emplace_back(2 * std::cos(angle)), 0});
  expect_error<UsageError>("as in --translations",
                           [&] { run(nxtomo(rod.expose({0, 0}), {{"x_translation", right}})); });
}

TEST_F(Instrument, AnAxisThatLeansIsFoundAndCorrected) {
  GrainRod rod(150, 64);
  const double clean = error_of(rod, rod.expose(), {}, 8);
  EXPECT_FALSE(last.parameters.contains("lean"));
  for (const double degrees : {1.0, -3.0}) {
    rod.lean = degrees * kDegree;
    const ScanArrays scan = rod.expose();
    EXPECT_GT(error_of(rod, scan, {.center = rod.center, .lean = 0}, 8), 1.5 * clean);
    EXPECT_LT(error_of(rod, scan, {.lean = degrees}, 8), 1.3 * clean);
    EXPECT_LT(error_of(rod, scan, {}, 8), 1.3 * clean);
    EXPECT_NEAR(number("lean"), degrees, 0.15);
    EXPECT_NEAR(number("center"), rod.center, 0.1);
    EXPECT_LT(error_of(rod, scan, {.center = rod.center}, 8), 1.3 * clean);
  }
}

TEST_F(Instrument, PartialAndWideStripesGoAndCleanDataStays) {
  GrainRod rod(300);
  const ScanArrays plain = rod.expose();
  const double clean = error_of(rod, plain);
  EXPECT_LT(error_of(rod, plain, {.ring_width = 15}), 1.1 * clean);
  const auto within = [](Index i, Index first, Index end) { return i >= first && i < end; };
  const std::vector<std::function<double(Index, Index)>> faults{
      [&](Index /*projection*/, Index column) { return within(column, 22, 34) ? 0.9 : 1; },
      [](Index /*projection*/, Index column) { return column == 56 ? 0.93 : 1; },
      [&](Index projection, Index column) {
        return (projection < 120 && column == 30 ? 0.8 : 1) *
               (projection >= 160 && within(column, 66, 69) ? 1.15 : 1);
      },
      [&](Index projection, Index column) {
        return within(projection, 75, 225) && within(column, 58, 68) ? 0.8 : 1;
      },
      [&](Index projection, Index column) { return projection < 125 && within(column, 20, 22) ? 0.93 : 1; },
      // It comes and goes gradually.
      [&](Index projection, Index column) {
        return within(column, 60, 63)
                   ? 1 - 0.2 * std::max(0.0, std::sin(static_cast<double>(projection) / 60 - 1))
                   : 1;
      }};
  for (const auto& stripes : faults) {
    rod.stripes = stripes;
    const ScanArrays scan = rod.expose();
    // Errors add in squares.
    const auto excess = [&](const ReconstructOptions& options) {
      return std::pow(error_of(rod, scan, options), 2) - clean * clean;
    };
    const double before = excess({.center = rod.center});
    EXPECT_GT(before, clean * clean);
    EXPECT_LT(excess({.center = rod.center, .ring_width = 15}), before / 6);
    // With a filter, the stripes are found in the batches of projections.
    const std::vector<float> from_sinograms = last.volume;
    excess({.center = rod.center, .unsharp = Unsharp{1, 0}, .ring_width = 15});
    EXPECT_LT(difference(last.volume, from_sinograms), 1e-3);
  }
}

}  // namespace
}  // namespace weft::tomo
