#include "cli/scaling_plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <functional>

#include "core/svg.hpp"
#include "core/text.hpp"

namespace weft::cli {
namespace {

using svg::escaped;
using svg::text_at;

constexpr std::string_view kTitle = "Predicted time and memory against nodes";
constexpr int kPanelWidth = 460;
constexpr int kHeight = 380;
constexpr double kLeft = 64;
constexpr double kRight = kPanelWidth - 24;
constexpr double kTop = 72;
constexpr double kBottom = kHeight - 46;

struct Curve {
  std::string_view label;
  std::string_view colour;
  std::function<double(const ScalingRow&)> value;
};

// A logarithmic axis from one pixel to another.
struct Axis {
  double least;
  double most;
  double first;
  double last;

  [[nodiscard]] double at(double value) const {
    const double part = most > least ? std::log(value / least) / std::log(most / least) : 0.5;
    return std::lerp(first, last, part);
  }
};

std::string panel(const std::vector<ScalingRow>& rows, std::string_view title,
                  const std::vector<Curve>& curves) {
  std::vector<double> values;
  for (const Curve& curve : curves) std::ranges::transform(rows, std::back_inserter(values), curve.value);
  const auto lowest = static_cast<int>(std::floor(std::log10(std::ranges::min(values))));
  const int highest = static_cast<int>(std::floor(std::log10(std::ranges::max(values)))) + 1;
  const Axis across{1.0 * rows.front().nodes, 1.0 * rows.back().nodes, kLeft + 12, kRight - 12};
  const Axis up{std::pow(10, lowest), std::pow(10, highest), kBottom, kTop};

  std::string grid;
  std::string marks = text_at(kLeft, kTop - 10, "start", title, "font-weight='bold'") +
                      text_at((kLeft + kRight) / 2, kBottom + 36, "middle", "nodes");
  for (const ScalingRow& row : rows) {
    grid += fmt::format("M{:.0f} {}V{}", across.at(row.nodes), kTop, kBottom);
    marks += text_at(across.at(row.nodes), kBottom + 19, "middle", std::to_string(row.nodes));
  }
  for (int decade = lowest; decade <= highest; ++decade) {
    const double value = std::pow(10, decade);
    grid += fmt::format("M{} {:.0f}H{}", kLeft, up.at(value), kRight);
    marks += text_at(kLeft - 8, up.at(value) + 4, "end", fmt::format("{:g}", value));
  }
  double label_y = kTop;
  for (const Curve& curve : curves) {
    std::string corners;
    for (const ScalingRow& row : rows) {
      const double x = across.at(row.nodes);
      const double y = up.at(curve.value(row));
      corners += fmt::format("{:.1f},{:.1f} ", x, y);
      marks += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}'/>\n", x, y, curve.colour);
    }
    label_y += 16;
    marks += svg::polyline(corners, curve.colour, "none") +
             text_at(kRight - 8, label_y, "end", curve.label, fmt::format("fill='{}'", curve.colour));
  }
  return svg::frame(kLeft, kTop, kRight, kBottom, grid) + marks;
}

}  // namespace

std::string scaling_plot(const PlanResult& plan) {
  const std::string heading = fmt::format("Predicted, not measured: {} on {}, with ranks placed {} to a node",
                                          describe(plan.transform), escaped(plan.setup.device.name),
                                          plan.scaling.back().ranks_per_node);
  const std::string time = panel(
      plan.scaling, "Predicted time of one transform, ms",
      {{"whole transform", "#0072b2", [](const ScalingRow& row) { return 1e3 * row.predicted.seconds(); }},
       {"passes alone", "#e69f00", [](const ScalingRow& row) { return 1e3 * row.predicted.passes; }}});
  const std::string memory = panel(
      plan.scaling, "Predicted memory on a rank's device, GiB",
      {{"", "#0072b2", [](const ScalingRow& row) { return static_cast<double>(row.device_bytes) / 1_GiB; }}});
  return svg::picture(
      2 * kPanelWidth, kHeight, kTitle,
      fmt::format("{}{}<g transform='translate({} 0)'>\n{}</g>\n",
                  text_at(kLeft, 26, "start", heading, "font-size='14'"), time, kPanelWidth, memory));
}

bool is_scaling_plot(const std::filesystem::path& file) {
  std::string start(1_KiB, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start.starts_with("<svg") &&
         start.find(fmt::format("<title>{}</title>", kTitle)) != std::string::npos;
}

}  // namespace weft::cli
