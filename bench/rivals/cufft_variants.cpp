#include "bench/cufft.hpp"
#include "bench/rivals/libraries.hpp"

namespace weft::bench {

std::vector<Variant> cufft_variants(const Device& device, const Transform& transform, const View& data) {
  constexpr std::size_t kMostAxes = 3;
  if (device.info().backend != Backend::cuda || is_real_to_real(transform.kinds.back()) ||
      transform.shape.size() > 1 + kMostAxes)
    return {};
  return {[=](Direction direction) -> Fft {
    return [data, plan = std::make_shared<Cufft>(device, transform, direction)] { plan->run(data, data); };
  }};
}

}  // namespace weft::bench
