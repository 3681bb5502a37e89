#include "verify/report.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "verify/plot.hpp"

namespace weft::verify {
namespace {

using testing::HasSubstr;
using testing::Not;

Record record_of(Index length, Status status, double error = 1e-7) {
  return {.what = {checked({.shape = {length}})},
          .outcome = {.status = status, .forward = Measurement{{error, error}}}};
}

TEST(Report, CountsEachStatusApart) {
  const std::string page =
      html_report({.records = {record_of(2, Status::passed), record_of(3, Status::passed),
                               record_of(4, Status::failed), record_of(5, Status::skipped)}});
  EXPECT_THAT(page, HasSubstr("<p class='verdict failed'>2 passed, 1 failed, 1 skipped</p>"));
  EXPECT_THAT(page, HasSubstr("<td class='failed'>2<br>1 failed<br>1 skipped</td>"));
  EXPECT_THAT(page, HasSubstr("<dt>4 c2c f32 out-of-place backward</dt>"));
}

TEST(Report, HoldsACaseToItsToleranceAndDoesNotPlotIt) {
  Record record = record_of(4, Status::passed);
  record.what.tolerance = 1e-3;
  record.outcome.forward = Measurement{{.l2 = 2e-5, .largest = 7e-5}};
  const std::string page = html_report({.records = {record}});
  EXPECT_THAT(page, HasSubstr("under a tolerance</h3>"));
  EXPECT_THAT(page, HasSubstr("<td>0.02</td>"));
  EXPECT_EQ(error_plots(std::vector{record}), error_plots({}));
}

TEST(Report, NoCasesAreNoSuccess) { EXPECT_THAT(html_report({}), Not(HasSubstr("verdict passed"))); }

TEST(Report, TextFromResultsStaysText) {
  const std::string text = "<script>&'";
  Record record = record_of(4, Status::failed);
  record.device = record.repeat = record.outcome.cause = text;
  const Machine machine{.host = text, .device = {.name = text, .driver = text}};
  const std::string page = html_report({{{text, text, text, text, text, {machine}}}, {record}});
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page, HasSubstr("&lt;script&gt;&amp;&#39;"));
}

TEST(Plot, ZeroAndInfinityLandOnTheEdges) {
  const std::vector records{record_of(1, Status::passed, 0), record_of(100, Status::failed, INFINITY)};
  const std::string svg = error_plots(records);
  EXPECT_THAT(svg, HasSubstr("d='M58 254h0'"));
  EXPECT_THAT(svg, HasSubstr("d='M484 30h0'"));
}

TEST(Plot, StaysSmallForManyCases) {
  std::vector<Record> records;
  for (Index n = 1; n <= 50'000; ++n)
    records.push_back(record_of(n, Status::passed, 1e-7 + 1e-9 * static_cast<double>(n % 97)));
  EXPECT_LT(error_plots(records).size(), 200'000);
}

}  // namespace
}  // namespace weft::verify
