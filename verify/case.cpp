#include "verify/case.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/element.hpp"
#include "core/shell.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"
#include "device/device_state.hpp"
#include "transpose/names.hpp"

namespace weft::verify {

Data default_data(const Shape& shape) {
  constexpr Index kCheapElements = Index{1} << 17;
  const Index elements = product(shape);
  return elements <= std::max(kCheapElements, std::ranges::max(shape)) ? Data::random : Data::outer;
}

Kind leading_kind(const Transform& transform) {
  if (r2c_axis(transform)) return Kind::r2c;
  Kind last = Kind::none;
  for (const Kind kind : transform.kinds) {
    if (kind != Kind::none) last = kind;
  }
  return last;
}

Bytes array_bytes(const Transform& transform) {
  return product(output_shape(with_all_modes(transform))) * bytes_of(output_element(transform));
}

int team_size(const Case& what) { return what.spread ? what.spread->ranks : 0; }

std::string title_of(const Case& what) {
  std::string title = fmt::format("{} {} {}", describe(what.transform), name_of(what.placement),
                                  name_of(what.transform.norm));
  if (is_hard(what.data)) title += fmt::format(" data={}", name_of(what.data));
  if (what.tolerance) title += fmt::format(" tolerance={}", *what.tolerance);
  if (const auto& spread = what.spread) {
    title += fmt::format(" ranks={}", spread->ranks);
    if (spread->grid) title += " grid=" + format_grid(*spread->grid);
    if (spread->transport) title += fmt::format(" transport={}", name_of(*spread->transport));
  }
  return title;
}

std::string flags_of(const Case& what, const Setup& setup) {
  const Transform& transform = what.transform;
  std::string flags =
      fmt::format("--shape {} --kind {} --precision {} --placement {} --norm {}",
                  format_shape(transform.shape), format_kinds(transform.kinds),
                  name_of(real_of(transform.element)), name_of(what.placement), name_of(transform.norm));
  if (!transform.modes.empty()) flags += " --modes " + format_shape(transform.modes);
  if (what.tolerance) flags += fmt::format(" --tolerance {}", *what.tolerance);
  if (what.data != default_data(transform.shape)) flags += fmt::format(" --data {}", name_of(what.data));
  if (const auto& spread = what.spread) {
    flags += fmt::format(" --ranks {}", spread->ranks);
    if (spread->grid) flags += " --grid " + format_grid(*spread->grid);
    if (spread->transport) flags += fmt::format(" --transport {}", name_of(*spread->transport));
  }
  if (setup.backend) flags += fmt::format(" --backend {}", name_of(*setup.backend));
  if (setup.shared_memory) flags += fmt::format(" --shared-memory {}", *setup.shared_memory);
  if (setup.memory_budget) flags += fmt::format(" --memory-budget {}", *setup.memory_budget);
  if (setup.mode) flags += fmt::format(" --mode {}", name_of(*setup.mode));
  if (!setup.guard_bands) flags += " --no-guard-bands";
  return flags;
}

std::string repeat_command(std::string_view program, const Case& what, const Setup& setup) {
  const std::string launcher = what.spread ? fmt::format("mpirun -n {} ", what.spread->ranks) : "";
  return fmt::format("{}{} {}", launcher, shell_quoted(program), flags_of(what, setup));
}

}  // namespace weft::verify
