#include "c/options.hpp"

#include <algorithm>
#include <limits>

#include "c/values.hpp"
#include "dist/options.hpp"

namespace weft::c {
namespace {

std::optional<Box> optional_box(const weftfft_box* box, int axes) {
  return box != nullptr ? std::optional(box_from(*box, axes)) : std::nullopt;
}

std::vector<int> axes_in(int mask) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::numeric_limits<unsigned>::digits; ++axis) {
    if ((static_cast<unsigned>(mask) >> axis & 1) != 0) axes.push_back(axis);
  }
  return axes;
}

// Of the options that only some classes have, refuses those that are set and that `subject` does not take.
void refuse_others(const Options& all, std::string_view subject,
                   std::initializer_list<std::string_view> taken) {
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
          .tolerance = options->tolerance != 0 ? std::optional(options->tolerance) : std::nullopt};
}

LocalOptions local_options(const weftfft_options* options, int axes) {
  const Options all = plan_options(options, axes);
  refuse_others(all, "a plan on one device", {"placement", "residence", "tune"});
  return local_options_of(all);
}

FilterOptions filter_options(const weftfft_options* options, int axes) {
  const Options all = plan_options(options, axes);
  refuse_others(
      all, "a filter",
      {"placement", "residence", "grid", "transport", "input_box", "tune", "whole_axes", "tolerance"});
  return filter_options_of(all);
}

RedistributeOptions redistribute_options(const weftfft_options* options, int axes) {
  const Options all = plan_options(options, axes);
  refuse_others(all, "a redistribution", {"transport", "tolerance"});
  return redistribute_options_of(all);
}

}  // namespace weft::c
