#pragma once

#include <string>
#include <string_view>
#include <weftfft/types.hpp>

// Values as people type and read them. A parser throws UsageError, which quotes the text and lists the
// choices.
namespace weft {

/// What an enumeration stands for, and its values' names in order. Each has an overload of names_of().
struct Names {
  std::string_view what;
  std::vector<std::string_view> values;
};

inline Names names_of(Kind) {
  return {"kind", {"none", "c2c", "r2c", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"}};
}
inline Names names_of(Element) { return {"element", {"f32", "f64", "cf32", "cf64"}}; }
inline Names names_of(Norm) { return {"norm", {"backward", "ortho", "forward", "none"}}; }
inline Names names_of(Mode) { return {"mode", {"fast", "lean", "streamed"}}; }
inline Names names_of(Placement) { return {"placement", {"out-of-place", "overwrite-input", "in-place"}}; }

template <class Enum>
concept Named = requires(Enum value) { names_of(value); };

std::string_view name_of(Named auto value) {
  return names_of(value).values.at(static_cast<std::size_t>(value));
}

/// "1 rank", "2 ranks"
std::string counted(Index count, std::string_view noun);
/// "512x512x512"
std::string format_shape(const Shape& shape);
/// "dct2,c2c,r2c", or the one kind that stands for them all.
std::string format_kinds(const std::vector<Kind>& kinds);
/// "141.8 GiB"
std::string format_bytes(Bytes bytes);
/// "512x512x512 r2c f32"
std::string describe(const Transform& transform);

/// Some editors start a UTF-8 file with such a mark.
std::string without_byte_order_mark(std::string first_line);

/// The parts of `text` between any of the separators, without the spaces around them.
std::vector<std::string> lower_case_fields(std::string_view text, std::string_view separators);

/// The position of `text` among the names, whatever its case and the spaces around it.
std::size_t parse_choice(std::string_view text, const Names& names);

template <Named Enum>
Enum parse_name(std::string_view text) {
  return static_cast<Enum>(parse_choice(text, names_of(Enum{})));
}

std::vector<Kind> parse_kinds(std::string_view text);
/// f32 or f64.
Element parse_precision(std::string_view text);
/// Whole numbers with "x" or "," between them.
Shape parse_shape(std::string_view text);
std::vector<int> parse_axes(std::string_view text);
/// "20GiB", "20G" and "20 g" count in 1024s, as Slurm does; "1.5gb" counts in 1000s; a bare number is bytes.
Bytes parse_bytes(std::string_view text);

}  // namespace weft
