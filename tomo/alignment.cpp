#include "tomo/alignment.hpp"

#include <algorithm>
#include <cmath>

#include "tomo/sources.hpp"

namespace weft::tomo {
namespace {

double middle_of(Index count) { return static_cast<double>(count - 1) / 2; }

std::vector<float> shift_table(const Alignment& alignment, Index projections) {
  std::vector<float> table;
  for (const auto& [right, down] : alignment.shifts)
    table.insert(table.end(), {static_cast<float>(right), static_cast<float>(down)});
  table.resize(2 * projections);
  return table;
}

}  // namespace

Index Alignment::reach(Index rows, Index columns) const {
  constexpr Index kCubicReach = 2;
  if (!moves_images()) return 0;
  double down = 0;
  for (const auto& shift : shifts) down = std::max(down, std::abs(shift[1]));
  return kCubicReach + static_cast<Index>(std::ceil(down + std::abs(std::sin(lean)) * middle_of(columns) +
                                                    (1 - std::cos(lean)) * middle_of(rows)));
}

std::array<double, 2> Alignment::place(Index projection, const Images& image, Index row, Index column) const {
  const auto [right, down] = shifts.empty() ? std::array<double, 2>() : shifts[projection];
  const double u = static_cast<double>(column) - middle_of(image.columns);
  const double v = static_cast<double>(row) - middle_of(image.rows);
  return {middle_of(image.columns) + u * std::cos(lean) + v * std::sin(lean) + right,
          middle_of(image.rows) + v * std::cos(lean) - u * std::sin(lean) + down};
}

Row Alignment::aligned_row(Index projection, const Images& image, Index row) const {
  const auto at = [&](double y, double x) {
    return image.row(
        0, std::clamp<Index>(std::lrint(y), 0,
                             image.rows - 1))[std::clamp<Index>(std::lrint(x), 0, image.columns - 1)];
  };
  Row values;
  for (Index column = 0; column < image.columns; ++column) {
    const auto [x, y] = place(projection, image, row, column);
    const double left = std::floor(x);
    const double top = std::floor(y);
    values.push_back(std::lerp(std::lerp(at(top, left), at(top, left + 1), x - left),
                               std::lerp(at(top + 1, left), at(top + 1, left + 1), x - left), y - top));
  }
  return values;
}

std::vector<KernelSource> alignment_kernels(const Limits& limits) {
  return kernel_sources({"align_images"}, limits);
}

Aligner::Aligner(const Device& device, const Alignment& alignment, Index projections, Index height,
                 Index columns)
    : lean_(alignment.lean),
      height_(height),
      columns_(columns),
      shifts_(upload_table(device, shift_table(alignment, projections))),
      kernels_(device, alignment_kernels(limits_of(device))) {}

void Aligner::apply(Address images, Interval projections, Interval rows, Address aligned) const {
  const Index size = projections.count * rows.count * columns_;
  kernels_.begin({});
  kernels_.launch(0, {}, size, images, shifts_, aligned, projections.first, size, rows.count, columns_,
                  rows.first, height_, static_cast<float>(std::cos(lean_) - 1),
                  static_cast<float>(std::sin(lean_)));
  kernels_.end({});
}

}  // namespace weft::tomo
