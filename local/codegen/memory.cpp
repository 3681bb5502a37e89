#include "local/codegen/memory.hpp"

#include <fmt/format.h>

namespace weft::codegen {

Memory::Memory(Code& code, std::string pointer, bool holds_complex, Access access)
    : code_(&code), pointer_(std::move(pointer)), holds_complex_(holds_complex), access_(access) {}

Complex Memory::load(const Int& index) const {
  const std::string_view type = code_->type_of(holds_complex_);
  const auto call = [&](std::string_view name) {
    return fmt::format("{}({} + {})", name, pointer_, index.text());
  };
  std::string load = fmt::format("{}[{}]", pointer_, index.text());
  if (access_ == Access::wide_loads) load = call("LOAD_WIDELY");
  if (access_ == Access::loads_once) load = call("LOAD_ONCE");
  const std::string value = Code::name(access_ == Access::read_only ? code_->define(type, call("READ_ONLY"))
                                                                    : code_->define_afresh(type, load));
  if (!holds_complex_) return {Real(*code_, value)};
  return {Real(*code_, value + ".x"), Real(*code_, value + ".y")};
}

void Memory::store(const Int& index, const Complex& value) const {
  const std::string re = value.re.text(*code_);
  const std::string element =
      holds_complex_ ? fmt::format("make_{}({}, {})", code_->complex_type(), re, value.im.text(*code_)) : re;
  code_->statement(access_ == Access::stores_past
                       ? fmt::format("STORE_PAST({} + {}, ({})({}));", pointer_, index.text(),
                                     code_->type_of(holds_complex_), element)
                       : fmt::format("{}[{}] = {};", pointer_, index.text(), element));
}

void Memory::prefetch(const Int& index) const {
  code_->statement(fmt::format("PREFETCH({} + {});", pointer_, index.text()));
}

}  // namespace weft::codegen
