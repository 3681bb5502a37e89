#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <cmath>
#include <limits>
#include "cli/requests.hpp"
#include "core/fail.hpp"
#include "core/number_text.hpp"

// How a command declares its flags. CLI11 only splits the line, in arguments.cpp: the library's own parsers
// read the values, and word the errors.
namespace weft::cli {

struct Flag {
  /// "--kind", or "IN" for one that goes by its position.
  std::string name{};
  /// Empty for a flag that takes no value.
  std::string placeholder{};
  std::string help{};
  std::function<void(const std::string&)> take{};
  bool is_required = false;
};

/// The targets must outlive the parsing.
struct Flags {
  std::vector<Flag> all{};

  template <class Target, class Parse>
  void value(const std::string& name, const std::string& placeholder, Target& target, Parse parse,
             const std::string& help) {
    all.push_back(
        {name, placeholder, help, [&target, parse](const std::string& text) { target = parse(text); }});
  }

  template <class Target, class Parse>
  void required(const std::string& name, const std::string& placeholder, Target& target, Parse parse,
                const std::string& help) {
    value(name, placeholder, target, parse, help);
    all.back().is_required = true;
  }

  template <class Target>
  void toggle(const std::string& name, Target& target, Target setting, const std::string& help) {
    all.push_back({name, "", help, [&target, setting](const std::string&) { target = setting; }});
  }
};

/// A finite number, with or without spaces around it.
template <class Number>
std::optional<Number> number_in(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  const std::optional<Number> number = read_number<Number>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

/// `advice` says what to write, as in "a number above 0".
template <class Number>
auto number_parser(std::string_view flag, std::string_view advice,
                   Number least = std::numeric_limits<Number>::lowest()) {
  return [=](const std::string& text) {
    const std::optional<Number> number = number_in<Number>(text);
    if (!number || *number < least)
      fail<UsageError>("Cannot read '{}' for {}. Write {}.", text, flag, advice);
    return *number;
  };
}

template <class Number>
auto count_parser(std::string_view flag) {
  return number_parser<Number>(flag, "a whole number from 1 up", 1);
}

inline auto file_parser(std::string_view flag) {
  return [flag](const std::string& text) {
    if (text.empty()) fail<UsageError>("{} needs the name of a file.", flag);
    return std::filesystem::path(text);
  };
}

// Flags that several commands have.
inline constexpr const char* kKindsHelp =
    "c2c (default), r2c, dct1-dct4, dst1-dst4 or none: one for all axes, or one for each";
inline constexpr const char* kModesHelp =
    "Keep only the lowest frequencies: along each axis, as many as this length has (default: all)";
void add_backend(Flags& flags, std::optional<Backend>& backend);
void add_transport(Flags& flags, std::optional<Transport>& transport);
void add_budgets(Flags& flags, BudgetFlags& budgets);
void add_machine_flags(Flags& flags, MachineFlags& machine);
void add_transform_flags(Flags& flags, TransformFlags& transform);
void add_placement(Flags& flags, std::optional<Placement>& placement);
void add_preview(Flags& flags, std::optional<std::filesystem::path>& preview, const std::string& help);

/// The tilt is in degrees.
void add_tilt_flags(Flags& flags, std::optional<double>& tilt, std::optional<Index>& height);

}  // namespace weft::cli
