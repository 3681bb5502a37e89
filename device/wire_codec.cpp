#include "device/wire_codec.hpp"

#include <fmt/format.h>

#include "core/element.hpp"
#include "core/text.hpp"
#include "device/programs.hpp"

namespace weft {
namespace {

constexpr std::string_view kText =
#include "wire_codec.cl.inc"
    ;

std::string unsigned_type(int bits) {
  if (bits < 32) return bits == 8 ? "unsigned char" : "unsigned short";
  return fmt::format("u{}", bits);
}

}  // namespace

std::string WireCodec::name(std::string_view function) const {
  return fmt::format("wire_{}_{}_{}", name_of(element), bits, function);
}

std::string WireCodec::text() const {
  const bool is_f64 = is_double(element);
  const int parts = is_complex(element) ? 2 : 1;
  const int in_word = bits <= 32 ? parts : 1;
  const int units = bits % 3 == 0 ? 3 : 1;
  const std::string functions =
      with_macros({{"NAMED(function)", name("##function")},
                   {"REAL", kernel_type(real_of(element))},
                   {"LARGEST", is_f64 ? "0x1.fffffffffffffp1023" : "0x1.fffffep127f"},
                   {"INFINITE", is_f64 ? "(1.0 / 0.0)" : "(1.0f / 0.0f)"},
                   {"MANTISSA", bits > 32 ? "i64" : "i32"},
                   {"BITS", std::to_string(bits)},
                   {"PARTS", std::to_string(parts)},
                   {"IN_WORD", std::to_string(in_word)},
                   {"UNITS", std::to_string(units)},
                   {"UNIT", unsigned_type(in_word * bits / units)}},
                  kText);
  return fmt::format("#ifndef {0}\n#define {0}\n{1}#endif\n", name("defined"), functions);
}

}  // namespace weft
