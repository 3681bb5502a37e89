#include <weftfft/map.hpp>

#include "c/collective.hpp"
#include "graph/pointwise_job.hpp"

using namespace weft;
using namespace weft::c;

struct weftfft_map {
  Map map;
  Backend backend;
};

struct weftfft_reduce {
  Reduce reduce;
  Backend backend;
};

namespace {

std::tuple<Device, std::string, ReduceOptions> read(const weftfft_device* device, const Space& space,
                                                    const weftfft_formulas* pointer) {
  const weftfft_formulas& formulas = given(pointer, "formulas");
  check_reserved(formulas.reserved, "weftfft_formulas");
  return {device_from(device), &given(formulas.text, "text"),
          ReduceOptions{
              arrays_from(formulas.arrays, formulas.array_count, static_cast<int>(space.shape().size())),
              parameters_from(formulas.parameters, formulas.parameter_count), formulas.shells}};
}

// A wrong count reaches the checks that all ranks agree on.
template <class Owner>
std::vector<View> views_for(const Owner& owner, std::span<const weftfft_view> plain, Backend backend) {
  const std::vector<FormulaArray>& arrays = detail::PointwiseJob::of(owner).statements().arrays;
  std::vector<View> views;
  for (const weftfft_view& view : plain)
    views.push_back(
        view_from(view, views.size() < arrays.size() ? arrays[views.size()].element : f32, backend));
  return views;
}

}  // namespace

weftfft_status weftfft_map_create(const weftfft_device* device, const weftfft_space* space,
                                  const weftfft_formulas* formulas, weftfft_map** map) {
  const auto read_all = [&](const Space& on) {
    if (given(formulas, "formulas").shells != 0) fail<UsageError>("A map has no shells.");
    return read(device, on, formulas);
  };
  return create_on(
      space, map, read_all,
      [](const Space& on, const Device& open, const std::string& text, const ReduceOptions& options) {
        return weftfft_map{{open, on, text, {options.arrays, options.parameters}}, open.info().backend};
      });
}

weftfft_status weftfft_map_apply(weftfft_map* map, const weftfft_view* arrays, int count,
                                 weftfft_stream stream) {
  return guarded([&] {
    weftfft_map& self = given(map, "map");
    self.map.apply(views_for(self.map, views_at(arrays, count), self.backend),
                   stream_from(stream, self.backend));
  });
}

weftfft_status weftfft_map_set(weftfft_map* map, const char* parameter, double value) {
  return guarded([&] { given(map, "map").map.set(&given(parameter, "parameter"), value); });
}

weftfft_status weftfft_map_synchronize(weftfft_map* map, double timeout_seconds) {
  return guarded([&] { given(map, "map").map.synchronize(timeout_from(timeout_seconds)); });
}

void weftfft_map_destroy(weftfft_map* map) { delete map; }

weftfft_status weftfft_reduce_create(const weftfft_device* device, const weftfft_space* space,
                                     const weftfft_formulas* formulas, weftfft_reduce** reduce) {
  return create_on(
      space, reduce, [&](const Space& on) { return read(device, on, formulas); },
      [](const Space& on, const Device& open, const std::string& text, const ReduceOptions& options) {
        return weftfft_reduce{{open, on, text, options}, open.info().backend};
      });
}

weftfft_status weftfft_reduce_run(weftfft_reduce* reduce, const weftfft_view* arrays, int count,
                                  double* results, int64_t result_count, weftfft_stream stream) {
  return guarded([&] {
    weftfft_reduce& self = given(reduce, "reduction");
    const std::vector<double> values =
        detail::PointwiseJob::of(self.reduce)
            .reduce(views_for(self.reduce, views_at(arrays, count), self.backend),
                    stream_from(stream, self.backend), results == nullptr ? 0 : result_count);
    put(values, results, "results");
  });
}

weftfft_status weftfft_reduce_set(weftfft_reduce* reduce, const char* parameter, double value) {
  return guarded([&] { given(reduce, "reduction").reduce.set(&given(parameter, "parameter"), value); });
}

void weftfft_reduce_destroy(weftfft_reduce* reduce) { delete reduce; }
