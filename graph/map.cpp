#include <weftfft/map.hpp>

#include "graph/pointwise_job.hpp"

namespace weft {

using detail::PointwiseJob;

Map::Map(const Device& device, const Space& space, std::string_view formulas, const MapOptions& options)
    : job_(std::make_unique<PointwiseJob>(device, space, formulas,
                                          ReduceOptions{options.arrays, options.parameters}, false)) {}

Map::Map(Map&& other) noexcept = default;
Map& Map::operator=(Map&& other) noexcept = default;
Map::~Map() = default;

void Map::apply(const std::vector<View>& arrays, Stream stream) {
  PointwiseJob::of(*this).apply(arrays, stream);
}
void Map::set(std::string_view parameter, double value) { PointwiseJob::of(*this).set(parameter, value); }
void Map::synchronize(Timeout timeout) { PointwiseJob::of(*this).synchronize(timeout); }

Reduce::Reduce(const Device& device, const Space& space, std::string_view formulas,
               const ReduceOptions& options)
    : job_(std::make_unique<PointwiseJob>(device, space, formulas, options, true)) {}

Reduce::Reduce(Reduce&& other) noexcept = default;
Reduce& Reduce::operator=(Reduce&& other) noexcept = default;
Reduce::~Reduce() = default;

std::vector<double> Reduce::run(const std::vector<View>& arrays, Stream stream) {
  return PointwiseJob::of(*this).reduce(arrays, stream);
}
void Reduce::set(std::string_view parameter, double value) { PointwiseJob::of(*this).set(parameter, value); }

}  // namespace weft
