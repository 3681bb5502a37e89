#include "c/options.hpp"

#include <limits>

#include "c/device.hpp"
#include "c/values.hpp"

namespace weft::c {
namespace {

std::optional<Bytes> budget_from(std::int64_t bytes) {
  return bytes != 0 ? std::optional(bytes) : std::nullopt;
}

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

struct Member {
  std::string_view name;
  bool is_set;
};

void refuse(std::string_view subject, std::initializer_list<Member> members) {
  for (const Member& member : members) {
    if (member.is_set) fail<UsageError>("The option '{}' does not apply to {}.", member.name, subject);
  }
}

void refuse_plan_options(std::string_view subject, const Options& all) {
  refuse(subject, {{"output_box", all.output_box.has_value()}, {"output_like_input", all.output_like_input}});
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
          .whole_axes = axes_in(options->whole_axes)};
}

LocalOptions local_options(const weftfft_options* options, int axes) {
  const Options all = plan_options(options, axes);
  constexpr std::string_view kSubject = "a plan on one device";
  refuse_plan_options(kSubject, all);
  refuse(kSubject, {{"grid", all.grid.has_value()},
                    {"transport", all.transport.has_value()},
                    {"input_box", all.input_box.has_value()},
                    {"tune", all.tune},
                    {"whole_axes", !all.whole_axes.empty()}});
  return {.placement = all.placement,
          .residence = all.residence,
          .memory_budget = all.memory_budget,
          .host_budget = all.host_budget,
          .arrays_allocated = all.arrays_allocated,
          .mode = all.mode,
          .workspace = all.workspace};
}

FilterOptions filter_options(const weftfft_options* options, int axes) {
  const Options all = plan_options(options, axes);
  refuse_plan_options("a filter", all);
  return {all.placement, all.memory_budget, all.arrays_allocated, all.grid, all.transport,
          all.input_box, all.residence,     all.host_budget,      all.mode, all.workspace,
          all.tune,      all.whole_axes};
}

RedistributeOptions redistribute_options(const weftfft_options* options, int axes) {
  const Options all = plan_options(options, axes);
  constexpr std::string_view kSubject = "a redistribution";
  refuse_plan_options(kSubject, all);
  refuse(kSubject, {{"placement", all.placement != Placement::out_of_place},
                    {"residence", all.residence != Residence::device},
                    {"grid", all.grid.has_value()},
                    {"input_box", all.input_box.has_value()},
                    {"tune", all.tune},
                    {"whole_axes", !all.whole_axes.empty()}});
  return {.memory_budget = all.memory_budget,
          .host_budget = all.host_budget,
          .arrays_allocated = all.arrays_allocated,
          .mode = all.mode,
          .workspace = all.workspace,
          .transport = all.transport};
}

}  // namespace weft::c
