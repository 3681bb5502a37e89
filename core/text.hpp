#pragma once

#include <span>
#include <string>
#include <string_view>
#include <weftfft/types.hpp>

// Values as people type and read them. A parser throws UsageError, which quotes the text and lists the
// choices.
namespace weft {

std::string_view name_of(Kind kind);
std::string_view name_of(Element element);
std::string_view name_of(Norm norm);
std::string_view name_of(Placement placement);
std::string_view name_of(Mode mode);

/// "512x512x512"
std::string format_shape(const Shape& shape);
/// "dct2,c2c,r2c", or the one kind that stands for them all.
std::string format_kinds(const std::vector<Kind>& kinds);
/// "141.8 GiB"
std::string format_bytes(Bytes bytes);
/// "512x512x512 r2c f32"
std::string describe(const Transform& transform);

/// The position of `text` among `names`, whatever its case and the spaces around it. `what` names the choice.
std::size_t parse_choice(std::string_view text, std::span<const std::string_view> names,
                         std::string_view what);

std::vector<Kind> parse_kinds(std::string_view text);
Norm parse_norm(std::string_view text);
Placement parse_placement(std::string_view text);
Mode parse_mode(std::string_view text);
/// f32 or f64.
Element parse_precision(std::string_view text);
/// Whole numbers with "x" or "," between them.
Shape parse_shape(std::string_view text);
std::vector<int> parse_axes(std::string_view text);
/// "20GiB", "20G" and "20 g" count in 1024s, as Slurm does; "1.5gb" counts in 1000s; a bare number is bytes.
Bytes parse_bytes(std::string_view text);

}  // namespace weft
