#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>

#include "device/digest.hpp"
#include "graph/tilings.hpp"
#include "tests/device/scratch.hpp"
#include "tests/local/trial.hpp"
#include "tests/support/test_device.hpp"

namespace weft {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr double kNever = INFINITY;

TEST(Tilings, ChangesThatGainAddUp) {
  int calls = 0;
  const auto seconds = [&](const Limits& limits) {
    ++calls;
    if (limits.fusion_rank == 1) return kNever;
    return (limits.fusion_bytes == 0 ? 1 : 2) * (limits.largest_radix == 16 ? 0.9 : 1) *
           (limits.widest_run > 0 ? 0.999 : 1);
  };
  EXPECT_EQ(fastest_tiling({.fusion_bytes = 1_MiB}, seconds), "apart, small radices");
  EXPECT_EQ(calls, kTilingsTried);
  EXPECT_EQ(fastest_tiling({}, [](const Limits&) { return 1.0; }), "default");
  EXPECT_EQ(fastest_tiling({}, [](const Limits&) { return kNever; }), std::nullopt);
}

TEST(Tilings, OnlyWholeNamesCount) {
  const Limits limits = with_tiling({.fusion_bytes = 1_MiB}, "far apart, small radices, unknown");
  EXPECT_EQ(limits.fusion_bytes, 1_MiB);
  EXPECT_EQ(limits.largest_radix, 16);
}

class Tuning : public testing::Test {
 protected:
  void replace_winners(std::string_view tiling) const {
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
      if (entry.path().extension() != ".tuning") continue;
      std::string subject;
      std::ifstream file(entry.path());
      std::getline(std::getline(file, subject), subject);
      std::ofstream(entry.path()) << "weftfft tiling 1\n" << subject << '\n' << tiling << '\n';
    }
  }

  const ScratchFolder folder;
  const ScratchVariable cache{"WEFTFFT_CACHE_DIR", folder.path().c_str()};
  const Transform transform{{3, 30}, {Kind::none, Kind::c2c}};
};

// Files in this format are out in the world. Never change it: add a test for the next one.
TEST_F(Tuning, VersionOneOpensAndDamageIsIgnored) {
  const std::filesystem::path file = folder.path() / (digest("tiling of x") + ".tuning");
  std::ofstream(file) << "\xEF\xBB\xBFweftfft tiling 1 \r\ntiling of x\r\n Apart ,large blocks\r\n";
  EXPECT_EQ(recall_tiling("x"), "apart, large blocks");
  for (const char* text :
       {"weftfft tiling 2\ntiling of x\napart\n", "weftfft tiling 1\ntiling of x\napart, far\n",
        "weftfft tiling 1\ntiling of x\n", ""}) {
    std::ofstream(file) << text;
    EXPECT_EQ(recall_tiling("x"), std::nullopt) << text;
  }
}

TEST_F(Tuning, ADeviceWithAPaddedNameIsRemembered) {
  remember_tiling("opencl Some CPU  ", "apart");
  EXPECT_EQ(recall_tiling("opencl Some CPU  "), "apart");
}

TEST_F(Tuning, TimesOnceAndThenTakesWhatIsRemembered) {
  EXPECT_THAT(expect_right(transform, {.tune = true}), HasSubstr("tuning: timed now"));
  replace_winners("small radices");
  EXPECT_THAT(expect_right(transform, {.tune = true}),
              AllOf(HasSubstr("radices 6*5"), HasSubstr("tuning: remembered")));
  EXPECT_THAT(expect_right(transform), AllOf(HasSubstr("radices 30"), Not(HasSubstr("tuning"))));
}

// Two stages need a table that one does not.
TEST_F(Tuning, TakesNoSlowerModeForARememberedTiling) {
  const Transform real{{30, 200, 4}, {Kind::c2c, Kind::none, Kind::r2c}};
  const Bytes needed = LocalPlan(test_device(), real).memory().device_total();
  EXPECT_EQ(LocalPlan(test_device(), real, {.tune = true}).mode(), Mode::fast);
  replace_winners("small radices");
  EXPECT_GT(LocalPlan(test_device(), real, {.tune = true}).memory().device_total(), needed);
  EXPECT_EQ(LocalPlan(test_device(), real, {.memory_budget = needed, .tune = true}).mode(), Mode::fast);
}

TEST_F(Tuning, KeepsTheBudgetBesideArraysThatExist) {
  const Bytes needed = LocalPlan(test_device(), transform).memory().device_total();
  const LocalPlan plan(test_device(), transform,
                       {.memory_budget = needed, .arrays_allocated = true, .tune = true});
  EXPECT_THAT(plan.report(), HasSubstr("tuning: none"));
}

}  // namespace
}  // namespace weft
