#include "io/dataset_choice.hpp"

#include "io/attributes.hpp"
#include "io/reader.hpp"
#include "tests/io/shared_folder.hpp"
#include "tests/support/expect_error.hpp"

namespace weft {
namespace {

using hdf5::Handle;
using Fill = std::function<void(SampleFile&)>;

class DatasetChoice : public SharedFolderTest {
 protected:
  std::string chosen_from(const Fill& fill) {
    make_file("a.h5", fill);
    return DatasetReader(comm, {folder / "a.h5"}).location().dataset;
  }
  void expect_refusal(const std::string& words, const Fill& fill) {
    expect_error<UsageError>(words, [&] { chosen_from(fill); });
  }
};

Fill arrays(const Shape& first, const Shape& second) {
  return [=](SampleFile& file) {
    file.declare("/title", H5T_C_S1, {40, 40});
    file.declare("/first", H5T_IEEE_F32LE, first);
    file.declare("/second", H5T_IEEE_F32LE, second);
  };
}

void add_plot(SampleFile& file, const std::string& group, const std::string& signal) {
  file.add(group + "/background", {9, 9, 9});
  file.label(group, "NX_class", "NXdata");
  if (!signal.empty()) file.label(group, "signal", signal, H5T_STR_NULLPAD);
}

TEST_F(DatasetChoice, TakesTheOnlyArrayBesideScalarsAndShortLists) {
  EXPECT_EQ(chosen_from(arrays({}, {5})), "/second");
  EXPECT_EQ(chosen_from(arrays({11}, {10, 10})), "/second");
  EXPECT_EQ(chosen_from(arrays({30, 30, 30}, {200})), "/first");
}

TEST_F(DatasetChoice, RefusesWhereAnotherArrayCouldBeMeant) {
  expect_refusal("\n  /second  1000\n  /first  3x3", arrays({3, 3}, {1000}));
  expect_refusal("Name a dataset", arrays({64, 64}, {1000}));
  expect_refusal("Name a dataset", arrays({1000, 3}, {1000}));
  expect_refusal("Name a dataset", arrays({50, 50, 50}, {2, 2}));
  expect_refusal("Name a dataset", arrays({1000}, {3}));
  expect_refusal("/first may be the data, and is empty", arrays({0, 10, 12}, {10, 12}));
}

TEST_F(DatasetChoice, ADanglingLinkNeverLeavesTheMask) {
  for (const std::string link : {"/entry/data", "/exchange/data"}) {
    expect_refusal(link + " is a link to gone.h5::/data", [&](SampleFile& file) {
      file.add_external_link(link, {"gone.h5", "/data"});
      file.add("/entry/pixel_mask", {10, 12});
    });
  }
}

TEST_F(DatasetChoice, TakesTheProjectionsOfDataExchange) {
  const auto scan = [](SampleFile& file) {
    file.add("/exchange/data", {2, 3});
    file.add("/exchange/data_dark", {4, 3});
    file.add_soft_link("/other_detector", "/nowhere");
  };
  EXPECT_EQ(chosen_from(scan), "/exchange/data");
}

TEST_F(DatasetChoice, FollowsTheSignalOfNexus) {
  const auto nexus = [](SampleFile& file) {
    file.add("/entry/instrument/counts", {7});
    file.add_soft_link("/entry/plot/counts", "/entry/instrument/counts");
    add_plot(file, "/entry/plot", "counts");
    file.add_external_link("/entry/other_detector", {"gone.h5", "/data"});
  };
  EXPECT_EQ(chosen_from(nexus), "/entry/plot/counts");
  expect_refusal("Either /entry/plot/counts or /data", [&](SampleFile& file) {
    nexus(file);
    file.add("/data", {7});
  });
  expect_refusal("/entry/plot/counts is a link to gone.h5", [](SampleFile& file) {
    add_plot(file, "/entry/plot", "counts");
    file.add_external_link("/entry/plot/counts", {"gone.h5", "/data"});
  });
  const auto old_style = [](SampleFile& file) {
    add_plot(file, "/entry/plot", "");
    write_attributes(file.declare("/entry/plot/counts", H5T_IEEE_F32LE, {7}), {{"signal", Index{1}}});
  };
  EXPECT_EQ(chosen_from(old_style), "/entry/plot/counts");
}

TEST_F(DatasetChoice, OfSeveralSignalsTakesOnlyTheDefault) {
  const auto with_defaults = [](const std::string& entry, const std::string& plot) {
    return [=](SampleFile& file) {
      for (const char* group : {"/a/x", "/b/x", "/b/y"}) add_plot(file, group, "background");
      if (!entry.empty()) file.label("/", "default", entry);
      if (!plot.empty()) file.label("/b", "default", plot);
    };
  };
  EXPECT_EQ(chosen_from(with_defaults("b", "y")), "/b/y/background");
  EXPECT_EQ(chosen_from(with_defaults("a", "y")), "/a/x/background");
  expect_refusal("Both /b/x/background and /b/y/background", with_defaults("b", ""));
  expect_refusal("are NeXus signals", with_defaults("", "y"));
}

TEST_F(DatasetChoice, PassesOverTheCoordinatesOfNetcdf) {
  const auto climate = [](SampleFile& file) {
    file.add("/temperature", {2, 3, 2});
    file.label("/temperature", "coordinates", "lat lon");
    for (const char* name : {"/lat", "/lon", "/time_bounds"}) file.add(name, {3, 2});
    file.add("/time", {20});
    file.label("/time", "CLASS", "DIMENSION_SCALE", H5T_STR_NULLTERM);
    file.label("/time", "bounds", "time_bounds");
  };
  EXPECT_EQ(chosen_from(climate), "/temperature");
}

TEST_F(DatasetChoice, AnArrayOfStringsIsOneAttribute) {
  make_file("a.h5", [](SampleFile& file) {
    const std::array names{"angle", ".", "x"};
    for (const std::size_t size : {H5T_VARIABLE, std::size_t{5}}) {
      const Handle type(H5Tcopy(H5T_C_S1));
      hdf5::check(H5Tset_size(type.id(), size));
      const Handle attribute(H5Acreate2(file.id(), size == 5 ? "fixed" : "variable", type.id(),
                                        hdf5::space_of(Shape{3}).id(), H5P_DEFAULT, H5P_DEFAULT));
      const void* letters = size == 5 ? static_cast<const void*>("angle.\0\0\0\0x\0\0\0") : names.data();
      hdf5::check(H5Awrite(attribute.id(), type.id(), letters));
      EXPECT_EQ(
          text_attribute(Handle(H5Oopen(file.id(), "/", H5P_DEFAULT)), size == 5 ? "fixed" : "variable"),
          "angle:.:x");
    }
  });
}

}  // namespace
}  // namespace weft
