#include "dist/request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/box.hpp"
#include "core/error_bound.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "transpose/agreement.hpp"
#include "transpose/names.hpp"

namespace weft {

Request request_for(const Transform& transform, const Options& options) {
  if (options.output_box && options.output_like_input)
    fail<UsageError>("The options give an output box and ask for the input's. Choose one.");
  const Transform complete = checked(transform);
  Request request{{.transform = complete,
                   .placement = options.placement,
                   .output_like_input = options.output_like_input,
                   .whole_axes = checked_axes(options.whole_axes, transform.shape),
                   .tolerance = checked_tolerance(options.tolerance, transform.element),
                   .ghosts = checked_ghosts(options.ghosts, transform.shape, options.placement,
                                            options.residence, options.mode),
                   .formulas = checked_formulas(options.formulas, complete)},
                  terms_of(options),
                  options.grid,
                  options.transport,
                  options.tune};
  if (!request.problem.ghosts.empty()) request.terms.mode = Mode::fast;
  return request;
}

std::vector<Box> gather_boxes(const Communicator& world, const Box& mine, const Shape& shape,
                              Coverage coverage, std::string_view name) {
  together(world, [&] { check_inside(mine, shape, name); });
  std::vector<Box> boxes = world.gather_boxes(mine);
  if (coverage == Coverage::tiling) together(world, [&] { check_tiling(boxes, world.rank(), shape, name); });
  return boxes;
}

Request agreed_request(const Communicator& world, const Transform& transform, const Options& options) {
  Request request = together(world, [&] { return request_for(transform, options); });
  Problem& problem = request.problem;
  const Transform& complete = problem.transform;
  require_same(
      world,
      fmt::format("{} of {}, norm {}, {}{}{}", describe(complete), name_of(complete.element),
                  name_of(complete.norm), summary_of(request), options.input_box ? ", an input box" : "",
                  options.output_box ? ", an output box" : ""),
      "transform and options");
  if (options.input_box)
    problem.input_boxes = gather_boxes(world, *options.input_box, complete.shape, Coverage::tiling, "input");
  if (options.output_box) {
    problem.output_boxes =
        gather_boxes(world, *options.output_box, output_shape(complete), Coverage::tiling, "output");
  }
  return request;
}

std::string summary_of(const Request& request) {
  const Problem& problem = request.problem;
  std::string text(name_of(problem.placement));
  if (request.grid) text += ", grid " + format_grid(*request.grid);
  if (!problem.whole_axes.empty()) text += fmt::format(", whole axes {}", fmt::join(problem.whole_axes, ","));
  if (request.transport) text += fmt::format(", transport {}", name_of(*request.transport));
  if (problem.output_like_input) text += ", output like input";
  if (problem.tolerance) text += fmt::format(", tolerance {}", *problem.tolerance);
  if (!problem.ghosts.empty()) text += fmt::format(", {} ghost cells", format_shape(problem.ghosts));
  if (problem.formulas) text += ", formulas " + problem.formulas->summary;
  if (request.tune) text += ", tuning";
  if (request.terms.residence == Residence::host) text += ", host arrays";
  if (request.terms.mode) text += fmt::format(", mode {}", name_of(*request.terms.mode));
  return text;
}

}  // namespace weft
