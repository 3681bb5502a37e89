#include "c/options.hpp"

#include <algorithm>

#include "c/values.hpp"
#include "dist/options.hpp"

namespace weft::c {
namespace {

std::optional<Box> optional_box(const weftfft_box* box, int axes) {
  return box != nullptr ? std::optional(box_from(*box, axes)) : std::nullopt;
}

TransformFormulas formulas_from(const weftfft_transform_formulas* formulas, int axes) {
  if (formulas == nullptr) return {};
  check_reserved(formulas->reserved, "weftfft_transform_formulas");
  const auto text = [](const char* pointer) { return pointer != nullptr ? pointer : ""; };
  return {text(formulas->forward_load),
          text(formulas->forward_store),
          text(formulas->inverse_load),
          text(formulas->inverse_store),
          arrays_from(formulas->input_arrays, formulas->input_array_count, axes),
          arrays_from(formulas->output_arrays, formulas->output_array_count, axes),
          parameters_from(formulas->parameters, formulas->parameter_count)};
}

// Of the options that only some classes have, refuses those that are set and that `subject` does not take.
Options options_for(const weftfft_options* options, int axes, std::string_view subject,
                    std::initializer_list<std::string_view> taken) {
  Options all = plan_options(options, axes);
  const auto check = [&](std::string_view name, bool is_set) {
    if (is_set && std::ranges::count(taken, name) == 0)
      fail<UsageError>("The option '{}' does not apply to {}.", name, subject);
  };
  check("output_box", all.output_box.has_value());
  check("output_like_input", all.output_like_input);
  check("placement", all.placement != Placement::out_of_place);
  check("residence", all.residence != Residence::device);
  check("grid", all.grid.has_value());
  check("transport", all.transport.has_value());
  check("input_box", all.input_box.has_value());
  check("tune", all.tune);
  check("tolerance", all.tolerance.has_value());
  check("whole_axes", !all.whole_axes.empty());
  check("mode", all.mode.has_value());
  check("ghosts", !all.ghosts.empty());
  check("formulas", options != nullptr && options->formulas != nullptr);
  return all;
}

}  // namespace

Options plan_options(const weftfft_options* options, int axes) {
  if (options == nullptr) return {};
  check_reserved(options->reserved, "weftfft_options");
  const Grid grid{options->grid[0], options->grid[1]};
  return {.placement = enum_from(options->placement, Placement::in_place, "weftfft_placement"),
          .residence = enum_from(options->residence, Residence::host, "weftfft_residence"),
          .memory_budget = budget_from(options->memory_budget),
          .host_budget = budget_from(options->host_budget),
          .arrays_allocated = options->arrays_allocated != 0,
          .mode = choice_from(options->mode, Mode::streamed, "weftfft_mode"),
          .workspace =
              options->workspace != nullptr ? std::optional(options->workspace->workspace) : std::nullopt,
          .grid = grid != Grid{0, 0} ? std::optional(grid) : std::nullopt,
          .transport = choice_from(options->transport, Transport::mpi, "weftfft_transport"),
          .input_box = optional_box(options->input_box, axes),
          .output_box = optional_box(options->output_box, axes),
          .output_like_input = options->output_like_input != 0,
          .tune = options->tune != 0,
          .whole_axes = axes_in(options->whole_axes),
          .tolerance = options->tolerance != 0 ? std::optional(options->tolerance) : std::nullopt,
          .ghosts = ghosts_from(options->ghosts, axes),
          .formulas = formulas_from(options->formulas, axes)};
}

LocalOptions local_options(const weftfft_options* options, int axes) {
  return local_options_of(options_for(options, axes, "a plan on one device",
                                      {"placement", "residence", "tune", "mode", "ghosts", "formulas"}));
}

FilterOptions filter_options(const weftfft_options* options, int axes) {
  return filter_options_of(options_for(options, axes, "a filter",
                                       {"placement", "residence", "grid", "transport", "input_box", "tune",
                                        "whole_axes", "tolerance", "mode"}));
}

RedistributeOptions redistribute_options(const weftfft_options* options, int axes) {
  return redistribute_options_of(
      options_for(options, axes, "a redistribution", {"transport", "tolerance", "mode"}));
}

NufftOptions nufft_options(const weftfft_options* options, int axes, std::optional<Index> points) {
  const Options all = options_for(options, axes, "a non-uniform transform", {"grid", "transport"});
  if (all.host_budget || all.arrays_allocated || all.workspace)
    fail<UsageError>("Of the options about memory, only 'memory_budget' applies to a non-uniform transform.");
  return nufft_options_of(all, points);
}

tomo::ProjectorOptions projector_options(const weftfft_options* options) {
  const Options all = options_for(options, 3, "a projector", {"residence", "transport"});
  if (all.arrays_allocated || all.workspace)
    fail<UsageError>("Of the options about memory, only the two budgets apply to a projector.");
  return {all.residence, all.memory_budget, all.host_budget, all.transport};
}

HaloOptions halo_options(const weftfft_options* options, int axes, int periodic) {
  std::vector<bool> flags(axes);
  for (const int axis : axes_in(periodic)) {
    if (axis >= axes) fail<UsageError>("Axis {} is to be periodic, and the space has {} axes.", axis, axes);
    flags[axis] = true;
  }
  return halo_options_of(options_for(options, axes, "a halo", {"transport"}), flags);
}

}  // namespace weft::c
