#include "verify/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/element.hpp"
#include "core/svg.hpp"
#include "core/text.hpp"
#include "device/device_state.hpp"
#include "verify/plot.hpp"

namespace weft::verify {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>weftfft accuracy report</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: white; max-width: 1000px;
       margin: 2em auto; padding: 0 1em; }
h2 { margin-top: 1.8em; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: 13px; margin-bottom: 1em; }
th, td { border: 1px solid #d8d8d8; padding: 3px 8px; text-align: left; vertical-align: top; }
th { background: #f4f4f4; }
.runs td:not(:nth-child(2)) { white-space: nowrap; }
.matrix th, .matrix td { text-align: center; }
.verdict { font-size: 18px; padding: 0.6em 1em; border-radius: 4px; }
.passed { background: #ddf1e0; }
.failed { background: #f9d5d3; font-weight: bold; }
.skipped { background: #fdf0cc; }
code, pre { font-size: 12px; overflow-wrap: anywhere; }
pre { white-space: pre-wrap; margin: 0.2em 0; }
dt { font-weight: bold; margin-top: 0.8em; }
dd { margin-left: 1.5em; }
svg { max-width: 100%; height: auto; }
</style>
<h1>weftfft accuracy report</h1>
)";

// Every string that comes from a results file goes through this.
using svg::escaped;

std::string row(std::string_view tag, const std::vector<std::string>& cells) {
  std::string html = "<tr>";
  for (const std::string& cell : cells) html += fmt::format("<{0}>{1}</{0}>", tag, escaped(cell));
  return html + "</tr>\n";
}

std::string table(std::string_view style, std::string_view rows) {
  return fmt::format("<div class='scroll'><table class='{}'>\n{}</table></div>\n", style, rows);
}

std::string_view style_of(const Tally& tally) {
  if (tally.failed > 0) return "failed";
  return tally.skipped > 0 || tally.passed == 0 ? "skipped" : "passed";
}

std::string verdict(const std::vector<Record>& records) {
  Tally tally;
  for (const Record& record : records) tally.add(record.outcome.status);
  return fmt::format("<p class='verdict {}'>{}</p>\n", style_of(tally), format_tally(tally));
}

std::string hardware(const std::vector<Run>& runs) {
  std::map<std::vector<std::string>, std::set<std::string>> hosts_by_model;
  for (const Run& run : runs) {
    for (const Machine& machine : run.machines) {
      const DeviceInfo& device = machine.device;
      hosts_by_model[{device.name, std::string(name_of(device.backend)), device.driver,
                      format_bytes(device.memory), format_bytes(machine.shared_memory)}]
          .insert(machine.host);
    }
  }
  std::string rows = row("th", {"Device", "Back end", "Driver", "Memory", "Shared memory", "Hosts"});
  for (const auto& [model, hosts] : hosts_by_model) {
    std::vector<std::string> cells = model;
    cells.push_back(*hosts.begin() + (hosts.size() > 1 ? fmt::format(" and {} more", hosts.size() - 1) : ""));
    rows += row("td", cells);
  }
  return table("hardware", rows);
}

std::string versions(const std::vector<Run>& runs) {
  std::string rows = row("th", {"Started", "Command", "Ranks", "weftfft", "FFTW", "MPI"});
  for (const Run& run : runs) {
    rows += row("td", {run.started, run.command, std::to_string(run.machines.size()), run.weftfft, run.fftw,
                       run.mpi});
  }
  return table("runs", rows);
}

std::string cell(const Tally& tally) {
  if (tally.total() == 0) return "<td></td>";
  std::string text = std::to_string(tally.passed);
  if (tally.failed > 0) text += fmt::format("<br>{} failed", tally.failed);
  if (tally.skipped > 0) text += fmt::format("<br>{} skipped", tally.skipped);
  return fmt::format("<td class='{}'>{}</td>", style_of(tally), text);
}

// Kinds against precision, number of axes and placement.
std::string matrix(const std::vector<const Record*>& records) {
  std::set<std::string> columns;
  std::map<Kind, std::map<std::string, Tally>> tallies;
  std::map<Kind, double> share_of_bound;
  for (const Record* record : records) {
    const Transform& transform = record->what.transform;
    const Kind kind = leading_kind(transform);
    const std::string column = fmt::format("{} {}D {}", name_of(real_of(transform.element)),
                                           transform.shape.size(), name_of(record->what.placement));
    columns.insert(column);
    tallies[kind][column].add(record->outcome.status);
    if (const auto errors = worst_errors(record->outcome))
      share_of_bound[kind] =
          std::max(share_of_bound[kind], bounded_error(record->what, *errors) / bound_of(record->what));
  }
  std::string rows = fmt::format("<tr><th>Kind</th><th>{}</th><th>Worst error over bound</th></tr>\n",
                                 fmt::join(columns, "</th><th>"));
  for (auto& [kind, by_column] : tallies) {
    rows += fmt::format("<tr><th>{}</th>", name_of(kind));
    for (const std::string& column : columns) rows += cell(by_column[column]);
    rows += fmt::format("<td>{}</td></tr>\n",
                        share_of_bound.contains(kind) ? fmt::format("{:.2g}", share_of_bound[kind]) : "");
  }
  return table("matrix", rows);
}

std::string setting_of(const Record& record) {
  std::string text = record.device;
  if (record.setup.backend) text += fmt::format(", {}", name_of(*record.setup.backend));
  if (record.setup.mode) text += fmt::format(", {}", name_of(*record.setup.mode));
  if (record.setup.shared_memory)
    text += ", shared memory capped at " + format_bytes(*record.setup.shared_memory);
  if (!record.what.transform.modes.empty()) text += ", with modes";
  if (record.what.tolerance) text += ", under a tolerance";
  return record.what.spread ? text + ", across ranks" : text;
}

std::string matrices(const std::vector<Record>& records) {
  std::map<std::string, std::vector<const Record*>> by_setting;
  for (const Record& record : records) by_setting[setting_of(record)].push_back(&record);
  std::string html =
      "<p>The cases that passed, out of place and in place. A case passes when, forward and inverse, its "
      "largest error is below the bound, and the guard bands and an out-of-place source are untouched. Under "
      "a tolerance, its L2 error must be below that instead, and the plots leave it out.</p>\n";
  for (const auto& [setting, its_records] : by_setting)
    html += fmt::format("<h3>{}</h3>\n{}", escaped(setting), matrix(its_records));
  return html;
}

std::string case_list(std::string_view title, Status status, const std::vector<Record>& records) {
  constexpr Index kMostListed = 500;
  Index count = 0;
  std::string entries;
  for (const Record& record : records) {
    if (record.outcome.status != status || ++count > kMostListed) continue;
    entries +=
        fmt::format("<dt>{}</dt><dd>{}<pre>{}</pre><code>{}</code></dd>\n", escaped(title_of(record.what)),
                    escaped(setting_of(record)), escaped(record.outcome.cause), escaped(record.repeat));
  }
  if (count == 0) return {};
  const std::string rest =
      count > kMostListed ? fmt::format("<p>The results files hold {} more.</p>\n", count - kMostListed) : "";
  return fmt::format("<h2>{}</h2>\n<dl>\n{}</dl>\n{}", title, entries, rest);
}

}  // namespace

std::string html_report(const Results& results) {
  const std::vector<Record>& records = results.records;
  std::string html = std::string(kHead) + verdict(records);
  html += "<h2>Hardware and versions</h2>\n" + hardware(results.runs) + versions(results.runs);
  html += "<h2>Cases</h2>\n" + matrices(records);
  html += "<h2>Error against size</h2>\n" + error_plots(records);
  html += case_list("Failed", Status::failed, records) + case_list("Skipped", Status::skipped, records);
  return html + "</html>\n";
}

}  // namespace weft::verify
