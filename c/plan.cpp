#include <tuple>
#include <variant>

#include "c/collective.hpp"
#include "c/options.hpp"
#include "c/values.hpp"
#include "core/box.hpp"
#include "core/element.hpp"
#include "core/transform.hpp"

using namespace weft;
using namespace weft::c;

struct weftfft_plan {
  template <class AnyPlan>
  weftfft_plan(AnyPlan made, const Device& device, Residence residence, Shape widths,
               const TransformFormulas& formulas)
      : report(made.report()),
        plan(std::move(made)),
        backend(device.info().backend),
        memory(residence == Residence::device ? std::optional(backend) : std::nullopt),
        ghosts(std::move(widths)) {
    std::visit(
        [&](const auto& any) {
          for (const NamedArray& array : formulas.input_arrays)
            elements[array.name] = array.element.value_or(any.input_element());
          for (const NamedArray& array : formulas.output_arrays)
            elements[array.name] = array.element.value_or(any.output_element());
        },
        plan);
  }

  std::string report;
  std::variant<LocalPlan, Plan> plan;
  Backend backend;
  /// Whose memory the caller's arrays are.
  std::optional<Backend> memory;
  Shape ghosts;
  /// Of the formulas' arrays.
  std::map<std::string, Element> elements;
};

namespace {

Transform transform_from(const weftfft_transform* pointer) {
  const weftfft_transform& transform = given(pointer, "transform");
  check_reserved(transform.reserved, "weftfft_transform");
  return {shape_from(transform.shape, transform.axes), kinds_from(transform.kinds),
          element_from(transform.element), enum_from(transform.norm, Norm::none, "weftfft_norm"),
          transform.modes != nullptr ? shape_from(transform.modes, transform.axes) : Shape()};
}

// `call` gets the plan, the input arrays, the output arrays and the stream.
template <class Call>
weftfft_status run(weftfft_plan* handle, std::span<const weftfft_view> inputs,
                   std::span<const weftfft_view> outputs, weftfft_stream stream, const Call& call) {
  const auto views_of = [&](std::span<const weftfft_view> plain, Element element) {
    std::vector<View> views;
    for (const weftfft_view& view : plain) views.push_back(view_from(view, element, handle->memory));
    return views;
  };
  const auto with_plan = [&](auto& plan) {
    call(plan, views_of(inputs, plan.input_element()), views_of(outputs, plan.output_element()),
         stream_from(stream, handle->backend));
  };
  return guarded([&] { std::visit(with_plan, given(handle, "plan").plan); });
}

template <class AnyPlan>
weftfft_plan_info info_of(const AnyPlan& plan, const std::string& report, const Shape& ghosts) {
  weftfft_plan_info info{
      .input_box = box_of(plan.input_box()),
      .output_box = box_of(plan.output_box()),
      .input_bytes = with_ghosts(plan.input_box(), ghosts).size() * bytes_of(plan.input_element()),
      .output_bytes = plan.output_box().size() * bytes_of(plan.output_element()),
      .capacity_bytes = plan.capacity_bytes(),
      .input_element = static_cast<int>(plan.input_element()),
      .output_element = static_cast<int>(plan.output_element()),
      .mode = choice_of(plan.mode()),
      .transport = WEFTFFT_DEFAULT,
      .grid = {1, 1},
      .summary = summary_of(plan.memory(), report)};
  if constexpr (std::is_same_v<AnyPlan, Plan>) {
    info.transport = choice_of(plan.transport());
    info.grid[0] = plan.grid().p;
    info.grid[1] = plan.grid().q;
  }
  return info;
}

}  // namespace

weftfft_status weftfft_plan_create(const weftfft_device* device, MPI_Comm comm,
                                   const weftfft_transform* transform, const weftfft_options* options,
                                   weftfft_plan** plan) {
  const auto read = [&] {
    return std::tuple{device_from(device), transform_from(transform), plan_options(options, transform->axes)};
  };
  return create_together(
      comm, plan, read, [&](const Device& open, const Transform& what, const Options& how) {
        return weftfft_plan(Plan(open, comm, what, how), open, how.residence, how.ghosts, how.formulas);
      });
}

weftfft_status weftfft_plan_create_f(const weftfft_device* device, MPI_Fint comm,
                                     const weftfft_transform* transform, const weftfft_options* options,
                                     weftfft_plan** plan) {
  return from_fortran(comm, plan, [&](MPI_Comm plain) {
    return weftfft_plan_create(device, plain, transform, options, plan);
  });
}

weftfft_status weftfft_plan_create_local(const weftfft_device* device, const weftfft_transform* transform,
                                         const weftfft_options* options, weftfft_plan** plan) {
  return create(plan, [&] {
    const Device& open = device_from(device);
    const Transform what = transform_from(transform);
    LocalOptions how = local_options(options, transform->axes);
    // Left to itself, a plan in place on one device would pad the rows of real data.
    if (how.placement == Placement::in_place) how.input_layout.strides = dense_strides(checked(what).shape);
    return weftfft_plan(LocalPlan(open, what, how), open, how.residence, how.ghosts, how.formulas);
  });
}

weftfft_status weftfft_plan_describe(const weftfft_plan* plan, weftfft_plan_info* info) {
  return guarded([&] {
    given(info, "info") = std::visit(
        [&](const auto& any) { return info_of(any, plan->report, plan->ghosts); }, given(plan, "plan").plan);
  });
}

weftfft_status weftfft_plan_forward(weftfft_plan* plan, weftfft_view input, weftfft_view output,
                                    weftfft_stream stream) {
  return weftfft_plan_forward_fields(plan, &input, &output, 1, stream);
}

weftfft_status weftfft_plan_inverse(weftfft_plan* plan, weftfft_view output, weftfft_view input,
                                    weftfft_stream stream) {
  return weftfft_plan_inverse_fields(plan, &output, &input, 1, stream);
}

weftfft_status weftfft_plan_forward_fields(weftfft_plan* plan, const weftfft_view* inputs,
                                           const weftfft_view* outputs, int count, weftfft_stream stream) {
  return run(
      plan, views_at(inputs, count), views_at(outputs, count), stream,
      [](auto& any, const auto& in, const auto& out, Stream queue) { any.forward_fields(in, out, queue); });
}

weftfft_status weftfft_plan_inverse_fields(weftfft_plan* plan, const weftfft_view* outputs,
                                           const weftfft_view* inputs, int count, weftfft_stream stream) {
  return run(
      plan, views_at(inputs, count), views_at(outputs, count), stream,
      [](auto& any, const auto& in, const auto& out, Stream queue) { any.inverse_fields(out, in, queue); });
}

weftfft_status weftfft_plan_forward_adjoint(weftfft_plan* plan, weftfft_view output, weftfft_view input,
                                            weftfft_stream stream) {
  return run(plan, {&input, 1}, {&output, 1}, stream,
             [](auto& any, const auto& in, const auto& out, Stream queue) {
               any.forward_adjoint(out[0], in[0], queue);
             });
}

weftfft_status weftfft_plan_inverse_adjoint(weftfft_plan* plan, weftfft_view input, weftfft_view output,
                                            weftfft_stream stream) {
  return run(plan, {&input, 1}, {&output, 1}, stream,
             [](auto& any, const auto& in, const auto& out, Stream queue) {
               any.inverse_adjoint(in[0], out[0], queue);
             });
}

weftfft_status weftfft_plan_set(weftfft_plan* plan, const char* parameter, double value) {
  return guarded([&] {
    std::visit([&](auto& any) { any.set(&given(parameter, "parameter"), value); }, given(plan, "plan").plan);
  });
}

weftfft_status weftfft_plan_set_array(weftfft_plan* plan, const char* name, weftfft_view array) {
  return guarded([&] {
    weftfft_plan& self = given(plan, "plan");
    const auto found = self.elements.find(&given(name, "name"));
    const View view = view_from(array, found != self.elements.end() ? found->second : f32, self.backend);
    std::visit([&](auto& any) { any.set_array(name, view); }, self.plan);
  });
}

weftfft_status weftfft_plan_frequencies(const weftfft_plan* plan, int axis, double spacing,
                                        double* frequencies) {
  return guarded([&] {
    put(std::visit([&](const auto& any) { return any.frequencies(axis, spacing); }, given(plan, "plan").plan),
        frequencies, "frequencies");
  });
}

weftfft_status weftfft_plan_space(const weftfft_plan* plan, weftfft_space** space) {
  return create(space, [&] {
    return std::visit([](const auto& any) { return weftfft_space{any.space()}; }, given(plan, "plan").plan);
  });
}

weftfft_status weftfft_plan_spectrum(const weftfft_plan* plan, weftfft_space** space) {
  return create(space, [&] {
    return std::visit([](const auto& any) { return weftfft_space{any.spectrum()}; },
                      given(plan, "plan").plan);
  });
}

weftfft_status weftfft_plan_synchronize(weftfft_plan* plan, double timeout_seconds) {
  return guarded([&] {
    std::visit([&](auto& any) { any.synchronize(timeout_from(timeout_seconds)); }, given(plan, "plan").plan);
  });
}

weftfft_status weftfft_plan_close(weftfft_plan* plan) {
  return guarded([&] { std::visit([](auto& any) { any.close(); }, given(plan, "plan").plan); });
}

void weftfft_plan_destroy(weftfft_plan* plan) { delete plan; }
