#include "local/formula/statements.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "core/box.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/transform.hpp"
#include "local/formula/parser.hpp"

namespace weft {
namespace {

constexpr std::string_view kShell = "shell";

// Filters do not know these, so their parameters may have such names.
bool is_taken(std::string_view name) {
  return is_reserved(name) || name == "k" || axis_named(name, 'k') || axis_named(name, 'i');
}

class StatementParser {
 public:
  StatementParser(std::string_view text, Purpose purpose, const Domain& domain, Statements& statements,
                  const Parameters& parameters)
      : purpose_(purpose),
        domain_(domain),
        parameters_(parameters),
        statements_(statements),
        parser_(
            text, parameters, statements.precision,
            {domain.spectrum_of ? domain.spectrum_of->kinds : std::vector<Kind>(),
             [this](std::string_view name, std::size_t place) { return look_up(name, place); },
             fmt::format(", the arrays ({}) or the names that are assigned before it",
                         fmt::join(statements.arrays | std::views::transform(&FormulaArray::name), ", "))}),
        text_(parser_.text()) {}

  void run() {
    do {
      statement();
    } while (text_.take(";") && !text_.at_end());
    if (!text_.at_end()) text_.refuse(text_.place(), "expected one of + - * / ^ ;, or the end");
    if (purpose_ == Purpose::shells) statements_.shell = shell();
    for (const auto& [name, value] : assigned_) finish(name, value);
    if (reduces() && statements_.totals.empty()) text_.refuse(0, "no formula starts with sum, min or max");
    statements_.nodes = parser_.nodes();
  }

 private:
  struct Assigned {
    std::size_t node;
    std::size_t place;
    bool is_used = false;
  };

  [[nodiscard]] bool reduces() const { return purpose_ == Purpose::totals || purpose_ == Purpose::shells; }

  [[nodiscard]] std::optional<std::size_t> array_named(std::string_view name) const {
    const auto found = std::ranges::find(statements_.arrays, name, &FormulaArray::name);
    if (found == statements_.arrays.end()) return {};
    return found - statements_.arrays.begin();
  }

  void statement() {
    const std::size_t place = text_.place();
    const std::optional<std::string_view> name = text_.take_name();
    if (name && reduces() && text_.take("(")) return total(*name, place);
    if (!name || !text_.take("=")) {
      text_.refuse(place, reduces() ? "expected sum(...), min(...), max(...), or a name and '='"
                                    : "expected a name and '='");
    }
    if (is_taken(*name) || parameters_.contains(std::string(*name)))
      text_.refuse(
          place, fmt::format("'{}' is a parameter or a name of the formulas, and cannot be assigned", *name));
    const std::optional<std::size_t> array = array_named(*name);
    if (array && (reduces() || (purpose_ == Purpose::element && *array > 0)))
      text_.refuse(place, fmt::format("the array '{}' can only be read here", *name));
    const bool is_real = array ? !is_complex(statements_.arrays[*array].element)
                               : purpose_ == Purpose::shells && *name == kShell;
    const std::size_t node = is_real ? parser_.real_sum(fmt::format("'{}'", *name)) : parser_.sum();
    assigned_.insert_or_assign(std::string(*name), Assigned{node, place});
  }

  void total(std::string_view name, std::size_t place) {
    constexpr auto kNames = std::to_array<std::string_view>({"sum", "min", "max"});
    const auto* const found = std::ranges::find(kNames, name);
    if (found == kNames.end()) text_.refuse(place, "expected sum, min or max");
    if (purpose_ == Purpose::shells && name != "sum") text_.refuse(place, "only sums can go by shells");
    statements_.totals.push_back({static_cast<Total::Kind>(found - kNames.begin()), parser_.real_sum(name)});
    text_.expect(")");
  }

  std::size_t shell() {
    if (const auto found = assigned_.find(std::string(kShell)); found != assigned_.end()) {
      found->second.is_used = true;
      return found->second.node;
    }
    if (!domain_.spectrum_of) text_.refuse(0, "outside a plan's spectrum, a formula must assign to 'shell'");
    return look_up("k", 0).value();
  }

  // A value that nothing uses is mostly a result whose name has a typo.
  void finish(const std::string& name, const Assigned& value) {
    const std::optional<std::size_t> array = array_named(name);
    if (!array && !value.is_used)
      text_.refuse(value.place,
                   fmt::format("'{}' is none of the arrays, and no later formula uses it", name));
    if (!array) return;
    if (statements_.reads_neighbours(*array))
      text_.refuse(value.place, fmt::format("'{}' cannot be written, since its neighbours are read", name));
    statements_.writes.push_back({*array, value.node});
  }

  std::optional<std::size_t> look_up(std::string_view name, std::size_t place) {
    if (const auto node =
            parser_.spectral(name, place, 'k', Operation::wavenumber, Operation::squared_wavenumber))
      return node;
    if (const std::optional<int> axis = axis_named(name, 'i')) {
      if (*axis >= std::ssize(domain_.shape))
        text_.refuse(place,
                     fmt::format("there is no axis {}: the space has {}", *axis, domain_.shape.size()));
      return parser_.add({.operation = Operation::index, .index = *axis});
    }
    const std::optional<std::size_t> array = array_named(name);
    const Shape offsets = array && text_.take("[") ? offsets_in(statements_.arrays[*array]) : Shape();
    if (const auto found = assigned_.find(std::string(name)); found != assigned_.end() && offsets.empty()) {
      found->second.is_used = true;
      return found->second.node;
    }
    if (!array) return {};
    if (!offsets.empty() && reduces() && domain_.halved_axis())
      text_.refuse(place, "in half a spectrum, a reduction cannot read neighbours");
    std::vector<Read>& reads = statements_.reads;
    const Read read{*array, offsets};
    const auto position = std::ranges::find(reads, read) - reads.begin();
    if (position == std::ssize(reads)) reads.push_back(read);
    return parser_.add({.operation = Operation::read,
                        .index = static_cast<int>(position),
                        .is_complex = is_complex(statements_.arrays[*array].element)});
  }

  // After the '['. None if they are all 0.
  Shape offsets_in(const FormulaArray& array) {
    Shape offsets;
    for (std::size_t axis = 0; axis < domain_.shape.size(); ++axis) {
      if (axis > 0) text_.expect(",");
      const std::size_t place = text_.place();
      const bool is_negative = !text_.take("+") && text_.take("-");
      const std::optional<double> distance = text_.take_number();
      if (!distance || *distance != std::trunc(*distance)) text_.refuse(place, "expected a whole number");
      const Index width = array.ghosts.empty() ? 0 : array.ghosts[axis];
      if (*distance > static_cast<double>(width)) {
        text_.refuse(place, fmt::format("the array '{}' has {} along axis {}", array.name,
                                        counted(width, "ghost cell"), axis));
      }
      offsets.push_back(static_cast<Index>(is_negative ? -*distance : *distance));
    }
    text_.expect("]");
    return std::ranges::count(offsets, 0) == std::ssize(offsets) ? Shape() : offsets;
  }

  Purpose purpose_;
  const Domain& domain_;
  const Parameters& parameters_;
  Statements& statements_;
  Parser parser_;
  FormulaText& text_;
  std::map<std::string, Assigned> assigned_;
};

}  // namespace

std::optional<int> Domain::halved_axis() const { return spectrum_of ? r2c_axis(*spectrum_of) : std::nullopt; }

std::vector<FormulaArray> checked_arrays(const std::vector<NamedArray>& arrays, const Domain& domain,
                                         const Parameters& parameters) {
  if (arrays.size() > kMostArrays)
    fail<UsageError>("The formulas have {} arrays, and the limit is {}.", arrays.size(), kMostArrays);
  std::vector<FormulaArray> checked;
  for (const auto& [name, element, ghosts] : arrays) {
    check_name("array", name, is_taken(name));
    if (parameters.contains(name) || std::ranges::count(checked, name, &FormulaArray::name) > 0)
      fail<UsageError>("The name '{}' stands for an array, and for another array or a parameter.", name);
    if (!ghosts.empty()) check_ghosts(ghosts, domain.shape);
    const bool has_ghosts = std::ranges::count(ghosts, 0) < std::ssize(ghosts);
    checked.push_back({name, element.value_or(domain.element), has_ghosts ? ghosts : Shape()});
  }
  return checked;
}

std::string describe(const std::vector<FormulaArray>& arrays) {
  std::string text;
  for (const auto& [name, element, ghosts] : arrays) {
    text += fmt::format("{}{} of {}", text.empty() ? "" : ", ", name, name_of(element));
    if (!ghosts.empty()) text += fmt::format(" with {} ghost cells", format_shape(ghosts));
  }
  return text;
}

bool Statements::uses(Operation operation) const {
  return std::ranges::count(nodes, operation, &Node::operation) > 0;
}
bool Statements::is_read(std::size_t array) const {
  return std::ranges::count(reads, array, &Read::array) > 0;
}
bool Statements::is_written(std::size_t array) const {
  return std::ranges::count(writes, array, &Write::array) > 0;
}
bool Statements::reads_neighbours(std::size_t array) const {
  return std::ranges::any_of(reads,
                             [&](const Read& read) { return read.array == array && !read.offsets.empty(); });
}

Statements parse_statements(std::string_view text, Purpose purpose, const Domain& domain,
                            std::vector<FormulaArray> arrays, const Parameters& parameters,
                            Element precision) {
  for (const std::string& name : parameters | std::views::keys) check_name("parameter", name, is_taken(name));
  Statements statements{.arrays = std::move(arrays), .parameters = parameters.size(), .precision = precision};
  StatementParser(text, purpose, domain, statements, parameters).run();
  return statements;
}

}  // namespace weft
