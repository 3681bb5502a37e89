#include "tomo/axis_transform.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/local_graph.hpp"
#include "tomo/checks.hpp"
#include "tomo/sources.hpp"

namespace weft::tomo {
namespace {

// The values of a run that one thread takes, so that their loads wait together.
constexpr Index kPoints = 4;

const LocalOptions kBetweenBuffers{.placement = Placement::overwrite_input, .arrays_allocated = true};

struct Entry {
  Index to;
  Index from;
  double weight;
  bool conjugates = false;
};

std::vector<Entry> transposed(std::vector<Entry> entries) {
  for (Entry& entry : entries) std::swap(entry.to, entry.from);
  return entries;
}

AxisTransform::Matrix matrix_of(const Device& device, Index layers, std::vector<Entry> entries) {
  std::ranges::stable_sort(entries, {}, &Entry::to);
  std::vector<std::int32_t> starts(layers + 1);
  std::vector<std::int32_t> sources;
  std::vector<std::array<float, 2>> weights;
  for (const Entry& entry : entries) {
    ++starts[entry.to + 1];
    sources.push_back(static_cast<std::int32_t>(entry.from));
    const auto weight = static_cast<float>(entry.weight);
    weights.push_back({weight, entry.conjugates ? -weight : weight});
  }
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  return {layers, upload_table(device, starts), upload_table(device, sources), upload_table(device, weights)};
}

Bytes matrix_bytes(Index layers, Index entries) { return (layers + 1 + 3 * entries) * Bytes{sizeof(float)}; }

// The middle layer goes to place 0 of the period.
std::vector<Entry> padding_of(const LayerStack& stack, bool is_of_volume) {
  const std::vector<float> gains = is_of_volume
                                       ? gains_for(stack.layers, stack.period)
                                       : std::vector(stack.layers, 1 / static_cast<float>(stack.period));
  std::vector<Entry> entries;
  entries.reserve(stack.layers);
  for (Index layer = 0; layer < stack.layers; ++layer)
    entries.push_back({(layer - stack.layers / 2 + stack.period) % stack.period, layer, gains[layer]});
  return entries;
}

// Cells beyond either end of the half spectrum are the conjugates of their mirror images.
std::vector<Entry> resampling_of(const PlanePlan& plan) {
  const Index period = plan.volume.period;
  const double step =
      std::cos(plan.tilt) * static_cast<double>(period) / static_cast<double>(plan.scan.period);
  std::vector<Entry> entries;
  for (Index plane = 0; plane < plan.planes().length; ++plane) {
    const double place = static_cast<double>(plane) * step;
    for (Index tap = 0; tap < kTaps; ++tap) {
      const Index cell = static_cast<Index>(place) - kTaps / 2 + 1 + tap;
      const Index stored = std::min(std::abs(cell), period - cell);
      entries.push_back({plane, stored, weight_at(static_cast<double>(cell) - place), stored != cell});
    }
  }
  return entries;
}

// The way back has a forward transform in place of an inverse one, and the reverse. An inverse counts all but
// the two ends of a half spectrum twice, so these factors make the whole way an exact adjoint.
std::vector<Entry> weighted_back(std::vector<Entry> entries, const PlanePlan& plan) {
  const auto count = [](Index k, const LayerStack& stack) {
    return k == 0 || 2 * k == stack.period ? 1.0 : 2.0;
  };
  for (Entry& entry : entries) entry.weight *= count(entry.to, plan.scan) / count(entry.from, plan.volume);
  return transposed(std::move(entries));
}

}  // namespace

std::vector<KernelSource> axis_kernels(const Limits& limits) {
  return kernel_sources({"mix_layers"}, limits, {{"POINTS", std::to_string(kPoints)}});
}

AxisTransform::AxisTransform(const Device& device, const PlanePlan& plan, bool is_of_volume)
    : stack_(is_of_volume ? plan.volume : plan.scan),
      block_(plan.block),
      padding_(matrix_of(device, stack_.period, padding_of(stack_, is_of_volume))),
      cropping_(matrix_of(device, stack_.layers, transposed(padding_of(stack_, is_of_volume)))),
      plan_(device, plan.transform_of(stack_), kBetweenBuffers),
      kernels_(device, axis_kernels(limits_of(device))) {
  if (!is_of_volume) return;
  const std::vector<Entry> entries = resampling_of(plan);
  resampling_ = {matrix_of(device, plan.planes().length, entries),
                 matrix_of(device, stack_.period / 2 + 1, weighted_back(entries, plan))};
}

Bytes AxisTransform::device_bytes(const PlanePlan& plan, Limits limits) {
  limits.largest_allocation = kAnyBytes;
  const Index planes = plan.planes().length;
  Bytes sum = matrix_bytes(planes, kTaps * planes) + matrix_bytes(plan.volume.period / 2 + 1, kTaps * planes);
  for (const LayerStack& stack : {plan.volume, plan.scan}) {
    const MemoryUse use =
        transform_graph(plan.transform_of(stack), kBetweenBuffers, limits, kAnyBytes).memory;
    sum += use.workspace + use.tables + matrix_bytes(stack.period, stack.layers) +
           matrix_bytes(stack.layers, stack.layers);
  }
  return sum;
}

void AxisTransform::mix(const Matrix& matrix, const LineBlock& from, const LineBlock& to, Index length,
                        Stream stream) const {
  kernels_.launch(0, stream, matrix.layers * from.lines * ceil_div(length, kPoints), from.start, to.start,
                  matrix.starts, matrix.sources, matrix.weights, matrix.layers, from.lines, length,
                  from.layer_pitch, from.line_pitch, to.layer_pitch, to.line_pitch);
}

// What a short block leaves of a layer goes through the transform too. No other value depends on it.
void AxisTransform::to_planes(const LineBlock& block, std::span<const View, 2> buffers, Stream stream) {
  const Index length = stack_.line_length;
  const auto spectrum = [&](const View& buffer) { return LineBlock{address_of(buffer), 1, 2 * block_}; };
  mix(padding_, block, {address_of(buffers[1]), block.lines, block_, length}, length, stream);
  plan_.forward(buffers[1].as(f32), buffers[0], stream);
  if (resampling_)
    mix(resampling_->front(), spectrum(buffers[0]), spectrum(buffers[1]), 2 * block.lines * length, stream);
}

void AxisTransform::from_planes(std::span<const View, 2> buffers, const LineBlock& block, Stream stream) {
  const Index length = stack_.line_length;
  const auto spectrum = [&](const View& buffer) { return LineBlock{address_of(buffer), 1, 2 * block_}; };
  if (resampling_)
    mix(resampling_->back(), spectrum(buffers[1]), spectrum(buffers[0]), 2 * block.lines * length, stream);
  plan_.inverse(buffers[0], buffers[1].as(f32), stream);
  mix(cropping_, {address_of(buffers[1]), block.lines, block_, length}, block, length, stream);
}

}  // namespace weft::tomo
