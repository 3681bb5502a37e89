#include <tuple>

#include "c/collective.hpp"
#include "c/options.hpp"
#include "c/values.hpp"
#include "core/element.hpp"

using namespace weft;
using namespace weft::c;

struct weftfft_filter {
  weftfft_filter(Filter made, const Device& device, const Filtering& filtering)
      : filter(std::move(made)), report(filter.report()), backend(device.info().backend) {
    const auto* array = std::get_if<MultiplierArray>(&filtering.multiplier);
    const bool is_complex = array != nullptr && *array == MultiplierArray::complex;
    multiplier_element = is_complex ? complex_of(filter.element()) : real_of(filter.element());
  }

  [[nodiscard]] View view(weftfft_view array) const {
    return view_from(array, filter.element(),
                     filter.mode() == Mode::streamed ? std::nullopt : std::optional(backend));
  }

  Filter filter;
  std::string report;
  Backend backend;
  Element multiplier_element;
};

namespace {

std::variant<Formula, MultiplierArray> multiplier_from(const weftfft_filtering& filtering) {
  const auto array = choice_from(filtering.multiplier, MultiplierArray::complex, "weftfft_multiplier");
  if (!array)
    return Formula{&given(filtering.formula, "formula"),
                   parameters_from(filtering.parameters, filtering.parameter_count)};
  if (filtering.formula != nullptr || filtering.parameter_count != 0)
    fail<UsageError>("The multiplier is an array, so it takes no formula and no parameters.");
  return *array;
}

Filtering filtering_from(const weftfft_filtering* pointer) {
  const weftfft_filtering& plain = given(pointer, "filtering");
  check_reserved(plain.reserved, "weftfft_filtering");
  Filtering filtering{shape_from(plain.shape, plain.axes),
                      kinds_from(plain.kinds),
                      element_from(plain.element),
                      multiplier_from(plain),
                      shape_from(plain.padded_shape, plain.axes),
                      enum_from(plain.padding, Padding::symmetric, "weftfft_padding")};
  for (int axis = 0; axis < plain.axes; ++axis) {
    if (plain.padded_shape[axis] == 0) filtering.padded_shape[axis] = plain.shape[axis];
  }
  if (plain.data_start != nullptr) filtering.data_start = shape_from(plain.data_start, plain.axes);
  return filtering;
}

std::tuple<Device, Filtering, FilterOptions> read(const weftfft_device* device,
                                                  const weftfft_filtering* filtering,
                                                  const weftfft_options* options) {
  return {device_from(device), filtering_from(filtering), filter_options(options, filtering->axes)};
}

}  // namespace

weftfft_status weftfft_filter_create(const weftfft_device* device, MPI_Comm comm,
                                     const weftfft_filtering* filtering, const weftfft_options* options,
                                     weftfft_filter** filter) {
  return create_together(
      comm, filter, [&] { return read(device, filtering, options); },
      [&](const Device& open, const Filtering& what, const FilterOptions& how) {
        return weftfft_filter(Filter(open, comm, what, how), open, what);
      });
}

weftfft_status weftfft_filter_create_f(const weftfft_device* device, MPI_Fint comm,
                                       const weftfft_filtering* filtering, const weftfft_options* options,
                                       weftfft_filter** filter) {
  return from_fortran(comm, filter, [&](MPI_Comm plain) {
    return weftfft_filter_create(device, plain, filtering, options, filter);
  });
}

weftfft_status weftfft_filter_create_local(const weftfft_device* device, const weftfft_filtering* filtering,
                                           const weftfft_options* options, weftfft_filter** filter) {
  return create(filter, [&] {
    const auto [open, what, how] = read(device, filtering, options);
    return weftfft_filter(Filter(open, what, how), open, what);
  });
}

weftfft_status weftfft_filter_describe(const weftfft_filter* filter, weftfft_filter_info* info) {
  return guarded([&] {
    const Filter& made = given(filter, "filter").filter;
    given(info, "info") = {box_of(made.box()),
                           box_of(made.spectrum_box()),
                           made.box().size() * bytes_of(made.element()),
                           static_cast<int>(made.element()),
                           choice_of(made.mode()),
                           summary_of(made.memory(), filter->report)};
  });
}

weftfft_status weftfft_filter_set(weftfft_filter* filter, const char* parameter, double value) {
  return guarded([&] { given(filter, "filter").filter.set(&given(parameter, "parameter"), value); });
}

weftfft_status weftfft_filter_set_multiplier(weftfft_filter* filter, weftfft_view multiplier) {
  return guarded([&] {
    weftfft_filter& self = given(filter, "filter");
    self.filter.set_multiplier(view_from(multiplier, self.multiplier_element, self.backend));
  });
}

weftfft_status weftfft_filter_apply(weftfft_filter* filter, weftfft_view input, weftfft_view output,
                                    weftfft_stream stream) {
  return guarded([&] {
    weftfft_filter& self = given(filter, "filter");
    self.filter.apply(self.view(input), self.view(output), stream_from(stream, self.backend));
  });
}

weftfft_status weftfft_filter_adjoint(weftfft_filter* filter, weftfft_view input, weftfft_view output,
                                      weftfft_stream stream) {
  return guarded([&] {
    weftfft_filter& self = given(filter, "filter");
    self.filter.adjoint(self.view(input), self.view(output), stream_from(stream, self.backend));
  });
}

weftfft_status weftfft_filter_frequencies(const weftfft_filter* filter, int axis, double spacing,
                                          double* frequencies) {
  return guarded(
      [&] { put(given(filter, "filter").filter.frequencies(axis, spacing), frequencies, "frequencies"); });
}

weftfft_status weftfft_filter_space(const weftfft_filter* filter, weftfft_space** space) {
  return create(space, [&] { return weftfft_space{given(filter, "filter").filter.space()}; });
}

weftfft_status weftfft_filter_synchronize(weftfft_filter* filter, double timeout_seconds) {
  return guarded([&] { given(filter, "filter").filter.synchronize(timeout_from(timeout_seconds)); });
}

weftfft_status weftfft_filter_close(weftfft_filter* filter) {
  return guarded([&] { given(filter, "filter").filter.close(); });
}

void weftfft_filter_destroy(weftfft_filter* filter) { delete filter; }

weftfft_status weftfft_next_fast_length(int64_t least, weftfft_kind kind, int64_t* length) {
  return guarded([&] {
    given(length, "length") =
        next_fast_length(least, choice_from(kind, Kind::dst4, "weftfft_kind").value_or(Kind::c2c));
  });
}
