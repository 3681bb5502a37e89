#include "verify/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/element.hpp"
#include "core/svg.hpp"
#include "core/text.hpp"

namespace weft::verify {
namespace {

using svg::text_at;

constexpr int kPanelWidth = 500;
constexpr int kPanelHeight = 300;
constexpr int kLegendHeight = 36;
constexpr double kLeft = 58;
constexpr double kRight = kPanelWidth - 16;
constexpr double kTop = 30;
constexpr double kBottom = kPanelHeight - 46;

struct Series {
  std::string_view label;
  std::string_view colour;
  double dot_size;
  double opacity;
};
constexpr std::array<Series, 3> kSeries{{{"a prime factor above 13", "#e69f00", 3, 0.7},
                                         {"smooth lengths", "#0072b2", 3, 0.7},
                                         {"failed", "#c00000", 7, 1}}};

// The plots show rounding errors, against bounds that do not hold under a tolerance.
bool is_plotted(const Record& record) {
  return record.outcome.status != Status::skipped && !record.what.tolerance;
}

std::size_t series_of(const Record& record) {
  if (record.outcome.status == Status::failed) return 2;
  return has_smooth_lengths(record.what.transform) ? 1 : 0;
}

std::string power_of_ten(int exponent) {
  return fmt::format("10<tspan dy='-5' font-size='9'>{}{}</tspan>", exponent < 0 ? "&#8722;" : "",
                     std::abs(exponent));
}

// A stroke of no length is a dot, in far fewer bytes than a circle.
std::string dots(const Series& series, std::string_view path) {
  return fmt::format(
      "<path stroke='{}' stroke-width='{}' stroke-opacity='{}' stroke-linecap='round' d='{}'/>\n",
      series.colour, series.dot_size, series.opacity, path);
}

/// One measure of error in one precision, on logarithmic axes.
class Panel {
 public:
  Panel(Element precision, double Errors::* measure, int size_decades)
      : precision_(precision),
        measure_(measure),
        size_decades_(size_decades),
        lowest_(is_double(precision) ? -17 : -8) {}

  [[nodiscard]] std::string draw(std::span<const Record> records) const {
    const std::string_view what =
        measure_ == &Errors::l2 ? "relative L2 error" : "max|error| / max|reference|";
    return text_at(kLeft, kTop - 10, "start", fmt::format("{}: {}", name_of(precision_), what),
                   "font-weight='bold'") +
           axes() + points(records) + limits();
  }

 private:
  static constexpr double kErrorDecades = 3.5;

  [[nodiscard]] double x_of(double points) const {
    return kLeft + (kRight - kLeft) * std::log10(points) / size_decades_;
  }
  // What lies outside, such as zero or infinity, is drawn on the edge.
  [[nodiscard]] double y_of(double error) const {
    return kBottom - (kBottom - kTop) * std::clamp((std::log10(error) - lowest_) / kErrorDecades, 0.0, 1.0);
  }

  [[nodiscard]] std::string axes() const {
    std::string labels = text_at((kLeft + kRight) / 2, kBottom + 36, "middle", "points in one transform");
    std::string grid;
    for (int decade = 0; decade <= size_decades_; ++decade) {
      const double x = x_of(std::pow(10, decade));
      grid += fmt::format("M{:.0f} {}V{}", x, kTop, kBottom);
      labels += text_at(x, kBottom + 19, "middle", power_of_ten(decade));
    }
    for (int decade = lowest_; decade < lowest_ + kErrorDecades; ++decade) {
      const double y = y_of(std::pow(10, decade));
      grid += fmt::format("M{} {:.0f}H{}", kLeft, y, kRight);
      labels += text_at(kLeft - 8, y + 4, "end", power_of_ten(decade));
    }
    return svg::frame(kLeft, kTop, kRight, kBottom, grid) + labels;
  }

  // Cases that fall on one pixel share a dot, so the picture stays small however many there are.
  [[nodiscard]] std::string points(std::span<const Record> records) const {
    std::array<std::set<std::pair<long, long>>, kSeries.size()> pixels;
    for (const Record& record : records) {
      const Transform& transform = record.what.transform;
      if (real_of(transform.element) != precision_ || !is_plotted(record)) continue;
      const Errors errors = worst_errors(record.outcome).value_or(Errors{INFINITY, INFINITY});
      pixels[series_of(record)].emplace(std::lround(x_of(static_cast<double>(points_of(transform)))),
                                        std::lround(y_of(errors.*measure_)));
    }
    std::string svg;
    for (std::size_t series = 0; series < kSeries.size(); ++series) {
      std::string path;
      for (const auto& [x, y] : pixels[series]) path += fmt::format("M{} {}h0", x, y);
      svg += dots(kSeries[series], path);
    }
    return svg;
  }

  [[nodiscard]] std::string limits() const {
    if (measure_ == &Errors::l2) {
      return curve([&](double) { return is_double(precision_) ? 8e-16 : 4e-7; }, "2 3",
                   "aim on smooth lengths", -6);
    }
    return curve([&](double points) { return error_bound(precision_, points, true); }, "none", "bound", 14) +
           curve([&](double points) { return error_bound(precision_, points, false); }, "6 4",
                 "bound with a prime factor above 13", -6);
  }

  template <class Limit>
  [[nodiscard]] std::string curve(Limit limit, std::string_view dashes, std::string_view label,
                                  double label_shift) const {
    std::string corners;
    for (int decade = 0; decade <= size_decades_; ++decade) {
      const double points = std::pow(10, decade);
      corners += fmt::format("{:.1f},{:.1f} ", x_of(points), y_of(limit(points)));
    }
    const double label_y = y_of(limit(std::pow(10, label_shift < 0 ? size_decades_ / 2 : 0))) + label_shift;
    return svg::polyline(corners, "#222", dashes) +
           text_at(kLeft + 6, label_y, "start", label, "font-size='11'");
  }

  Element precision_;
  double Errors::* measure_;
  int size_decades_;
  int lowest_;
};

std::string legend() {
  constexpr double kSpacing = 190;
  std::string svg;
  double x = kLeft;
  for (Series series : kSeries) {
    series.dot_size = 8;
    svg += dots(series, fmt::format("M{} 18h0", x + 4)) + text_at(x + 14, 22, "start", series.label);
    x += kSpacing;
  }
  return svg + text_at(2 * kPanelWidth - 16, 22, "end", "Each dot is the worse of forward and inverse.",
                       "fill='#666'");
}

}  // namespace

std::string error_plots(std::span<const Record> records) {
  Index most_points = 100;
  for (const Record& record : records) {
    if (is_plotted(record)) most_points = std::max(most_points, points_of(record.what.transform));
  }
  const int size_decades = static_cast<int>(std::ceil(std::log10(static_cast<double>(most_points))));

  std::string content = legend();
  for (const Element precision : {f32, f64}) {
    for (const auto measure : {&Errors::largest, &Errors::l2}) {
      content +=
          fmt::format("<g transform='translate({} {})'>\n{}</g>\n", is_double(precision) ? kPanelWidth : 0,
                      kLegendHeight + (measure == &Errors::l2 ? kPanelHeight : 0),
                      Panel(precision, measure, size_decades).draw(records));
    }
  }
  return svg::picture(2 * kPanelWidth, 2 * kPanelHeight + kLegendHeight, "Error against size", content);
}

}  // namespace weft::verify
