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
  weftfft_plan(AnyPlan made, const Device& device, Residence residence)
      : report(made.report()),
        plan(std::move(made)),
        backend(device.info().backend),
        memory(residence == Residence::device ? std::optional(backend) : std::nullopt) {}

  std::string report;
  std::variant<LocalPlan, Plan> plan;
  Backend backend;
  /// Whose memory the caller's arrays are.
  std::optional<Backend> memory;
};

namespace {

Transform transform_from(const weftfft_transform* pointer) {
  const weftfft_transform& transform = given(pointer, "transform");
  check_reserved(transform.reserved, "weftfft_transform");
  return {shape_from(transform.shape, transform.axes), kinds_from(transform.kinds),
          element_from(transform.element), enum_from(transform.norm, Norm::none, "weftfft_norm"),
          transform.modes != nullptr ? shape_from(transform.modes, transform.axes) : Shape()};
}

weftfft_status run(weftfft_plan* handle, Direction direction, weftfft_view input, weftfft_view output,
                   weftfft_stream stream) {
  const auto call = [&](auto& plan) {
    const View in = view_from(input, plan.input_element(), handle->memory);
    const View out = view_from(output, plan.output_element(), handle->memory);
    const Stream queue = stream_from(stream, handle->backend);
    direction == Direction::forward ? plan.forward(in, out, queue) : plan.inverse(out, in, queue);
  };
  return guarded([&] { std::visit(call, given(handle, "plan").plan); });
}

template <class AnyPlan>
weftfft_plan_info info_of(const AnyPlan& plan, const std::string& report) {
  weftfft_plan_info info{.input_box = box_of(plan.input_box()),
                         .output_box = box_of(plan.output_box()),
                         .input_bytes = plan.input_box().size() * bytes_of(plan.input_element()),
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
  return create_together(comm, plan, read,
                         [&](const Device& open, const Transform& what, const Options& how) {
                           return weftfft_plan(Plan(open, comm, what, how), open, how.residence);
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
    return weftfft_plan(LocalPlan(open, what, how), open, how.residence);
  });
}

weftfft_status weftfft_plan_describe(const weftfft_plan* plan, weftfft_plan_info* info) {
  return guarded([&] {
    given(info, "info") =
        std::visit([&](const auto& any) { return info_of(any, plan->report); }, given(plan, "plan").plan);
  });
}

weftfft_status weftfft_plan_forward(weftfft_plan* plan, weftfft_view input, weftfft_view output,
                                    weftfft_stream stream) {
  return run(plan, Direction::forward, input, output, stream);
}

weftfft_status weftfft_plan_inverse(weftfft_plan* plan, weftfft_view output, weftfft_view input,
                                    weftfft_stream stream) {
  return run(plan, Direction::inverse, input, output, stream);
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
