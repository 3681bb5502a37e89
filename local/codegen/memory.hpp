#pragma once

#include <string>

#include "local/codegen/integer.hpp"
#include "local/codegen/number.hpp"

namespace weft::codegen {

/// A pointer in a kernel, to real or complex elements.
class Memory {
 public:
  /// The last three are hints to the cache: LOAD_WIDELY, LOAD_ONCE and STORE_PAST in the dialect.
  enum class Access { read_write, read_only, wide_loads, loads_once, stores_past };

  Memory(Code& code, std::string pointer, bool holds_complex, Access access = Access::read_write);

  [[nodiscard]] Complex load(const Int& index) const;
  /// Real memory takes the real part.
  void store(const Int& index, const Complex& value) const;
  void prefetch(const Int& index) const;

 private:
  Code* code_;
  std::string pointer_;
  bool holds_complex_;
  Access access_;
};

}  // namespace weft::codegen
